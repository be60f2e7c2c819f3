// Sysman's driver and devices.

#include "mockdriver/api/sysman.h"

#include "mockdriver/api/properties.h"

#include <bit>
#include <chrono>

#include <unistd.h>

namespace zesim::api {
namespace {

using model::Device;
using model::SysmanDevice;

/// A core driver handle serves too.
model::SysmanDriver& driverOf(Machine& machine, zes_driver_handle_t handle) {
  return machine.find<model::Driver>(handle) ? machine.sysman() : machine.get<model::SysmanDriver>(handle);
}

void zesInit(Machine& machine, zes_init_flags_t flags) {
  requireAtMost(machine, flags, ZES_INIT_FLAG_PLACEHOLDER, "flags");
}

void zesDriverGet(Machine& machine, uint32_t* count, zes_driver_handle_t* drivers) {
  requireArray(machine, count, drivers, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  enumerateHandles(machine, count, drivers, std::array{&machine.sysman()});
}

void zesDeviceGet(Machine& machine, zes_driver_handle_t driver, uint32_t* count, zes_device_handle_t* devices) {
  requireArray(machine, count, devices, ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  enumerateHandles(machine, count, devices, driverOf(machine, driver).devices);
}

void zesDriverGetExtensionProperties(Machine& machine, zes_driver_handle_t driver, uint32_t* count,
                                     zes_driver_extension_properties_t* properties) {
  driverOf(machine, driver);
  requireArray(machine, count, properties);
  enumerate(machine, count, properties, 1, [](zes_driver_extension_properties_t& extension, size_t) {
    copyText(extension.name, ZES_SYSMAN_DEVICE_MAPPING_EXP_NAME);
    extension.version = ZE_MAKE_VERSION(1, 0);
  });
}

zes_uuid_t sysmanUuid(const model::Card& card, std::optional<uint32_t> tile) {
  return std::bit_cast<zes_uuid_t>(model::uuidOf(card, tile));
}

ze_result_t zesDriverGetDeviceByUuidExp(Machine& machine, zes_driver_handle_t driver, zes_uuid_t uuid,
                                        zes_device_handle_t* device, ze_bool_t* onSubdevice, uint32_t* subdeviceId) {
  for (const SysmanDevice* candidate : driverOf(machine, driver).devices) {
    const auto matches = [&](std::optional<uint32_t> tile) {
      return std::ranges::equal(sysmanUuid(candidate->whole.card, tile).id, uuid.id);
    };
    const std::vector<uint32_t>& tiles = candidate->whole.tiles;
    const auto tile = std::ranges::find_if(tiles, matches);
    if (tile == tiles.end() && !matches(std::nullopt))
      continue;
    required(machine, device, "phDevice") = candidate->as<zes_device_handle_t>();
    required(machine, onSubdevice, "onSubdevice") = tile != tiles.end();
    required(machine, subdeviceId, "subdeviceId") = tile != tiles.end() ? *tile : 0;
    return ZE_RESULT_SUCCESS;
  }
  return ZE_RESULT_ERROR_INVALID_ARGUMENT; // no finding: this is how a program asks whether the device is this driver's
}

void zesDeviceGetSubDevicePropertiesExp(Machine& machine, zes_device_handle_t handle, uint32_t* count,
                                        zes_subdevice_exp_properties_t* out) {
  const Device& device = managedDevice(machine, handle);
  if (device.tiles.size() > 1)
    requireArray(machine, count, out);
  enumerate(machine, count, out, device.tiles.size() > 1 ? device.tiles.size() : 0,
            [&](zes_subdevice_exp_properties_t& properties, size_t i) {
              answer(properties, {.subdeviceId = device.tiles[i], .uuid = sysmanUuid(device.card, device.tiles[i])});
            });
}

void zesDeviceGetProperties(Machine& machine, zes_device_handle_t handle, zes_device_properties_t* out) {
  const Device& device = managedDevice(machine, handle);
  zes_device_properties_t& properties = required(machine, out, "pProperties");
  if (const uint32_t type = typeOf(properties.core);
      type == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES || type == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2)
    requireChain(machine, properties.core.pNext);
  describeDevice(device, properties.core);
  properties.numSubdevices = device.tiles.size() > 1 ? static_cast<uint32_t>(device.tiles.size()) : 0;
  copyText(properties.serialNumber, "unknown");
  copyText(properties.boardNumber, "unknown");
  copyText(properties.brandName, "Intel(R) Corporation");
  copyText(properties.vendorName, "Intel(R) Corporation");
  copyText(properties.modelName, device.properties().productName);
  copyText(properties.driverVersion, driverVersionText(machine));
  if (auto* more = findExtension<zes_device_ext_properties_t>(properties, ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                                              ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES))
    // Sysman's flags have the values of the core's.
    answer(
        *more,
        {.uuid = sysmanUuid(device.card, device.tile()), .type = ZES_DEVICE_TYPE_GPU, .flags = properties.core.flags});
}

bool hasContextOn(Machine& machine, const Device& device) {
  return std::ranges::any_of(machine.handles.liveObjects(), [&](const model::Object* object) {
    return object->type == &model::Context::kind && static_cast<const model::Context*>(object)->holds(device);
  });
}

void zesDeviceProcessesGetState(Machine& machine, zes_device_handle_t handle, uint32_t* count,
                                zes_process_state_t* processes) {
  const Device& device = managedDevice(machine, handle);
  std::vector<node::Ledger::User> users = machine.ledger.otherUsers(device.place());
  if (device.bytesInUse() != 0 || hasContextOn(machine, device))
    users.insert(users.begin(), {{.pid = static_cast<uint64_t>(getpid())}, device.bytesInUse()});
  enumerate(machine, count, processes, users.size(), [&](zes_process_state_t& process, size_t i) {
    answer(process, {.processId = static_cast<uint32_t>(users[i].tenant.pid),
                     .memSize = users[i].bytes,
                     .engines = ZES_ENGINE_TYPE_FLAG_COMPUTE});
  });
}

/// For components that a simulated card does not have. Real cards lack some too, so programs expect an empty list.
constexpr auto enumerateNone = [](Machine& machine, zes_device_handle_t device, uint32_t* count, const void*) {
  managedDevice(machine, device);
  required(machine, count, "pCount") = 0;
};

/// The specification's answer for a card with no power domain of its own, and so no finding.
ze_result_t zesDeviceGetCardPowerDomain(Machine& machine, zes_device_handle_t device, zes_pwr_handle_t*) {
  managedDevice(machine, device);
  return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

} // namespace

const Device& managedDevice(Machine& machine, zes_device_handle_t handle) {
  const Device* core = machine.find<Device>(handle);
  return core ? *core : machine.get<SysmanDevice>(handle).whole;
}

uint64_t counterTimestamp() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::microseconds>(now).count());
}

#define ZESIM_EMPTY_LIST(name) addEntry<Function::name, enumerateNone>(table, static_cast<decltype(&::name)>(nullptr))

void addSysmanEntries(EntryTable& table) {
  addSysmanHealthEntries(table);
  addSysmanPciEntries(table);
  ZESIM_ENTRY(zesInit);
  ZESIM_ENTRY(zesDriverGet);
  ZESIM_ENTRY(zesDeviceGet);
  ZESIM_ENTRY(zesDriverGetExtensionProperties);
  ZESIM_ENTRY(zesDriverGetDeviceByUuidExp);
  ZESIM_ENTRY(zesDeviceGetSubDevicePropertiesExp);
  ZESIM_ENTRY(zesDeviceGetProperties);
  ZESIM_ENTRY(zesDeviceProcessesGetState);
  ZESIM_ENTRY(zesDeviceGetCardPowerDomain);
  ZESIM_EMPTY_LIST(zesDeviceEnumDiagnosticTestSuites);
  ZESIM_EMPTY_LIST(zesDeviceEnumEngineGroups);
  ZESIM_EMPTY_LIST(zesDeviceEnumFans);
  ZESIM_EMPTY_LIST(zesDeviceEnumFirmwares);
  ZESIM_EMPTY_LIST(zesDeviceEnumFrequencyDomains);
  ZESIM_EMPTY_LIST(zesDeviceEnumLeds);
  ZESIM_EMPTY_LIST(zesDeviceEnumPerformanceFactorDomains);
  ZESIM_EMPTY_LIST(zesDeviceEnumPowerDomains);
  ZESIM_EMPTY_LIST(zesDeviceEnumPsus);
  ZESIM_EMPTY_LIST(zesDeviceEnumSchedulers);
  ZESIM_EMPTY_LIST(zesDeviceEnumStandbyDomains);
  ZESIM_EMPTY_LIST(zesDeviceEnumTemperatureSensors);
}

} // namespace zesim::api
