#pragma once

#include "mockdriver/model/objects/device.h"

namespace zesim::model {

/// The memory of one tile.
class MemoryModule : public Object {
public:
  static constexpr Kind kind{"memory-module", false};

  MemoryModule(const Card& card, uint32_t tile) : card(card), tile(tile) {}

  const Card& card;
  uint32_t tile;
  uint64_t bytesRead = 0, bytesWritten = 0;
};

/// The errors of one kind on one tile. The only error that a simulated card knows is its reset.
class ErrorSet : public Object {
public:
  static constexpr Kind kind{"error-set", false};

  ErrorSet(const Card& card, uint32_t tile, bool correctable) : card(card), tile(tile), correctable(correctable) {}

  const Card& card;
  uint32_t tile;
  bool correctable;
  uint32_t resetsCleared = 0;
};

/// One end of an Xe Link cable. A link in the topology takes as many ports as its bandwidth needs.
class FabricPort : public Object {
public:
  static constexpr Kind kind{"port", false};
  static constexpr int32_t lanes = 4;

  FabricPort(const Card& card, uint32_t tile, uint32_t number) : card(card), tile(tile), number(number) {}

  const Card& card;
  uint32_t tile;
  uint32_t number;       ///< from 1 on each card
  uint64_t outbound = 0; ///< bytes per second at which this card reaches the remote one
  FabricPort* remote = nullptr;
  uint64_t bytesSent = 0;
  bool enabled = true, beaconing = false;
};

/// A whole card, as management tools see it.
class SysmanDevice : public Object {
public:
  static constexpr Kind kind{"sysman-device", false};

  SysmanDevice(Driver& driver, Card& card);

  Device whole;                      ///< with all the card's tiles; it has no handle
  std::vector<MemoryModule*> memory; ///< by tile
  std::vector<FabricPort*> ports;
  std::vector<ErrorSet*> errorSets; ///< only where memory corrects errors
};

/// Sysman's one driver. It lists every card in the topology's order, whatever driver handles, the affinity mask and the
/// hierarchy make of them.
class SysmanDriver : public Object {
public:
  static constexpr Kind kind{"sysman-driver", false};

  Driver core;                        ///< stands behind each `whole`; it has no handle
  std::vector<SysmanDevice*> devices; ///< by card index
};

/// Makes all of Sysman's handles.
SysmanDriver& makeSysman(const topology::Topology& topology, std::span<Card> cards, HandleTable& handles);

} // namespace zesim::model
