#pragma once

#include "mockdriver/api/arguments.h"

#include <level_zero/zes_api.h>

namespace zesim::api {

/// The card behind a Sysman device handle. Programs that set ZES_ENABLE_SYSMAN pass core handles instead, which may be
/// a tile's; those are always accepted.
const model::Device& managedDevice(Machine& machine, zes_device_handle_t handle);

/// Lists those of a card's components that lie on the device's tiles.
template <class Component, class Handle>
void enumerateComponents(Machine& machine, zes_device_handle_t handle,
                         std::vector<Component*> model::SysmanDevice::* list, uint32_t* count, Handle* handles) {
  const model::Device& device = managedDevice(machine, handle);
  std::vector<Component*> components = machine.sysman().devices[device.card.index]->*list;
  std::erase_if(components, [&](const Component* each) { return std::ranges::count(device.tiles, each->tile) == 0; });
  enumerateHandles(machine, count, handles, components);
}

/// In microseconds of real time, since monitors divide by it across their own sleeps.
uint64_t counterTimestamp();

void addSysmanHealthEntries(EntryTable& table);
void addSysmanPciEntries(EntryTable& table);

} // namespace zesim::api
