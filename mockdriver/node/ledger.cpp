#include "mockdriver/node/ledger.h"

#include "mockdriver/base/assert.h"

#include <numeric>

namespace zesim::node {

Charge::Charge(Ledger& ledger, topology::CardIndex card, std::span<const uint32_t> tiles, uint64_t bytes)
    : ledger_(ledger), card_(card), bytes_(bytes) {
  ledger.cards_[card].bytesPromised += bytes;
  if (tiles.size() == 1) // spares the usual case a division
    byTile_[tiles[0]] = bytes;
  else
    for (size_t i = 0; i < tiles.size(); ++i)
      byTile_[tiles[i]] = bytes / tiles.size() + (i < bytes % tiles.size() ? 1 : 0);
}

bool Charge::back() {
  ZESIM_ASSERT(!backed_);
  Ledger::Entry& entry = ledger_.cards_[card_];
  for (size_t tile = 0; tile < maxTiles; ++tile)
    if (byTile_[tile] > entry.tileCapacity - entry.bytesInUse[tile])
      return false;
  for (size_t tile = 0; tile < maxTiles; ++tile)
    entry.bytesInUse[tile] += byTile_[tile];
  entry.bytesPromised -= bytes_;
  return backed_ = true;
}

Charge::~Charge() {
  Ledger::Entry& entry = ledger_.cards_[card_];
  if (!backed_)
    entry.bytesPromised -= bytes_;
  for (size_t tile = 0; backed_ && tile < maxTiles; ++tile) {
    ZESIM_ASSERT(entry.bytesInUse[tile] >= byTile_[tile]);
    entry.bytesInUse[tile] -= byTile_[tile];
  }
}

Ledger::Ledger(const topology::Topology& topology) {
  cards_.reserve(topology.cards.size());
  for (const topology::Card& card : topology.cards) {
    ZESIM_ASSERT(card.properties.tiles <= maxTiles);
    cards_.push_back({.tileCapacity = card.properties.memory});
  }
}

uint64_t Ledger::bytesInUse(topology::CardIndex card) const {
  return std::accumulate(std::begin(cards_[card].bytesInUse), std::end(cards_[card].bytesInUse), uint64_t{0});
}

} // namespace zesim::node
