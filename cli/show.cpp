#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "support/text.h"

#include <fmt/core.h>

#include <map>

namespace zesim::cli {
namespace {

using topology::Card;
using topology::CardIndex;
using topology::Link;
using topology::Topology;
using Rows = std::vector<std::vector<std::string>>;

std::string memoryOf(const Card& card) {
  const uint32_t tiles = card.properties.tiles;
  return (tiles > 1 ? counted(tiles, "tile") + " of " : "") + formatBytes(card.properties.memory);
}

std::string kindOf(const Link& link) {
  return std::string(topology::linkKindNames()[static_cast<size_t>(link.kind)]);
}

/// A link, and whether its mirror image exists too. The mirror image then has no Connection of its own.
struct Connection {
  Link link;
  bool bothWays = false;
};

std::vector<Connection> connections(const Topology& machine) {
  std::vector<Connection> all;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  for (const Link& link : machine.links) {
    const std::string accessor = endpointName(machine, link.accessor), owner = endpointName(machine, link.owner);
    Link mirror = link;
    std::swap(mirror.accessor, mirror.owner);
    if (const auto found = positions.find({owner, accessor});
        found != positions.end() && all[found->second].link == mirror) {
      all[found->second].bothWays = true;
    } else {
      positions[{accessor, owner}] = all.size();
      all.push_back({link});
    }
  }
  return all;
}

Rows peerMatrix(const Topology& machine) {
  const size_t cards = machine.cards.size();
  std::vector<std::vector<bool>> reaches(cards, std::vector<bool>(cards));
  for (const Link& link : machine.links)
    reaches[link.accessor.card][link.owner.card] = true;
  Rows rows = {{"accessor \\ owner"}};
  for (CardIndex accessor = 0; accessor < cards; ++accessor) {
    rows[0].push_back(machine.cards[accessor].name);
    std::vector<std::string>& row = rows.emplace_back(1, machine.cards[accessor].name);
    for (CardIndex owner = 0; owner < cards; ++owner) {
      const char* yes = reaches[owner][accessor] ? "yes" : "yes (one way)";
      row.emplace_back(accessor == owner ? "-" : reaches[accessor][owner] ? yes : "no");
    }
  }
  return rows;
}

Rows quirksAndFaults(const Topology& machine) {
  Rows rows;
  if (machine.quirks.symmetricPeerCache)
    rows.push_back({"quirk", "the first peer answer is given for both directions"});
  if (machine.quirks.deferredBacking)
    rows.push_back({"quirk", "device memory is charged at residency or first use"});
  if (const auto budget = machine.quirks.peerResidencyBudget)
    rows.push_back({"quirk", "peer residency takes host memory, up to " + formatBytes(*budget)});
  for (const topology::CallFault& fault : machine.faults.calls)
    rows.push_back({"fault", topology::formatCallFault(fault)});
  for (const topology::LinkFault& fault : machine.faults.links)
    rows.push_back({"fault", fmt::format("{} -> {} is claimed, but {}", machine.cards[fault.accessor].name,
                                         machine.cards[fault.owner].name,
                                         topology::linkEffectNames()[static_cast<size_t>(fault.behaviour)])});
  for (const topology::DeviceFault& fault : machine.faults.devices)
    rows.push_back(
        {"fault", fmt::format("{} {} after {}", machine.cards[fault.card].name,
                              fault.behaviour == topology::DeviceFault::Behaviour::Lost ? "is lost" : "hangs",
                              counted(fault.after, "command"))});
  return rows;
}

std::string asText(const Topology& machine) {
  Rows devices = {{"device", "model", "driver", "memory", "product"}}, links;
  for (const Card& card : machine.cards)
    devices.push_back(
        {card.name, card.model, std::to_string(card.driver), memoryOf(card), card.properties.productName});
  for (const auto& [link, bothWays] : connections(machine))
    links.push_back({fmt::format("{} {} {}", endpointName(machine, link.accessor), bothWays ? "<->" : "->",
                                 endpointName(machine, link.owner)),
                     kindOf(link), topology::formatBandwidth(link.bandwidth), topology::formatDuration(link.latencyNs),
                     link.atomics ? "atomics" : "no atomics"});

  const auto section = [](const char* title, const Rows& rows) {
    return rows.empty() ? "" : fmt::format("\n{}\n{}", title, table(rows));
  };
  return fmt::format("{}: {}\n", topology::printable(machine.name), counted(machine.cards.size(), "device")) +
         table(devices) +
         section("Peer access: does the row reach the column's memory?",
                 machine.cards.size() > 1 ? peerMatrix(machine) : Rows()) +
         section("Links: accessor -> owner", links) + section("Quirks and faults", quirksAndFaults(machine));
}

/// A quoted string in which Graphviz finds no escape or entity of the user's.
std::string dotString(std::string_view text) {
  std::string out = "\"";
  for (const char c : topology::printable(validUtf8(text)))
    out += c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '\n' ? "\\n" : c == '&' ? "&amp;" : std::string(1, c);
  return out + "\"";
}

std::string dotCard(const Card& card, CardIndex index) {
  const std::string label = dotString(fmt::format("{}\n{}\n{}{}", card.name, card.model, memoryOf(card),
                                                  card.driver == 0 ? "" : fmt::format("\ndriver {}", card.driver)));
  if (card.properties.tiles == 1)
    return fmt::format("  card{}_0 [label={}];\n", index, label);
  std::string out = fmt::format("  subgraph cluster{} {{\n    label={};\n    style=rounded;\n", index, label);
  for (uint32_t tile = 0; tile < card.properties.tiles; ++tile)
    out += fmt::format("    card{}_{} [label={}];\n", index, tile, dotString(fmt::format("{}.{}", card.name, tile)));
  return out + "  }\n";
}

std::string dotEdge(const Topology& machine, const Connection& connection) {
  const Link& link = connection.link;
  std::string attributes = connection.bothWays ? ", dir=both" : ", color=\"#c0392b\"";
  // A link of a whole card ends at the frame around its tiles.
  for (const auto& [name, end] : {std::pair{"ltail", link.accessor}, {"lhead", link.owner}})
    if (!end.tile && machine.cards[end.card].properties.tiles > 1)
      attributes += fmt::format(", {}=cluster{}", name, end.card);
  const std::string label =
      fmt::format("{} {}{}", kindOf(link), topology::formatBandwidth(link.bandwidth), link.atomics ? "\natomics" : "");
  return fmt::format("  card{}_{} -> card{}_{} [label={}{}];\n", link.accessor.card, link.accessor.tile.value_or(0),
                     link.owner.card, link.owner.tile.value_or(0), dotString(label), attributes);
}

std::string asDot(const Topology& machine) {
  std::string out = fmt::format(R"(digraph machine {{
  graph [label={}, rankdir=LR, compound=true, fontname="Helvetica", fontsize=11];
  node [shape=box, style="rounded,filled", fillcolor="#e8f0fe", fontname="Helvetica", fontsize=12];
  edge [fontname="Helvetica", fontsize=10];
)",
                                dotString(machine.name + ": an arrow leads from a device to memory that it reaches"));
  for (CardIndex i = 0; i < machine.cards.size(); ++i)
    out += dotCard(machine.cards[i], i);
  for (const Connection& connection : connections(machine))
    out += dotEdge(machine, connection);
  return out + "}\n";
}

class ShowCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    const auto takeFormat = [this](const std::string& name) {
      format_ = topology::chooseWord("format", name, {"text", "json", "dot"});
    };
    return {
        {"TOPOLOGY", "NAME|FILE", "A ready machine (see `zesim list`) or a topology file",
         [this](const std::string& name) { name_ = name; }, true},
        {"--format", "text|json|dot", "Text (default), JSON with every property, or a graph for Graphviz", takeFormat}};
  }

  int run() override {
    constexpr std::string (*formats[])(const Topology&) = {asText, topologyJson, asDot};
    print(formats[format_](topology::load(name_)));
    return 0;
  }

private:
  std::string name_;
  size_t format_ = 0;
};

} // namespace

std::unique_ptr<Command> makeShow() {
  return std::make_unique<ShowCommand>();
}

} // namespace zesim::cli
