#include "adapter/core/device.h"

#include "adapter/core/error.h"
#include "adapter/core/platform.h"
#include "support/ze_enumerate.h"

#include <algorithm>
#include <cstring>

namespace zesim::adapter {

Device::Device(Platform& platform, ze_device_handle_t handle, Device* parent)
    : Object(platform.dispatch()), platform_(platform), handle_(handle), parent_(parent) {}

const Driver& Device::ze() const {
  return platform_.adapter().ze();
}

const std::vector<std::unique_ptr<Device>>& Device::tiles() {
  return tiles_.get([this] {
    std::vector<std::unique_ptr<Device>> tiles;
    if (!parent_)
      for (ze_device_handle_t tile : ZESIM_ENUMERATE(ze(), zeDeviceGetSubDevices, handle_, ze_device_handle_t{}))
        tiles.push_back(std::make_unique<Device>(platform_, tile, this));
    return tiles;
  });
}

bool Device::sharesCardWith(Device& other) {
  if (&root() == &other.root())
    return true;
  const auto& mine = root().pciAddress();
  const auto& theirs = other.root().pciAddress();
  return mine && theirs && mine->domain == theirs->domain && mine->bus == theirs->bus &&
         mine->device == theirs->device && mine->function == theirs->function;
}

const Device::Properties& Device::properties() const {
  return properties_.get([this] {
    ze_device_ip_version_ext_t ip{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, .pNext = &ip};
    ZESIM_CALL(ze(), zeDeviceGetProperties, handle_, &properties);
    properties.pNext = nullptr;
    return Properties{properties, ip.ipVersion};
  });
}

const ze_device_compute_properties_t& Device::compute() const {
  return compute_.get([this] {
    ze_device_compute_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ZESIM_CALL(ze(), zeDeviceGetComputeProperties, handle_, &properties);
    return properties;
  });
}

const ze_device_module_properties_t& Device::modules() const {
  return modules_.get([this] {
    ze_device_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    ZESIM_CALL(ze(), zeDeviceGetModuleProperties, handle_, &properties);
    return properties;
  });
}

const ze_device_memory_access_properties_t& Device::memoryAccess() const {
  return memoryAccess_.get([this] {
    ze_device_memory_access_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
    ZESIM_CALL(ze(), zeDeviceGetMemoryAccessProperties, handle_, &properties);
    return properties;
  });
}

const std::vector<ze_device_memory_properties_t>& Device::memories() const {
  return memories_.get([this] {
    return ZESIM_ENUMERATE(ze(), zeDeviceGetMemoryProperties, handle_,
                           ze_device_memory_properties_t{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES});
  });
}

const std::vector<ze_device_cache_properties_t>& Device::caches() const {
  return caches_.get([this] {
    return ZESIM_ENUMERATE(ze(), zeDeviceGetCacheProperties, handle_,
                           ze_device_cache_properties_t{.stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES});
  });
}

const std::optional<ze_pci_address_ext_t>& Device::pciAddress() const {
  return pciAddress_.get([this]() -> std::optional<ze_pci_address_ext_t> {
    ze_pci_ext_properties_t properties{.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    const ze_result_t result = ze().zeDevicePciGetPropertiesExt(handle_, &properties);
    if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE || result == ZE_RESULT_ERROR_UNINITIALIZED)
      return std::nullopt;
    check(result, "zeDevicePciGetPropertiesExt");
    return properties.address;
  });
}

const Device::ComputeGroup& Device::computeGroup() const {
  return computeGroup_.get([this] {
    const auto groups =
        ZESIM_ENUMERATE(ze(), zeDeviceGetCommandQueueGroupProperties, handle_,
                        ze_command_queue_group_properties_t{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
    const auto group = std::ranges::find_if(
        groups, [](const auto& each) { return (each.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0; });
    require(group != groups.end(), Status::InvalidDevice, "the device has no compute engine");
    return ComputeGroup{.ordinal = static_cast<uint32_t>(group - groups.begin()),
                        .engines = group->numQueues,
                        .maxFillPatternBytes = group->maxMemoryFillPatternSize,
                        .cooperative = (group->flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) != 0};
  });
}

uint64_t Device::totalMemory() const {
  uint64_t total = 0;
  for (const auto& memory : memories())
    total += memory.totalSize;
  return total;
}

uint64_t Device::allocationLimit() const {
  const uint64_t usual = properties().maxMemAllocSize;
  return platform_.adapter().options().relaxedLimits ? std::max(usual, totalMemory()) : usual;
}

std::vector<zes_mem_handle_t> Device::findMemoryModules() const {
  if (ze().zesInit(0) != ZE_RESULT_SUCCESS)
    return {};
  zes_uuid_t uuid{};
  std::memcpy(uuid.id, properties().uuid.id, sizeof uuid.id);
  for (zes_driver_handle_t driver : enumerate<zes_driver_handle_t>(check, "zesDriverGet", ze().zesDriverGet)) {
    zes_device_handle_t card = nullptr;
    ze_bool_t isTile = 0;
    uint32_t tile = 0;
    if (ze().zesDriverGetDeviceByUuidExp(driver, uuid, &card, &isTile, &tile) != ZE_RESULT_SUCCESS)
      continue;
    auto modules = ZESIM_ENUMERATE(ze(), zesDeviceEnumMemoryModules, card, zes_mem_handle_t{});
    std::erase_if(modules, [&](zes_mem_handle_t module) {
      zes_mem_properties_t place{.stype = ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
      ZESIM_CALL(ze(), zesMemoryGetProperties, module, &place);
      return isTile && place.onSubdevice && place.subdeviceId != tile;
    });
    return modules;
  }
  return {};
}

std::optional<uint64_t> Device::freeMemory() const {
  const auto& modules = memoryModules_.get([this] { return findMemoryModules(); });
  if (modules.empty())
    return std::nullopt;
  uint64_t free = 0;
  for (zes_mem_handle_t module : modules) {
    zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    ZESIM_CALL(ze(), zesMemoryGetState, module, &state);
    free += state.free;
  }
  // Sysman counts physical memory, of which the core API offers only a part.
  return std::min(free, totalMemory());
}

Device::Clocks Device::clocks() const {
  Clocks clocks;
  ZESIM_CALL(ze(), zeDeviceGetGlobalTimestamps, handle_, &clocks.hostNs, &clocks.deviceTicks);
  return clocks;
}

uint64_t Device::nanoseconds(uint64_t ticks) const {
  constexpr uint64_t nsPerSecond = 1'000'000'000;
  const uint64_t rate = std::max<uint64_t>(properties().timerResolution, 1);
  return ticks / rate * nsPerSecond + ticks % rate * nsPerSecond / rate;
}

} // namespace zesim::adapter
