#pragma once

#include "mockdriver/kernel/abi.h"

#include <deque>
#include <mutex>

namespace zesim::kernel {

/// One work-item's access, as far as it is remembered.
struct Touch {
  static constexpr unsigned clockShift = 18, lineShift = 6;
  static constexpr uint32_t lastClock = UINT32_MAX >> clockShift, lastLine = 4095;
  static constexpr uint64_t atomicBit = 32;
  static constexpr uint64_t sameValueBit = 16; ///< other work-items have written the same value
  static constexpr uint64_t allBytes = 15;     ///< a bit for each of the word's

  uint32_t item() const { return static_cast<uint32_t>(bits >> 32); } ///< within the launch, from 1; 0 for no access
  uint32_t clock() const { return static_cast<uint32_t>(bits) >> clockShift; }
  uint32_t line() const { return bits >> lineShift & lastLine; }
  bool isAtomic() const { return (bits & atomicBit) != 0; }

  uint64_t bits = 0;
};

enum Space : unsigned { LocalSpace, GlobalSpace, spaceCount };

/// The accesses of a work-group that a release has made visible.
struct Release {
  bool covers(Touch touch, uint32_t localId) const {
    return touch.clock() < allBefore || (touch.clock() < ownBefore && (releasers >> localId % 64 & 1) != 0);
  }

  uint64_t releasers = 0; ///< a bit for each local id, modulo 64
  uint32_t ownBefore = 0, allBefore = 0;
};

/// What each work-group of a launch has released to the others. Thread-safe.
class Releases {
public:
  void publish(uint64_t group, Release release);
  Release of(uint64_t group);

private:
  std::mutex mutex_;
  std::deque<Release> byGroup_;
};

/// Says which earlier accesses come before what a work-group's work-items do now.
///
/// The work-group has one clock, which ticks at barriers and releases. Exact order through atomics would take a vector
/// clock for each work-item. Instead, whatever has been released comes before all that follows any acquire in the
/// work-group, which can only hide a race.
class ItemOrder {
public:
  void start(Releases& releases, uint64_t group, uint32_t items, size_t batches);
  /// The batch, whose lane 0 has that local id, makes the calls that follow.
  void enter(const Batch& batch, uint32_t localId) {
    batch_ = &batch;
    batchStart_ = localId;
  }

  /// For Service::Order, which these lanes call.
  void order(Ordering ordering, uint64_t semantics, uint64_t scope, uint32_t mask);
  /// Every batch has come to the barrier.
  void openBarrier();
  /// Fences take effect through these.
  void readAtomically();
  void writeAtomically();

  /// Of an access that a lane makes now, with no bytes yet.
  Touch touch(unsigned lane, uint32_t line, bool atomic) {
    hasTouched_ = true;
    return {uint64_t{firstItem_ + batchStart_ + lane} << 32 | clock_ << Touch::clockShift |
            (line <= Touch::lastLine ? line : 0) << Touch::lineShift | (atomic ? Touch::atomicBit : 0)};
  }
  bool precedes(Touch earlier, Touch now, Space space) const;

  /// Whether this work-group may have learned from an atomic that the other access's work-group is done with a counter.
  bool mayHoldLastTicket(Touch earlier) const { return hasReadAtomically_ && earlier.item() - firstItem_ >= items_; }

  // Enough for the usual answers, which callers work out for many accesses at once.
  uint32_t firstItem() const { return firstItem_; }
  uint32_t items() const { return items_; }
  uint32_t barrierClock(Space space) const { return barrier_[space]; }

private:
  enum Reach : unsigned { ToGroup, ToDevice, reachCount };
  using Clocks = std::array<uint32_t, spaceCount>; ///< accesses before these are ordered

  uint32_t tick();
  void release(Reach reach, uint32_t mask, bool forAll);

  Releases* releases_ = nullptr;
  uint64_t group_ = 0;
  uint32_t firstItem_ = 0, items_ = 0;
  const Batch* batch_ = nullptr;
  uint32_t batchStart_ = 0;

  uint32_t clock_ = 0;
  bool hasTouched_ = false; ///< since the last tick
  Clocks barrier_{};
  std::vector<Clocks> subGroupBarrier_; ///< by batch
  uint32_t lastMeeting_ = 0;            ///< the clock at the latest barrier of any kind
  uint64_t fences_ = 0;                 ///< SPIR-V's memory semantics, for the next barrier

  Release fenced_;                   ///< what the next atomic write releases
  std::optional<Reach> fencedReach_; ///< empty if that is nothing new
  Release released_;
  std::optional<Reach> acquiring_; ///< with the atomic that is about to be made
  std::array<bool, reachCount> acquired_{};
  bool hasReadAtomically_ = false;
  bool barrierReleases_ = false, barrierIsOfGrid_ = false;
};

} // namespace zesim::kernel
