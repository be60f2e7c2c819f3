#include "adapter/core/context.h"

#include "adapter/core/error.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

std::vector<Device*> distinctDevices(const std::vector<Device*>& devices) {
  require(!devices.empty(), Status::InvalidValue, "a context needs at least one device");
  std::vector<Device*> distinct;
  for (Device* device : devices) {
    require(&device->platform() == &devices.front()->platform(), Status::InvalidDevice,
            "the devices of a context must be of one platform");
    if (std::ranges::find(distinct, device) == distinct.end())
      distinct.push_back(device);
  }
  return distinct;
}

} // namespace

Context::Context(const std::vector<Device*>& devices, Native<ze_context_handle_t> native)
    : Object(devices.empty() ? nullptr : devices.front()->dispatch()), devices_(distinctDevices(devices)),
      adapter_(platform().adapter()),
      spansCards_(
          std::ranges::any_of(devices_, [this](Device* each) { return &each->root() != &devices_[0]->root(); })),
      native_(native), foreignMemory_(native.handle != nullptr), memory_(*this), poolCache_(*this),
      events_(std::make_shared<EventStore>(*this)) {
  if (native_.handle)
    return;
  std::vector<ze_device_handle_t> handles = deviceHandles();
  const ze_context_desc_t description{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ZESIM_CALL(ze(), zeContextCreateEx, platform().handle(), &description, static_cast<uint32_t>(handles.size()),
             handles.data(), &native_.handle);
  native_.owned = true;
}

Context::~Context() {
  for (const auto& action : destructionActions_)
    action();
  events_->destroyAll();
  poolCache_.close();
  memory_.freeAll();
  if (native_.owned)
    ZESIM_CALL_OR_WARN(adapter_, zeContextDestroy, native_.handle);
}

std::vector<ze_device_handle_t> Context::deviceHandles() const {
  std::vector<ze_device_handle_t> handles(devices_.size());
  std::ranges::transform(devices_, handles.begin(), &Device::handle);
  for (const Device* device : devices_)
    if (const Device* card = platform().compositeOf(*device);
        card && std::ranges::count(handles, card->handle()) == 0 && contains(*card))
      handles.push_back(card->handle());
  return handles;
}

bool Context::contains(const Device& device) const {
  const auto lists = [this](const Device* wanted) { return std::ranges::find(devices_, wanted) != devices_.end(); };
  if (lists(&device) || lists(device.parent()) || lists(platform().compositeOf(device)))
    return true;
  const std::vector<Device*> components = platform().componentsOf(device);
  return !components.empty() && std::ranges::all_of(components, lists);
}

void Context::requireDevice(const Device& device) const {
  require(contains(device), Status::InvalidDevice, "the device is not in the context");
}

void Context::onDestruction(std::function<void()> action) {
  const std::lock_guard lock(actionsMutex_);
  destructionActions_.push_back(std::move(action));
}

} // namespace zesim::adapter
