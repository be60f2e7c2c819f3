#pragma once

#include "adapter/core/lazy.h"
#include "adapter/core/object.h"
#include "support/ze_driver.h"

#include <memory>
#include <vector>

namespace zesim::adapter {

class Platform;

/// A card or a tile. It lives as long as its platform. Each kind of property is read from the driver on first use.
class Device : public Object {
public:
  Device(Platform& platform, ze_device_handle_t handle, Device* parent);

  Platform& platform() const { return platform_; }
  ze_device_handle_t handle() const { return handle_; }
  /// The device that lists this one among its tiles, or null.
  Device* parent() const { return parent_; }
  /// The parent, or else the device itself.
  Device& root() { return parent_ ? *parent_ : *this; }
  const std::vector<std::unique_ptr<Device>>& tiles();
  /// Whether both are one card or tiles of it, also where the driver lists tiles as devices of their own.
  bool sharesCardWith(Device& other);

  struct Properties : ze_device_properties_t {
    uint32_t ipVersion = 0;
  };
  /// timerResolution is in ticks per second.
  const Properties& properties() const;
  const ze_device_compute_properties_t& compute() const;
  const ze_device_module_properties_t& modules() const;
  const ze_device_memory_access_properties_t& memoryAccess() const;
  const std::vector<ze_device_memory_properties_t>& memories() const;
  const std::vector<ze_device_cache_properties_t>& caches() const;
  /// Nothing if the driver does not tell.
  const std::optional<ze_pci_address_ext_t>& pciAddress() const;

  struct ComputeGroup {
    uint32_t ordinal = 0;
    uint32_t engines = 0;
    size_t maxFillPatternBytes = 0;
    bool cooperative = false;
  };
  const ComputeGroup& computeGroup() const;

  uint64_t totalMemory() const;
  /// The most that one allocation can have.
  uint64_t allocationLimit() const;
  /// From Sysman; nothing if that is absent.
  std::optional<uint64_t> freeMemory() const;

  struct Clocks {
    uint64_t hostNs = 0;
    uint64_t deviceTicks = 0;
  };
  Clocks clocks() const;
  uint64_t nanoseconds(uint64_t ticks) const;

private:
  const Driver& ze() const;
  std::vector<zes_mem_handle_t> findMemoryModules() const;

  Platform& platform_;
  ze_device_handle_t handle_;
  Device* parent_;
  Lazy<std::vector<std::unique_ptr<Device>>> tiles_;
  Lazy<Properties> properties_;
  Lazy<ze_device_compute_properties_t> compute_;
  Lazy<ze_device_module_properties_t> modules_;
  Lazy<ze_device_memory_access_properties_t> memoryAccess_;
  Lazy<std::vector<ze_device_memory_properties_t>> memories_;
  Lazy<std::vector<ze_device_cache_properties_t>> caches_;
  Lazy<std::optional<ze_pci_address_ext_t>> pciAddress_;
  Lazy<ComputeGroup> computeGroup_;
  Lazy<std::vector<zes_mem_handle_t>> memoryModules_;
};

} // namespace zesim::adapter
