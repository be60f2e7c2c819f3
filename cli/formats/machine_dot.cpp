#include "cli/formats/machine.h"

#include "cli/formats/connections.h"
#include "cli/formats/json.h"
#include "cli/phrases.h"
#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/units.h"
#include "support/quoting.h"

#include <fmt/core.h>

namespace zesim::cli {
namespace {

using topology::Card;
using topology::CardIndex;
using topology::Link;
using topology::Topology;

std::string dotString(std::string_view text) {
  return zesim::dotString(validUtf8(text));
}

std::string dotCard(const Card& card, CardIndex index) {
  const std::string label = dotString(fmt::format("{}\n{}\n{}{}", card.name, card.model, memoryOf(card.properties),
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
  const std::string label = fmt::format("{} {}{}", topology::nameOf(link.kind),
                                        topology::formatBandwidth(link.bandwidth), link.atomics ? "\natomics" : "");
  return fmt::format("  card{}_{} -> card{}_{} [label={}{}];\n", link.accessor.card, link.accessor.tile.value_or(0),
                     link.owner.card, link.owner.tile.value_or(0), dotString(label), attributes);
}

} // namespace

std::string machineDot(const Topology& machine) {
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

} // namespace zesim::cli
