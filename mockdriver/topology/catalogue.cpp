#include "mockdriver/topology/catalogue.h"

#include "mockdriver/topology/properties.h"

#include <algorithm>
#include <cstdlib>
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

Properties modelProperties(std::string_view model, const DriverRelease& release) {
  return makeCard("", model, release).properties;
}

Card makeCard(std::string name, std::string_view model, const DriverRelease& release) {
  const BuiltInFile& file = modelFiles[chooseWord("model", model, modelNames())];
  const Value map = Value::parse(file.text, std::string(file.name) + ".yaml");
  Properties properties = readProperties(map, {}, {"from_release"});
  if (const auto changes = map.find("from_release"))
    for (const auto& [first, changed] : changes->entries())
      if (release.build >= first.as(parseDriverRelease).build)
        properties = readProperties(changed, properties, {});
  return {.name = std::move(name), .model = std::string(file.name), .properties = std::move(properties)};
}

const std::vector<Card>& allModels() {
  static const std::vector<Card> cards = [] {
    std::vector<Card> all;
    for (const BuiltInFile& file : modelFiles)
      all.push_back(makeCard("", file.name));
    return all;
  }();
  return cards;
}

Properties impliedProperties(const Properties& model, const Properties& device, const DriverRelease& release) {
  Properties implied = model;
  implied.maxAllocation = impliedMaxAllocation(model, device.memory);

  const auto distance = [&](const Card& other) {
    return std::abs(int64_t{other.properties.ip.packed()} - device.ip.packed());
  };
  const Properties relative =
      device.ip == model.ip ? model : modelProperties(std::ranges::min(allModels(), {}, distance).model, release);
  GenerationProperties& generation = implied;
  generation = relative;
  if (device.integrated != relative.integrated) {
    generation.memoryType = device.integrated ? MemoryType::Ddr5 : MemoryType::Gddr6;
    generation.hostAtomics = device.integrated;
    generation.cpuCopyToDevice = generation.cpuCopyFromDevice = 0;
  }
  return implied;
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
