#pragma once

#include "adapter/core/adapter.h"
#include "adapter/core/device.h"
#include "adapter/core/peer_table.h"
#include "adapter/core/residency.h"

namespace zesim::adapter {

/// One Level Zero driver handle.
class Platform : public Object {
public:
  Platform(Adapter& adapter, ze_driver_handle_t handle);

  Adapter& adapter() const { return adapter_; }
  ze_driver_handle_t handle() const { return handle_; }

  /// What zeDeviceGet lists, in its order.
  const std::vector<std::unique_ptr<Device>>& devices();
  /// Under the combined hierarchy, the card that a listed tile is a component of; otherwise null.
  Device* compositeOf(const Device& device);
  /// The listed tiles of such a card; empty for any other device.
  std::vector<Device*> componentsOf(const Device& device);
  /// The device or tile with that handle, or null.
  Device* findDevice(ze_device_handle_t handle);

  PeerTable& peers() { return peers_; }
  Residency& residency() { return residency_; }

  bool hasExtension(std::string_view name) const;
  /// "1.12"
  std::string apiVersion() const;
  /// "1.6.33276"
  std::string driverVersion() const;

private:
  struct Composites {
    std::vector<std::unique_ptr<Device>> cards;
    std::map<const Device*, Device*> byComponent;
  };
  const Composites& composites();

  Adapter& adapter_;
  ze_driver_handle_t handle_;
  Lazy<std::vector<std::unique_ptr<Device>>> devices_;
  Lazy<Composites> composites_;
  Lazy<std::vector<ze_driver_extension_properties_t>> extensions_;
  PeerTable peers_;
  Residency residency_;
};

} // namespace zesim::adapter
