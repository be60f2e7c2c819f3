#include "mockdriver/node/book.h"

#include "mockdriver/base/range.h"
#include "mockdriver/host/system.h"

#include <fmt/core.h>

#include <set>
#include <stdexcept>

namespace zesim::node {
namespace {

static_assert(std::atomic<Place>::is_always_lock_free, "a lock would be private to each process");

/// Of two processes that sweep at once, the one that saw fewer loans looked later.
void lower(std::atomic<uint64_t>& value, uint64_t to) {
  for (uint64_t seen = value; to < seen && !value.compare_exchange_weak(seen, to);) {
  }
}

} // namespace

Tenant Book::Name::read() const {
  const uint64_t rank = rankFromOne;
  return {rank == 0 ? std::nullopt : std::optional(rank - 1), pid};
}

void Book::Name::write(const Tenant& tenant) {
  rankFromOne = tenant.rank ? *tenant.rank + 1 : 0;
  pid = tenant.pid;
}

Book::Book(size_t cardCount, const std::string& path)
    : cardCount_(cardCount),
      firstRow_(base::roundUp(sizeof(Head) + cardCount * sizeof(Ledger::CardState), sizeof(Line))),
      rowSize_(sizeof(Row) + cardCount * maxTiles * sizeof(Usage)),
      file_(path.empty() ? nullptr : std::make_unique<host::RunFile>(path, firstRow_, offsetOf(maxRows))),
      privateBytes_(file_ ? 0 : offsetOf(1) / sizeof(Line)),
      data_(file_ ? file_->data() : reinterpret_cast<std::byte*>(privateBytes_.data())) {}

uint64_t Book::sum(std::atomic<uint64_t> Usage::* field, topology::CardIndex card, uint32_t tile) const {
  uint64_t total = 0;
  for (uint32_t number = 0, count = rowCount(); number < count; ++number)
    total += usage(number, card, tile).*field;
  return total;
}

uint32_t Book::takeRow() {
  if (!file_) {
    head().rowCount = 1;
    return 0;
  }
  sweep();
  const host::RunFile::Visit visit(*file_);
  const auto isVacant = [&](uint32_t number) { return number >= rowCount() || row(number).id == 0; };
  for (uint32_t number = 0; number < maxRows; ++number) {
    if (!isVacant(number) || !visit.take(number))
      continue;
    if (!isVacant(number)) { // a process came and died meanwhile
      visit.leave(number);
      continue;
    }
    visit.grow(offsetOf(number + 1));
    file_->stay(visit);
    for (uint32_t count = rowCount(); count <= number && !head().rowCount.compare_exchange_weak(count, number + 1);) {
    }
    return number;
  }
  throw std::runtime_error(fmt::format("more than {} processes use the machine at once", maxRows));
}

ProcessId Book::newId(uint32_t number) {
  return (host::randomNumber() | 1) * maxRows + number;
}

bool Book::lives(ProcessId process) const {
  const auto number = static_cast<uint32_t>(process % maxRows);
  return process != 0 && number < rowCount() && row(number).id == process &&
         (!file_ || host::RunFile::Visit(*file_).isTaken(number));
}

void Book::sweep() const {
  if (!file_ || rowCount() == 0)
    return;
  const host::RunFile::Visit visit(*file_);
  std::vector<uint32_t> live, dead;
  for (uint32_t number = 0, count = rowCount(); number < count; ++number)
    if (row(number).id != 0)
      (visit.holdFree(number) ? dead : live).push_back(number);
  for (const uint32_t number : dead) {
    windUp(number, live);
    visit.leave(number);
  }
}

void Book::windUp(uint32_t number, std::span<const uint32_t> live) const {
  Row& dead = row(number);
  const ProcessId id = dead.id;
  std::vector<uint64_t> kept(cardCount_ * maxTiles);
  std::set<uint64_t> lent;
  for (const uint32_t borrower : live)
    for (const LoanEntry& loan : row(borrower).loans) {
      const uint64_t storage = id != 0 && loan.lender == id ? loan.storage.load() : 0;
      const Place place = loan.place;
      if (storage != 0 && place.card < cardCount_ && lent.insert(storage).second)
        for (uint32_t tile = 0; tile < maxTiles; ++tile)
          kept[place.card * maxTiles + tile] += place.shareOf(loan.bytes, tile);
    }

  for (topology::CardIndex card = 0; card < cardCount_; ++card)
    for (uint32_t tile = 0; tile < maxTiles; ++tile) {
      Usage& held = usage(number, card, tile);
      lower(held.bytes, kept[card * maxTiles + tile]);
      lower(held.peak, kept[card * maxTiles + tile]);
      held.hasContext = false;
    }
  for (LoanEntry& loan : dead.loans)
    loan.lender = 0;
  dead.home = Place();
  if (lent.empty())
    dead.id = 0;
}

} // namespace zesim::node
