#include "mockdriver/topology/catalogue.h"

#include "mockdriver/topology/properties.h"

#include <span>

namespace zesim::topology {
namespace {

constexpr BuiltInFile modelFiles[] = {
#include "models.inc"
};

constexpr BuiltInFile machineFiles[] = {
#include "machines.inc"
};

Names namesOf(std::span<const BuiltInFile> files) {
  Names names;
  for (const BuiltInFile& file : files)
    names.push_back(file.name);
  return names;
}

} // namespace

Names modelNames() {
  return namesOf(modelFiles);
}

Properties modelProperties(std::string_view model) {
  return makeCard("", model).properties;
}

Card makeCard(std::string name, std::string_view model) {
  const BuiltInFile& file = modelFiles[chooseWord("model", model, modelNames())];
  const Value map = Value::parse(file.text, std::string(file.name) + ".yaml");
  return {.name = std::move(name), .model = std::string(file.name), .properties = readProperties(map, {}, {})};
}

std::vector<BuiltInFile> readyMachines() {
  return {std::begin(machineFiles), std::end(machineFiles)};
}

Names readyMachineNames() {
  return namesOf(machineFiles);
}

Link makeLink(Accessor<Endpoint> accessor, Owner<Endpoint> owner, LinkKind kind) {
  struct Speed {
    uint64_t gigabytesPerSecond, microseconds;
  };
  // PCIe 4 x16, one Xe Link port, and the bridge between the tiles of a Max 1550. The latencies are estimates.
  constexpr Speed speeds[] = {{20, 10}, {26, 7}, {170, 5}};
  const Speed& speed = speeds[static_cast<size_t>(kind)];
  return {.accessor = accessor.device,
          .owner = owner.device,
          .kind = kind,
          .bandwidth = speed.gigabytesPerSecond * 1'000'000'000,
          .latencyNs = speed.microseconds * 1000};
}

Names linkKindNames() {
  return {"pcie", "xelink", "mdfi"};
}

Names linkEffectNames() {
  return {"refuses", "corrupts"};
}

Names deviceEffectNames() {
  return {"lost", "hangs"};
}

std::string_view nameOf(LinkKind kind) {
  return linkKindNames()[static_cast<size_t>(kind)];
}

std::string_view nameOf(LinkFault::Behaviour effect) {
  return linkEffectNames()[static_cast<size_t>(effect)];
}

std::string_view nameOf(DeviceFault::Behaviour effect) {
  return deviceEffectNames()[static_cast<size_t>(effect)];
}

std::string endpointName(const Topology& topology, Endpoint endpoint) {
  return topology.cards[endpoint.card].name + (endpoint.tile ? "." + std::to_string(*endpoint.tile) : "");
}

} // namespace zesim::topology
