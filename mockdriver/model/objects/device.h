#pragma once

#include "mockdriver/base/options.h"
#include "mockdriver/model/objects/object.h"

#include <bitset>

namespace zesim::model {

/// One bit for each card of a machine.
using CardSet = std::bitset<256>;

/// A physical card: the unit of reachability, residency and failure. It exists even if a mask hides it.
struct Card {
  topology::CardIndex index = 0;
  std::string name;
  const topology::Properties* properties = nullptr;
  std::vector<uint64_t> bytesInUse; ///< by tile
  uint64_t bytesPromised = 0;       ///< allocated and not yet backed

  const topology::DeviceFault* fault = nullptr;
  uint64_t workDone = 0; ///< copies, fills and launches started
  bool lost = false;

  bool faultIsDue(topology::DeviceFault::Behaviour behaviour) const {
    return fault && fault->behaviour == behaviour && workDone >= fault->after;
  }
  ze_pci_address_ext_t pciAddress() const;
};

/// The most work-items in a group, on every device.
inline constexpr uint32_t maxGroupSize = 1024;

struct QueueGroup {
  bool computes = false;
  uint32_t engines = 0;
  size_t maxFillPattern = 0;
};

class Driver;

/// What a device handle stands for: a card, or one of its tiles.
class Device : public Object {
public:
  static constexpr Kind kind{"device", false};

  Device(Driver& driver, Card& card, std::vector<uint32_t> tiles);

  std::string name() const override;
  const topology::Properties& properties() const { return *card.properties; }
  uint64_t memorySize() const { return properties().memory * tiles.size(); }
  uint64_t maxAllocation() const { return properties().maxAllocation * tiles.size(); }
  uint64_t bytesInUse() const;
  /// The tile that this is, if it is just one of a card's several.
  std::optional<uint32_t> tile() const;

  Driver& driver;
  Card& card;
  std::vector<uint32_t> tiles;
  std::vector<QueueGroup> queueGroups; ///< by ordinal
  Device* root = nullptr;              ///< set only where the hierarchy shows it
  std::vector<Device*> subDevices;
};

/// Stable for a place in a machine, so that runs repeat.
ze_device_uuid_t uuidOf(const Card& card, std::optional<uint32_t> tile);

class Driver : public Object {
public:
  static constexpr Kind kind{"driver", false};

  uint32_t number = 0;          ///< as in the topology
  std::vector<Device*> devices; ///< top level, in enumeration order
};

std::vector<Card> makeCards(const topology::Topology& topology);

/// Makes the driver and device handles that the affinity mask and the hierarchy leave visible.
std::vector<Driver*> enumerate(const topology::Topology& topology, const base::Options& options, std::span<Card> cards,
                               HandleTable& handles);

} // namespace zesim::model
