#pragma once

#include "mockdriver/base/options.h"
#include "mockdriver/model/objects/object.h"
#include "mockdriver/node/card.h"

namespace zesim::model {

using node::Card;
using node::CardSet;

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

  Device(Driver& driver, Card& card, std::vector<uint32_t> tiles, uint32_t computeEngines);

  std::string name() const override;
  const topology::Properties& properties() const { return *card.properties; }
  uint64_t memorySize() const { return properties().memory * tiles.size(); }
  uint64_t maxAllocation() const { return properties().maxAllocation * tiles.size(); }
  node::Place place() const { return {card.index, tiles}; }
  /// By this process.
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

/// The one asked for, or else the cards' default.
base::Hierarchy effectiveHierarchy(base::Hierarchy requested, std::span<const Card> cards);

/// Makes the driver and device handles that the affinity mask and the hierarchy leave visible.
std::vector<Driver*> enumerate(const topology::Topology& topology, const base::Options& options, std::span<Card> cards,
                               HandleTable& handles);

} // namespace zesim::model
