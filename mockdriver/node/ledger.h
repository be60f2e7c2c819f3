#pragma once

#include "mockdriver/topology/topology.h"

#include <array>
#include <span>

namespace zesim::node {

inline constexpr size_t maxTiles = 4;

class Ledger;

/// Bytes of a card's memory, which go back to the ledger when this ends. They start as a promise, which takes no room.
class Charge {
public:
  /// The bytes are spread evenly over the tiles.
  Charge(Ledger& ledger, topology::CardIndex card, std::span<const uint32_t> tiles, uint64_t bytes);
  ~Charge();
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

  bool isBacked() const { return backed_; }
  /// Turns the promise into bytes in use. False, with no change, if they do not fit.
  [[nodiscard]] bool back();

private:
  Ledger& ledger_;
  topology::CardIndex card_;
  bool backed_ = false;
  uint64_t bytes_;
  std::array<uint64_t, maxTiles> byTile_{};
};

/// What is true of the cards whichever process uses them. It is plain data by card index, with no pointer into a
/// process. Needs the machine's lock, and must outlive its charges.
class Ledger {
public:
  explicit Ledger(const topology::Topology& topology);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  uint64_t bytesInUse(topology::CardIndex card, uint32_t tile) const { return cards_[card].bytesInUse[tile]; }
  uint64_t bytesInUse(topology::CardIndex card) const;
  uint64_t bytesPromised(topology::CardIndex card) const { return cards_[card].bytesPromised; }

  /// Copies, fills and launches that the card has started.
  uint64_t workDone(topology::CardIndex card) const { return cards_[card].workDone; }
  void countWork(topology::CardIndex card) { ++cards_[card].workDone; }

  bool isLost(topology::CardIndex card) const { return cards_[card].lost; }
  void markLost(topology::CardIndex card) { cards_[card].lost = true; }

private:
  friend class Charge;

  struct Entry {
    uint64_t tileCapacity = 0;
    uint64_t bytesInUse[maxTiles]{};
    uint64_t bytesPromised = 0;
    uint64_t workDone = 0;
    bool lost = false;
  };

  std::vector<Entry> cards_;
};

} // namespace zesim::node
