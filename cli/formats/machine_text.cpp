#include "cli/formats/machine.h"

#include "cli/formats/connections.h"
#include "cli/phrases.h"
#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/units.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

namespace zesim::cli {
namespace {

using topology::Card;
using topology::CardIndex;
using topology::Link;
using topology::Topology;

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
  if (machine.quirks.reuseAddresses)
    rows.push_back({"quirk", "freed addresses are used again at once"});
  if (const auto budget = machine.quirks.peerResidencyBudget)
    rows.push_back({"quirk", "peer residency takes host memory, up to " + formatBytes(*budget)});
  for (const topology::CallFault& fault : machine.faults.calls)
    rows.push_back({"fault", topology::formatCallFault(fault)});
  for (const topology::LinkFault& fault : machine.faults.links)
    rows.push_back({"fault", fmt::format("{} -> {} is claimed, but {}", machine.cards[fault.accessor].name,
                                         machine.cards[fault.owner].name, topology::nameOf(fault.behaviour))});
  for (const topology::DeviceFault& fault : machine.faults.devices)
    rows.push_back(
        {"fault", fmt::format("{} {} after {}", machine.cards[fault.card].name,
                              fault.behaviour == topology::DeviceFault::Behaviour::Lost ? "is lost" : "hangs",
                              counted(fault.after, "command"))});
  return rows;
}

} // namespace

std::string machineText(const Topology& machine) {
  Rows devices = {{"device", "model", "driver", "memory", "product"}}, links;
  for (const Card& card : machine.cards)
    devices.push_back(
        {card.name, card.model, std::to_string(card.driver), memoryOf(card.properties), card.properties.productName});
  for (const auto& [link, bothWays] : connections(machine))
    links.push_back({fmt::format("{} {} {}", endpointName(machine, link.accessor), bothWays ? "<->" : "->",
                                 endpointName(machine, link.owner)),
                     std::string(topology::nameOf(link.kind)), topology::formatBandwidth(link.bandwidth),
                     topology::formatDuration(link.latencyNs), link.atomics ? "atomics" : "no atomics"});

  const std::string release =
      machine.release == topology::DriverRelease{} ? "" : fmt::format(", driver release {}", machine.release.name);
  const auto section = [](const char* title, const Rows& rows) {
    return rows.empty() ? "" : fmt::format("\n{}\n{}", title, table(rows));
  };
  return fmt::format("{}: {}\n", printable(machine.name), counted(machine.cards.size(), "device") + release) +
         table(devices) +
         section("Peer access: does the row reach the column's memory?",
                 machine.cards.size() > 1 ? peerMatrix(machine) : Rows()) +
         section("Links: accessor -> owner", links) + section("Quirks and faults", quirksAndFaults(machine));
}

} // namespace zesim::cli
