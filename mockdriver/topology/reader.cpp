#include "mockdriver/topology/reader.h"

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/links.h"

#include <unistd.h>

namespace zesim::topology {
namespace {

Quirks readQuirks(const Value& section) {
  section.allowKeys({"symmetric_peer_cache", "deferred_backing", "peer_residency_budget"});
  Quirks quirks;
  if (const auto value = section.find("symmetric_peer_cache"))
    quirks.symmetricPeerCache = value->boolean();
  if (const auto value = section.find("deferred_backing"))
    quirks.deferredBacking = value->boolean();
  if (const auto value = section.find("peer_residency_budget"))
    quirks.peerResidencyBudget = value->bytes();
  return quirks;
}

} // namespace

Topology read(const Value& root) {
  root.requireVersionAndKeys({"version", "devices", "links", "quirks", "faults", "steps"});
  const Devices devices(root.require("devices"));
  Topology topology{.name = root.file(), .file = root.file(), .cards = devices.cards()};
  if (const auto section = root.find("links"))
    topology.links = readLinks(*section, devices);
  if (const auto section = root.find("quirks"))
    topology.quirks = readQuirks(*section);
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
    topology.file = nameOrPath.substr(nameOrPath.rfind('/') + 1);
  }
  topology.name = nameOrPath;
  return topology;
}

} // namespace zesim::topology
