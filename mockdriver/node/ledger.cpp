#include "mockdriver/node/ledger.h"

#include "mockdriver/base/assert.h"
#include "mockdriver/host/identity.h"
#include "mockdriver/node/book.h"

#include <fmt/core.h>

#include <numeric>

namespace zesim::node {
namespace {

using topology::CardIndex;

/// A process of the run may set a topology of its own, and is then on another machine.
std::string suffixFor(const topology::Topology& topology) {
  std::string text;
  for (const topology::Card& card : topology.cards)
    text += fmt::format("{} {} {} {}\n", card.name, card.model, card.properties.tiles, card.properties.memory);
  for (const topology::DeviceFault& fault : topology.faults.devices)
    text += fmt::format("{} {} {}\n", fault.card, static_cast<int>(fault.behaviour), fault.after);
  return fmt::format("-{:x}", std::hash<std::string>()(text));
}

} // namespace

Tenant thisTenant() {
  const host::Process process = host::thisProcess();
  return {process.rank, process.pid};
}

std::string Tenant::describe() const {
  return fmt::format("{}pid {}", rank ? fmt::format("rank {}, ", *rank) : "", pid);
}

Ledger::Ledger(const topology::Topology& topology, const std::string& path)
    : suffix_(path.empty() ? "" : suffixFor(topology)) {
  own_.reserve(topology.cards.size());
  for (const topology::Card& card : topology.cards) {
    ZESIM_ASSERT(card.properties.tiles <= maxTiles);
    own_.push_back({.tileCapacity = card.properties.memory});
  }
  for (const topology::DeviceFault& fault : topology.faults.devices)
    own_.at(fault.card).hasFault = true;
  open(path + suffix_);
}

Ledger::~Ledger() = default;

void Ledger::open(const std::string& path) {
  book_ = std::make_unique<Book>(own_.size(), path);
  cards_ = book_->cards();
  join();
}

void Ledger::join() {
  row_ = book_->takeRow();
  ++rowsTaken_;
  if (book_->file())
    book_->row(row_).name.write(thisTenant());
  book_->row(row_).id = self_ = Book::newId(row_);
}

void Ledger::forked(const std::string& path) {
  roams_ = true; // it works where its parent chose to, so it is no rank that chose badly
  home_.reset();
  if (!book_->file()) {
    book_->row(row_).id = self_ = Book::newId(row_);
    return;
  }
  book_->file()->forked();
  try {
    if (path + suffix_ == book_->file()->path())
      join();
    else
      open(path + suffix_);
  } catch (const std::runtime_error&) {
    open({});
    throw;
  }
}

bool Ledger::lives(ProcessId process) const {
  return process == self_ || book_->lives(process);
}

std::string Ledger::path() const {
  return book_->file() ? book_->file()->path() : "";
}

uint64_t Ledger::bytesInUse(CardIndex card, uint32_t tile) const {
  book_->sweep();
  return book_->sum(&Book::Usage::bytes, card, tile);
}

uint64_t Ledger::ownBytesInUse(CardIndex card) const {
  return std::accumulate(std::begin(own_[card].inUse), std::end(own_[card].inUse), uint64_t{0});
}

std::vector<Ledger::User> Ledger::otherUsers(Place place) const {
  std::vector<User> users;
  for (uint32_t row = 0; row < book_->rowCount(); ++row) {
    User user{book_->row(row).name.read()};
    bool hasContext = false;
    for (uint32_t tile = 0; tile < maxTiles; ++tile)
      if (const Book::Usage& usage = book_->usage(row, place.card, tile); place.has(tile)) {
        user.bytes += usage.bytes;
        hasContext |= usage.hasContext;
      }
    if (row != row_ && (user.bytes != 0 || hasContext) && book_->lives(book_->row(row).id))
      users.push_back(user);
  }
  return users;
}

void Ledger::noteContext(Place place) {
  for (uint32_t tile = 0; tile < maxTiles; ++tile)
    if (Book::Usage& usage = book_->usage(row_, place.card, tile); place.has(tile) && !usage.hasContext)
      usage.hasContext = cards_[place.card].tiles[tile].hadContext = true;
}

void Ledger::recall(uint64_t storage) {
  for (uint32_t row = 0; row < book_->rowCount(); ++row)
    for (Book::LoanEntry& loan : book_->row(row).loans)
      if (uint64_t expected = storage; loan.lender == self_)
        loan.storage.compare_exchange_strong(expected, 0);
}

void Ledger::reset(CardIndex card) {
  ++cards_[card].resets;
  cards_[card].lost = false;
}

} // namespace zesim::node
