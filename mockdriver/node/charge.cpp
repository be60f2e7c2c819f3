// How bytes are taken from the ledger and given back.

#include "mockdriver/base/assert.h"
#include "mockdriver/node/book.h"

#include <algorithm>
#include <bit>

namespace zesim::node {

uint64_t Place::shareOf(uint64_t bytes, uint32_t tile) const {
  if (!has(tile))
    return 0;
  if (mask == 1U << tile) // spares the usual case a division
    return bytes;
  const auto count = static_cast<uint64_t>(std::popcount(mask));
  const auto earlier = static_cast<uint64_t>(std::popcount(mask % (1U << tile)));
  return bytes / count + (earlier < bytes % count ? 1 : 0);
}

// A process first writes what it takes and then reads what the others have, so of two that take at once, one sees both.
bool Ledger::takeOnTile(topology::CardIndex card, uint32_t tile, uint64_t bytes) {
  Book::Usage& own = book_->usage(row_, card, tile);
  std::atomic<bool>& tight = cards_[card].tiles[tile].tight;
  const uint64_t capacity = own_[card].tileCapacity, before = own.bytes;
  if (bytes > capacity - before)
    return false;
  // While there is room for all the peaks, a process below its own need not look at the others.
  if (before + bytes <= own.peak && !tight) {
    own.bytes = before + bytes;
    if (!tight)
      return true;
    own.bytes = before;
  }
  // Looking first keeps a request that cannot fit from making another's fail.
  while (book_->sum(&Book::Usage::bytes, card, tile) <= capacity - bytes) {
    own.peak = std::max(own.peak.load(), before + bytes);
    own.bytes = before + bytes;
    if (!tight && book_->sum(&Book::Usage::peak, card, tile) > capacity)
      tight = true;
    if (book_->sum(&Book::Usage::bytes, card, tile) <= capacity)
      return true;
    own.bytes = before;
  }
  return false;
}

bool Ledger::take(Place place, uint64_t bytes) {
  for (uint32_t tile = 0; place.mask >> tile != 0; ++tile)
    if (place.has(tile) && !takeOnTile(place.card, tile, place.shareOf(bytes, tile))) {
      while (tile-- > 0)
        book_->usage(row_, place.card, tile).bytes -= place.shareOf(bytes, tile);
      return false;
    }
  return true;
}

void Ledger::giveBack(Place place, uint64_t bytes) {
  for (uint32_t tile = 0; place.mask >> tile != 0; ++tile) {
    std::atomic<uint64_t>& own = book_->usage(row_, place.card, tile).bytes;
    own.store(own - place.shareOf(bytes, tile), std::memory_order_release);
  }
}

Charge::Charge(Ledger& ledger, Place place, uint64_t bytes) : place(place), bytes(bytes), ledger_(ledger) {
  ledger.own_[place.card].promised += bytes;
}

bool Charge::back() {
  ZESIM_ASSERT(!isBacked());
  if (!ledger_.take(place, bytes)) {
    ledger_.book_->sweep();
    if (!ledger_.take(place, bytes))
      return false;
  }
  Ledger::OwnCard& own = ledger_.own_[place.card];
  own.promised -= bytes;
  for (uint32_t tile = 0; place.mask >> tile != 0; ++tile)
    own.inUse[tile] += place.shareOf(bytes, tile);
  backedIn_ = ledger_.rowsTaken_;
  return true;
}

bool Charge::fitsAlone() const {
  const Ledger::OwnCard& own = ledger_.own_[place.card];
  for (uint32_t tile = 0; tile < maxTiles; ++tile)
    if (place.has(tile) && own.inUse[tile] + place.shareOf(bytes, tile) > own.tileCapacity)
      return false;
  return true;
}

Charge::~Charge() {
  Ledger::OwnCard& own = ledger_.own_[place.card];
  if (!isBacked()) {
    own.promised -= bytes;
    return;
  }
  for (uint32_t tile = 0; place.mask >> tile != 0; ++tile)
    own.inUse[tile] -= place.shareOf(bytes, tile);
  if (backedIn_ == ledger_.rowsTaken_)
    ledger_.giveBack(place, bytes);
}

Loan::Loan(Ledger& ledger, ProcessId lender, uint64_t storage, Place place, uint64_t bytes)
    : ledger_(ledger), takenIn_(ledger.rowsTaken_) {
  for (Book::LoanEntry& entry : ledger.book_->row(ledger.row_).loans)
    if (entry.lender == 0) {
      entry.storage = storage;
      entry.bytes = bytes;
      entry.place = place;
      entry.lender = lender;
      lender_ = &entry.lender;
      return;
    }
}

Loan::~Loan() {
  if (lender_ && takenIn_ == ledger_.rowsTaken_)
    *lender_ = 0;
}

} // namespace zesim::node
