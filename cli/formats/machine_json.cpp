#include "cli/formats/machine.h"

#include "cli/formats/json.h"
#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/properties.h"
#include "mockdriver/topology/units.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

namespace zesim::cli {
namespace {

Json cardJson(const topology::Card& card) {
  Json json = {{"name", card.name}, {"model", card.model}, {"driver", card.driver}};
  for (const topology::PropertyKey& key : topology::propertyKeys()) {
    // Numbers, truth values and lists are spelt alike in YAML and JSON; the rest are strings.
    const std::string text = key.write(card.properties);
    json[std::string(key.name)] = Json::accept(text) ? Json::parse(text) : Json(text);
  }
  json["product_name"] = card.properties.productName;
  return json;
}

Json faultsJson(const topology::Topology& machine) {
  Json calls = Json::array(), links = Json::array(), devices = Json::array();
  for (const topology::CallFault& fault : machine.faults.calls)
    calls.push_back(
        {{"function", functionName(fault.function)}, {"nth", fault.nth}, {"result", resultName(fault.result)}});
  for (const topology::LinkFault& fault : machine.faults.links)
    links.push_back({{"accessor", machine.cards[fault.accessor].name},
                     {"owner", machine.cards[fault.owner].name},
                     {"effect", topology::nameOf(fault.behaviour)}});
  for (const topology::DeviceFault& fault : machine.faults.devices)
    devices.push_back({{"device", machine.cards[fault.card].name},
                       {"effect", topology::nameOf(fault.behaviour)},
                       {"after", fault.after}});
  return {{"calls", calls}, {"links", links}, {"devices", devices}};
}

} // namespace

std::string machineJson(const topology::Topology& machine) {
  Json devices = Json::array(), links = Json::array();
  for (const topology::Card& card : machine.cards)
    devices.push_back(cardJson(card));
  for (const topology::Link& link : machine.links)
    links.push_back({{"accessor", endpointName(machine, link.accessor)},
                     {"owner", endpointName(machine, link.owner)},
                     {"kind", topology::nameOf(link.kind)},
                     {"atomics", link.atomics},
                     {"bandwidth", topology::formatBandwidth(link.bandwidth)},
                     {"latency", topology::formatDuration(link.latencyNs)}});
  Json quirks = {{"symmetric_peer_cache", machine.quirks.symmetricPeerCache},
                 {"deferred_backing", machine.quirks.deferredBacking},
                 {"reuse_addresses", machine.quirks.reuseAddresses}};
  if (machine.quirks.peerResidencyBudget)
    quirks["peer_residency_budget"] = formatBytes(*machine.quirks.peerResidencyBudget);
  const Json json = {{"version", 1},       {"driver_release", machine.release.name},
                     {"devices", devices}, {"links", links},
                     {"quirks", quirks},   {"faults", faultsJson(machine)}};
  return dump(json, 2) + "\n";
}

} // namespace zesim::cli
