#pragma once

#include "mockdriver/kernel/check/cell_table.h"
#include "mockdriver/kernel/check/item_order.h"

namespace zesim::kernel {

/// Bytes that one lane accesses, or that consecutive lanes access one after another.
struct Stretch {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t laneBytes = 0;
  unsigned lane = 0; ///< the first
  Access access{};
};

/// Finds two work-items of a launch that touch the same bytes, one writing, with nothing to order them.
///
/// Each word remembers its latest writer, two readers and two atomic updaters. Threads share the cells of global memory
/// with no lock, so of two accesses at the same instant, neither may see the other.
class ItemRaces {
public:
  struct Race {
    uint64_t address;
    unsigned lane;
    uint64_t otherItem; ///< within the launch, from 0
    Access otherAccess;
    uint32_t otherLine;
  };

  /// For the launch whose cells of global memory these are.
  void join(CellTable& global);
  void leave() { local_.clear(); }

  /// For each work-group, after ItemOrder::start.
  void start() {
    putOff_.clear();
    localWritesBefore_ = 0;
  }

  /// A read of local memory is innocent if a barrier has followed all writes. It needs no cells either, unless a write
  /// comes before the next barrier. Returns whether the access is such a read, and so has been dealt with.
  [[gnu::always_inline]] bool putOff(const Stretch& stretch, uint32_t line) {
    const uint32_t barrier = order.barrierClock(LocalSpace);
    if (stretch.access != Access::Read || isGlobal(stretch.address) || localWritesBefore_ > barrier)
      return false;
    if (!putOff_.empty() && (putOff_.front().first.clock() < barrier || putOff_.size() == mostPutOff)) [[unlikely]]
      recordPutOff();
    Read& read = putOff_.emplace_back();
    read = {stretch.address, order.touch(stretch.lane, line, false), static_cast<uint32_t>(stretch.size),
            static_cast<uint32_t>(stretch.laneBytes)};
    return true;
  }

  /// For a plain write, it also copies the bytes from `from` to `to`: to write the value that is there already is
  /// innocent, so other threads must not learn of the write before they can see the value.
  std::optional<Race> access(const Stretch& stretch, uint32_t line, std::byte* to, const std::byte* from);

  ItemOrder order;

private:
  static constexpr size_t mostPutOff = 8192;
  struct Words;
  struct Read {
    uint64_t address;
    Touch first;
    uint32_t size, laneBytes;
  };

  void recordPutOff();
  /// `first` is that of the stretch's first lane.
  void record(const Stretch& stretch, Touch first, std::byte* to, const std::byte* from);
  CellTable::Page& pageAt(CellTable& table, uint64_t address);
  bool accessAtOnce(const Words& words, Touch first, uint64_t count, unsigned wordsPerLaneLog2, std::byte* to,
                    const std::byte* from);
  void accessWord(const Words& words, Touch now, uint64_t bytes, std::byte* to, const std::byte* from);

  CellTable* global_ = nullptr;
  CellTable local_; ///< what an earlier work-group left there is ignored
  struct KnownChunk {
    uint64_t number = 0;
    CellTable::Chunk* chunk = nullptr;
  };
  std::array<KnownChunk, 256> chunks_;
  std::vector<Read> putOff_;
  uint32_t localWritesBefore_ = 0; ///< a clock
  std::optional<Race> found_;
};

} // namespace zesim::kernel
