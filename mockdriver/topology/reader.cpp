#include "mockdriver/topology/reader.h"

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/links.h"
#include "support/text.h"

#include <unistd.h>

namespace zesim::topology {
namespace {

Quirks readQuirks(const Value& section, Quirks quirks) {
  section.allowKeys({"symmetric_peer_cache", "deferred_backing", "reuse_addresses", "peer_residency_budget"});
  if (const auto value = section.find("symmetric_peer_cache"))
    quirks.symmetricPeerCache = value->boolean();
  if (const auto value = section.find("deferred_backing"))
    quirks.deferredBacking = value->boolean();
  if (const auto value = section.find("reuse_addresses"))
    quirks.reuseAddresses = value->boolean();
  if (const auto value = section.find("peer_residency_budget"))
    quirks.peerResidencyBudget = value->bytes();
  return quirks;
}

} // namespace

Topology read(const Value& root) {
  root.requireVersionAndKeys({"version", "driver_release", "devices", "links", "quirks", "faults", "steps"});
  Topology topology{.name = root.file(), .file = root.file()};
  if (const auto value = root.find("driver_release"))
    topology.release = value->as(parseDriverRelease);
  const Devices devices(root.require("devices"), topology.release);
  topology.cards = devices.cards();
  topology.quirks = Quirks::of(topology.release);
  if (const auto section = root.find("links"))
    topology.links = readLinks(*section, devices);
  if (const auto section = root.find("quirks"))
    topology.quirks = readQuirks(*section, topology.quirks);
  if (const auto section = root.find("faults"))
    topology.faults = readFaults(*section, devices);
  return topology;
}

Topology parse(std::string_view text, const std::string& file) {
  return read(Value::parse(text, file));
}

Topology load(const std::string& nameOrPath) {
  Topology topology;
  if (const auto index = findWord(nameOrPath, readyMachineNames())) {
    const BuiltInFile ready = readyMachines()[*index];
    topology = parse(ready.text, std::string(ready.name) + ".yaml");
  } else if (nameOrPath.find('/') == std::string::npos && access(nameOrPath.c_str(), F_OK) != 0) {
    throw InputError(unknownName("machine or file", nameOrPath, readyMachineNames()));
  } else {
    topology = parse(readFile(nameOrPath), nameOrPath);
    topology.file = baseName(nameOrPath);
  }
  topology.name = nameOrPath;
  return topology;
}

} // namespace zesim::topology
