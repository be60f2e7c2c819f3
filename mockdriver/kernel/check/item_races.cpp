#include "mockdriver/kernel/check/item_races.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace zesim::kernel {
namespace {

constexpr uint64_t wordBytes = CellTable::wordBytes, pageBytes = CellTable::pageBytes;

Touch load(uint64_t& cell) {
  return {std::atomic_ref(cell).load(std::memory_order_acquire)};
}

void store(uint64_t& cell, Touch touch) {
  std::atomic_ref(cell).store(touch.bits, std::memory_order_release);
}

/// A work-item's accesses to the bytes of one word add up.
Touch merged(Touch earlier, Touch now) {
  const bool together =
      earlier.item() == now.item() && earlier.clock() == now.clock() && earlier.isAtomic() == now.isAtomic();
  return {now.bits | (together ? earlier.bits & Touch::allBytes : 0)};
}

/// Of a pair of cells, the first keeps its access until one follows it.
CellTable::Role roleOf(Touch touch, bool writes, bool followsFirst) {
  if (!writes)
    return followsFirst ? CellTable::Reader : CellTable::OtherReader;
  if (!touch.isAtomic())
    return CellTable::Writer;
  return followsFirst ? CellTable::Updater : CellTable::OtherUpdater;
}

} // namespace

/// The cells of the words from some address to the end of its page.
struct ItemRaces::Words {
  /// Null if they are all zeros.
  uint64_t* find(CellTable::Role role) const {
    CellTable::Cells* cells = page[role].load(std::memory_order_acquire);
    return cells != nullptr ? &(*cells)[address % pageBytes / wordBytes] : nullptr;
  }
  uint64_t* need(CellTable::Role role) const { return &table.need(page, role)[address % pageBytes / wordBytes]; }

  CellTable& table;
  CellTable::Page& page;
  uint64_t address;
  Space space;
  unsigned lane;
  bool writes;
};

void ItemRaces::join(CellTable& global) {
  global_ = &global;
  chunks_.fill({});
}

CellTable::Page& ItemRaces::pageAt(CellTable& table, uint64_t address) {
  const uint64_t number = address / CellTable::chunkBytes;
  KnownChunk& known = chunks_[(number + objectOf(address)) % chunks_.size()];
  if (known.number != number || known.chunk == nullptr) [[unlikely]]
    known = {number, &table.chunkAt(address)};
  return (*known.chunk)[address % CellTable::chunkBytes / pageBytes];
}

std::optional<ItemRaces::Race> ItemRaces::access(const Stretch& stretch, uint32_t line, std::byte* to,
                                                 const std::byte* from) {
  const Touch first = order.touch(stretch.lane, line, isAtomic(stretch.access));
  if (writes(stretch.access) && !isGlobal(stretch.address)) {
    recordPutOff();
    localWritesBefore_ = first.clock() + 1;
  }
  record(stretch, first, to, from);
  return found_ ? std::exchange(found_, std::nullopt) : std::nullopt;
}

void ItemRaces::recordPutOff() {
  if (!putOff_.empty() && putOff_.back().first.clock() >= order.barrierClock(LocalSpace))
    for (const Read& read : putOff_)
      record({read.address, read.size, read.laneBytes, 0, Access::Read}, read.first, nullptr, nullptr);
  putOff_.clear();
}

void ItemRaces::record(const Stretch& stretch, Touch first, std::byte* to, const std::byte* from) {
  const Space space = isGlobal(stretch.address) ? GlobalSpace : LocalSpace;
  CellTable& table = space == GlobalSpace ? *global_ : local_;
  const auto wordsAt = [&](uint64_t done, unsigned lane) {
    const uint64_t address = stretch.address + done;
    return Words{table, pageAt(table, address), address, space, lane, writes(stretch.access)};
  };
  if ((stretch.laneBytes == 4 || stretch.laneBytes == 8) && stretch.address % wordBytes == 0 &&
      stretch.address % pageBytes + stretch.size <= pageBytes &&
      accessAtOnce(wordsAt(0, stretch.lane), first, stretch.size / wordBytes, stretch.laneBytes == 8 ? 1 : 0, to, from))
    return;

  unsigned lane = stretch.lane;
  for (uint64_t done = 0, laneEnd = stretch.laneBytes; done < stretch.size;) {
    const uint64_t bytes = std::min(wordBytes - (stretch.address + done) % wordBytes, laneEnd - done);
    accessWord(wordsAt(done, lane), {first.bits + (uint64_t{lane - stretch.lane} << 32)}, bytes,
               to != nullptr ? to + done : nullptr, to != nullptr ? from + done : nullptr);
    if ((done += bytes) == laneEnd) {
      ++lane;
      laneEnd += stretch.laneBytes;
    }
  }
}

