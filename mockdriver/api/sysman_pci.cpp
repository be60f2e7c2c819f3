// A card's link to the host, and its BARs.

#include "mockdriver/api/properties.h"
#include "mockdriver/api/sysman.h"

#include <bit>

namespace zesim::api {
namespace {

using model::Device;

zes_pci_speed_t speedOf(const Device& device) {
  return std::bit_cast<zes_pci_speed_t>(pciSpeedOf(device.properties()));
}

void zesDevicePciGetProperties(Machine& machine, zes_device_handle_t handle, zes_pci_properties_t* properties) {
  const Device& device = managedDevice(machine, handle);
  answer(required(machine, properties, "pProperties"),
         {.address = std::bit_cast<zes_pci_address_t>(device.card.pciAddress()), .maxSpeed = speedOf(device)});
}

void zesDevicePciGetState(Machine& machine, zes_device_handle_t handle, zes_pci_state_t* state) {
  const Device& device = managedDevice(machine, handle);
  answer(required(machine, state, "pState"), {.status = ZES_PCI_LINK_STATUS_GOOD, .speed = speedOf(device)});
}

/// The properties say that the link has no counters, so they read 0.
void zesDevicePciGetStats(Machine& machine, zes_device_handle_t handle, zes_pci_stats_t* stats) {
  const Device& device = managedDevice(machine, handle);
  required(machine, stats, "pStats") = {.timestamp = counterTimestamp(), .speed = speedOf(device)};
}

/// BAR 0 holds the registers. BAR 2 is resized to all of a discrete card's memory, or is an iGPU's aperture.
void zesDevicePciGetBars(Machine& machine, zes_device_handle_t handle, uint32_t* count, zes_pci_bar_properties_t* out) {
  const model::Card& card = managedDevice(machine, handle).card;
  const bool discrete = !card.properties->integrated;
  const uint64_t window = discrete ? std::bit_ceil(card.properties->memory * card.properties->tiles) : 256 * MiB;
  const uint64_t base = uint64_t{card.index + 1} << 47; // room for the largest card that a topology allows
  const zes_pci_bar_properties_t bars[] = {
      {.type = ZES_PCI_BAR_TYPE_MMIO, .index = 0, .base = base + std::max(window, 16 * MiB), .size = 16 * MiB},
      {.type = ZES_PCI_BAR_TYPE_MEM, .index = 2, .base = base, .size = window}};
  enumerate(machine, count, out, std::size(bars), [&](zes_pci_bar_properties_t& bar, size_t i) {
    answer(bar, bars[i]);
    const bool resized = discrete && bar.type == ZES_PCI_BAR_TYPE_MEM;
    if (auto* more = findExtension<zes_pci_bar_properties_1_2_t>(bar, ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES,
                                                                 ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES_1_2))
      answer(*more, {.type = bar.type,
                     .index = bar.index,
                     .base = bar.base,
                     .size = bar.size,
                     .resizableBarSupported = resized,
                     .resizableBarEnabled = resized});
  });
}

} // namespace

void addSysmanPciEntries(EntryTable& table) {
  ZESIM_ENTRY(zesDevicePciGetProperties);
  ZESIM_ENTRY(zesDevicePciGetState);
  ZESIM_ENTRY(zesDevicePciGetStats);
  ZESIM_ENTRY(zesDevicePciGetBars);
}

} // namespace zesim::api
