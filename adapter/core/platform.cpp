#include "adapter/core/platform.h"

#include "adapter/core/error.h"
#include "support/ze_enumerate.h"

#include <algorithm>

namespace zesim::adapter {

Platform::Platform(Adapter& adapter, ze_driver_handle_t handle)
    : Object(adapter.dispatch()), adapter_(adapter), handle_(handle), peers_(adapter.ze()),
      residency_(adapter, peers_) {}

const std::vector<std::unique_ptr<Device>>& Platform::devices() {
  return devices_.get([this] {
    std::vector<std::unique_ptr<Device>> devices;
    for (ze_device_handle_t device : ZESIM_ENUMERATE(adapter_.ze(), zeDeviceGet, handle_, ze_device_handle_t{}))
      devices.push_back(std::make_unique<Device>(*this, device, nullptr));
    return devices;
  });
}

const Platform::Composites& Platform::composites() {
  return composites_.get([this] {
    Composites found;
    if (!adapter_.options().combinedHierarchy)
      return found;
    for (const auto& device : devices()) {
      ze_device_handle_t root = nullptr;
      if (const ze_result_t result = adapter_.ze().zeDeviceGetRootDevice(device->handle(), &root);
          result != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
        check(result, "zeDeviceGetRootDevice");
      if (!root)
        continue;
      auto card = std::ranges::find(found.cards, root, &Device::handle);
      if (card == found.cards.end())
        card = found.cards.insert(card, std::make_unique<Device>(*this, root, nullptr));
      found.byComponent[device.get()] = card->get();
    }
    return found;
  });
}

Device* Platform::compositeOf(const Device& device) {
  const auto entry = composites().byComponent.find(&device);
  return entry != composites().byComponent.end() ? entry->second : nullptr;
}

std::vector<Device*> Platform::componentsOf(const Device& device) {
  std::vector<Device*> components;
  for (const auto& each : devices())
    if (compositeOf(*each) == &device)
      components.push_back(each.get());
  return components;
}

Device* Platform::findDevice(ze_device_handle_t handle) {
  for (const auto& card : composites().cards)
    if (card->handle() == handle)
      return card.get();
  for (const auto& device : devices())
    if (device->handle() == handle)
      return device.get();
  for (const auto& device : devices())
    for (const auto& tile : device->tiles())
      if (tile->handle() == handle)
        return tile.get();
  return nullptr;
}

bool Platform::hasExtension(std::string_view name) const {
  const auto& extensions = extensions_.get([this] {
    return ZESIM_ENUMERATE(adapter_.ze(), zeDriverGetExtensionProperties, handle_, ze_driver_extension_properties_t{});
  });
  return std::ranges::any_of(extensions, [name](const auto& extension) { return name == extension.name; });
}

std::string Platform::apiVersion() const {
  ze_api_version_t version{};
  ZESIM_CALL(adapter_.ze(), zeDriverGetApiVersion, handle_, &version);
  return std::to_string(ZE_MAJOR_VERSION(version)) + "." + std::to_string(ZE_MINOR_VERSION(version));
}

std::string Platform::driverVersion() const {
  ze_driver_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  ZESIM_CALL(adapter_.ze(), zeDriverGetProperties, handle_, &properties);
  const uint32_t packed = properties.driverVersion;
  return std::to_string(packed >> 24) + "." + std::to_string((packed >> 16) & 0xff) + "." +
         std::to_string(packed & 0xffff);
}

} // namespace zesim::adapter