/// For whole words, where nothing but a barrier is needed to order them. Otherwise it does nothing and returns false.
/// The loops have no branches, so that they become vector code.
bool ItemRaces::accessAtOnce(const Words& words, Touch first, uint64_t count, unsigned wordsPerLaneLog2, std::byte* to,
                             const std::byte* from) {
  const uint32_t own = first.item(), groupStart = order.firstItem(), items = order.items();
  const uint32_t barrier = order.barrierClock(words.space), isLocal = words.space == LocalSpace ? 1 : 0;
  const auto follows = [&](CellTable::Role role) {
    const uint64_t* cells = words.find(role);
    if (cells == nullptr ||
        (isLocal != 0 && role == CellTable::Writer && !words.writes && localWritesBefore_ <= barrier))
      return true;
    uint32_t unordered = 0;
    for (uint32_t word = 0; word < static_cast<uint32_t>(count); ++word) {
      const Touch earlier{cells[word]};
      const auto isOwn = uint32_t{earlier.item() == own + (word >> wordsPerLaneLog2)};
      const auto inGroup = uint32_t{earlier.item() - groupStart < items};
      const auto isRecent = uint32_t{earlier.clock() >= barrier};
      unordered |= (inGroup & isRecent & ~isOwn) | (uint32_t{earlier.item() != 0} & ~inGroup & ~isLocal);
    }
    return unordered == 0;
  };
  const bool followsReader = follows(CellTable::Reader), followsUpdater = follows(CellTable::Updater);
  if (!follows(CellTable::Writer) || (words.writes && !(followsReader && follows(CellTable::OtherReader))) ||
      (!first.isAtomic() && !(followsUpdater && follows(CellTable::OtherUpdater))))
    return false;

  if (to != nullptr)
    std::memcpy(to, from, count * wordBytes);
  std::atomic_thread_fence(std::memory_order_release);
  uint64_t* cells = words.need(roleOf(first, words.writes, words.writes ? followsUpdater : followsReader));
  for (uint32_t word = 0; word < static_cast<uint32_t>(count); ++word)
    cells[word] = (first.bits | Touch::allBytes) + (uint64_t{word >> wordsPerLaneLog2} << 32);
  return true;
}

void ItemRaces::accessWord(const Words& words, Touch now, uint64_t bytes, std::byte* to, const std::byte* from) {
  now.bits |= lowBits(static_cast<unsigned>(bytes)) << words.address % wordBytes;
  const auto in = [&](CellTable::Role role) {
    uint64_t* cell = words.find(role);
    return cell != nullptr ? load(*cell) : Touch();
  };
  const auto conflictsWith = [&](Touch earlier) {
    return (earlier.bits & now.bits & Touch::allBytes) != 0 && !(earlier.isAtomic() && now.isAtomic()) &&
           !order.precedes(earlier, now, words.space);
  };
  const auto note = [&](Touch earlier, Access plain, Access atomic) {
    if (!found_)
      found_ = {words.address, words.lane, earlier.item() - 1, earlier.isAtomic() ? atomic : plain, earlier.line()};
  };

  const Touch writer = in(CellTable::Writer);
  const bool hasSeveralWriters = (writer.bits & Touch::sameValueBit) != 0;
  if ((words.writes || !hasSeveralWriters) && conflictsWith(writer)) {
    if (to != nullptr && std::memcmp(to, from, bytes) == 0)
      now.bits |= Touch::sameValueBit;
    else
      note(writer, Access::Write, Access::AtomicWrite);
  }
  // The last to take a ticket often resets the counter, which its own atomic has put in order.
  const std::array updaters{in(CellTable::Updater), in(CellTable::OtherUpdater)};
  const bool resetsCounter = words.writes && (updaters[0].item() == now.item() || updaters[1].item() == now.item());
  for (const Touch updater : updaters)
    if (!resetsCounter && !(words.writes && order.mayHoldLastTicket(updater)) && conflictsWith(updater))
      note(updater, Access::Write, Access::AtomicWrite);
  // A write that changes nothing does not matter to a reader either.
  const std::array readers{in(CellTable::Reader), in(CellTable::OtherReader)};
  for (const Touch reader : readers)
    if (words.writes && (now.bits & Touch::sameValueBit) == 0 && conflictsWith(reader))
      note(reader, Access::Read, Access::AtomicRead);

  if (to != nullptr)
    std::memcpy(to, from, bytes);
  const CellTable::Role role =
      roleOf(now, words.writes, order.precedes(words.writes ? updaters[0] : readers[0], now, words.space));
  store(*words.need(role), merged(in(role), now));
}

} // namespace zesim::kernel
