#include "mockdriver/model/objects/device.h"

#include <fmt/core.h>

#include <cstring>
#include <limits>

namespace zesim::model {

Device::Device(Driver& driver, Card& card, std::vector<uint32_t> tiles, uint32_t computeEngines)
    : driver(driver), card(card), tiles(std::move(tiles)) {
  queueGroups.push_back({true, computeEngines, std::numeric_limits<size_t>::max()});
  for (const uint32_t engines : {properties().copyEngines, properties().linkCopyEngines})
    if (engines != 0)
      queueGroups.push_back({false, engines, properties().copyFillPattern});
}

std::optional<uint32_t> Device::tile() const {
  return tiles.size() == 1 && properties().tiles > 1 ? std::optional(tiles.front()) : std::nullopt;
}

std::string Device::name() const {
  return tile() ? fmt::format("{}.{}", card.name, *tile()) : card.name;
}

uint64_t Device::bytesInUse() const {
  uint64_t bytes = 0;
  for (const uint32_t tile : tiles)
    bytes += card.ledger->ownBytesInUse(card.index, tile);
  return bytes;
}

ze_device_uuid_t uuidOf(const Card& card, std::optional<uint32_t> tile) {
  // The layout of Intel's driver: vendor, device, revision, PCI address, and last the tile counted from 1.
  const ze_pci_address_ext_t address = card.pciAddress();
  const uint16_t words[] = {0x8086, static_cast<uint16_t>(card.properties->pciId),
                            static_cast<uint16_t>(card.properties->ip.revision), static_cast<uint16_t>(address.domain)};
  ze_device_uuid_t uuid{};
  std::memcpy(uuid.id, words, sizeof words);
  uuid.id[8] = static_cast<uint8_t>(address.bus);
  uuid.id[9] = static_cast<uint8_t>(address.device);
  uuid.id[15] = static_cast<uint8_t>(tile ? *tile + 1 : 0);
  return uuid;
}

} // namespace zesim::model
