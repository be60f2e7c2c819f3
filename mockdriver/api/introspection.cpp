// What the driver exports besides its tables: its side of the public header, and a machine for `zesim fuzz --runtime`.

#include "mockdriver/api/instance.h"
#include "mockdriver/api/simulation.h"

#include <zesim/zesim.h>

#include <algorithm>

namespace zesim::api {
namespace {

const model::Device* findDevice(const model::Machine& machine, const ze_device_uuid_t& uuid) {
  for (const model::Driver* driver : machine.drivers)
    for (const model::Device* listed : driver->devices) {
      const model::Device* top = listed->root ? listed->root : listed;
      std::vector<const model::Device*> family(top->subDevices.begin(), top->subDevices.end());
      family.push_back(top);
      for (const model::Device* device : family)
        if (std::ranges::equal(model::uuidOf(device->card, device->tile()).id, uuid.id))
          return device;
    }
  return nullptr;
}

int isResident(const void* pointer, const ze_device_uuid_t* uuid) {
  Instance& instance = *defaultInstance();
  const base::Locked locked(instance.lock);
  const model::Machine& machine = instance.machine;
  const model::Device* device = findDevice(machine, *uuid);
  const model::Allocation* allocation = machine.memory.find(pointer);
  return device ? allocation && model::Residency::isResident(*allocation, device->card) : -1;
}

int64_t bytesInUse(const ze_device_uuid_t* uuid) {
  Instance& instance = *defaultInstance();
  const base::Locked locked(instance.lock);
  const model::Machine& machine = instance.machine;
  const model::Device* device = findDevice(machine, *uuid);
  return device ? static_cast<int64_t>(device->bytesInUse()) : -1;
}

int64_t callCount(const char* name) {
  Instance& instance = *defaultInstance();
  const base::Locked locked(instance.lock);
  const std::optional<Function> function = name ? parseFunction(name) : std::nullopt;
  return function ? static_cast<int64_t>(instance.callCounts[static_cast<size_t>(*function)]) : -1;
}

int64_t findingCount(const char* name) {
  const std::string wanted = lowerCase(name ? name : "");
  const std::optional<report::Rule> only = report::parseRule(wanted);
  if (name && !only && wanted != "error" && wanted != "warning")
    return -1;
  Instance& instance = *defaultInstance();
  const base::Locked locked(instance.lock);
  uint64_t total = 0;
  for (const auto& [rule, count] : instance.checker->reporter.counts())
    if (!name || namesakeOf(rule) == only || wanted == severityName(severityOf(rule)))
      total += count;
  return static_cast<int64_t>(total);
}

} // namespace
} // namespace zesim::api

extern "C" __attribute__((visibility("default"))) const zesim_interface_t* zesimGetInterface() {
  using namespace zesim::api;
  static constexpr zesim_interface_t functions{isResident, bytesInUse, callCount, findingCount};
  return defaultInstance() ? &functions : nullptr;
}

extern "C" __attribute__((visibility("default"))) zesim::api::Simulation*
zesimNewSimulation(const zesim::topology::Topology& topology, const zesim::report::Options& options) {
  return new zesim::api::Simulation(topology, options);
}
