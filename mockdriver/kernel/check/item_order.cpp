#include "mockdriver/kernel/check/item_order.h"

#include <spirv/unified1/spirv.hpp>

#include <bit>
#include <utility>

namespace zesim::kernel {
namespace {

constexpr uint64_t both =
    uint64_t{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsSequentiallyConsistentMask;
constexpr uint64_t acquires = spv::MemorySemanticsAcquireMask | both, releases = spv::MemorySemanticsReleaseMask | both;
constexpr std::array<uint64_t, spaceCount> fenceOf{spv::MemorySemanticsWorkgroupMemoryMask,
                                                   uint64_t{spv::MemorySemanticsCrossWorkgroupMemoryMask} |
                                                       spv::MemorySemanticsImageMemoryMask};

} // namespace

void Releases::publish(uint64_t group, Release release) {
  const std::lock_guard lock(mutex_);
  if (group >= byGroup_.size())
    byGroup_.resize(group + 1);
  byGroup_[group] = release;
}

Release Releases::of(uint64_t group) {
  const std::lock_guard lock(mutex_);
  return group < byGroup_.size() ? byGroup_[group] : Release();
}

void ItemOrder::start(Releases& releases, uint64_t group, uint32_t items, size_t batches) {
  std::vector<Clocks> clocks = std::move(subGroupBarrier_);
  clocks.assign(batches, {});
  *this = {};
  subGroupBarrier_ = std::move(clocks);
  releases_ = &releases;
  group_ = group;
  items_ = items;
  firstItem_ = static_cast<uint32_t>(group * items + 1);
}

/// Returns a clock that is later than every access so far. Once the clock has run out, that is true of all to come too.
uint32_t ItemOrder::tick() {
  if (clock_ == Touch::lastClock)
    return clock_ + 1;
  return clock_ += std::exchange(hasTouched_, false) ? 1 : 0;
}

void ItemOrder::release(Reach reach, uint32_t mask, bool forAll) {
  fenced_.releasers |= std::rotl(uint64_t{mask}, static_cast<int>(batchStart_ % 64));
  fenced_.ownBefore = tick();
  fenced_.allBefore = forAll ? fenced_.ownBefore : lastMeeting_;
  fencedReach_ = std::max(reach, fencedReach_.value_or(ToGroup));
}

void ItemOrder::order(Ordering ordering, uint64_t semantics, uint64_t scope, uint32_t mask) {
  const Reach reach = scope <= spv::ScopeDevice ? ToDevice : ToGroup;
  if (ordering == Ordering::Barrier || ordering == Ordering::GridBarrier) {
    fences_ |= semantics;
    barrierReleases_ |= reach == ToDevice && (semantics & fenceOf[GlobalSpace]) != 0;
    barrierIsOfGrid_ |= ordering == Ordering::GridBarrier;
    return;
  }
  // A part of a sub-group has no barrier but such a fence.
  if (ordering == Ordering::SubGroupBarrier || (ordering == Ordering::Fence && scope == spv::ScopeSubgroup)) {
    // Loops of shuffles would use up the clock. Half of it is kept for the barriers of the whole work-group.
    lastMeeting_ = clock_ < Touch::lastClock / 2 ? tick() : clock_ + 1;
    for (const Space space : {LocalSpace, GlobalSpace})
      if (((semantics | fences_) & fenceOf[space]) != 0)
        subGroupBarrier_[batch_->index][space] = lastMeeting_;
    if (reach == ToGroup)
      return;
  }
  if (ordering != Ordering::Atomic && (semantics & (acquires | releases)) == 0)
    semantics |= both;
  if ((semantics & releases) != 0) {
    fences_ |= semantics;
    release(reach, mask, false);
  }
  if ((semantics & acquires) != 0 && ordering == Ordering::Atomic)
    acquiring_ = reach;
  else if ((semantics & acquires) != 0 && hasReadAtomically_)
    acquired_[ToGroup] = acquired_[reach] = true;
}

void ItemOrder::openBarrier() {
  lastMeeting_ = tick();
  for (const Space space : {LocalSpace, GlobalSpace})
    if ((fences_ & fenceOf[space]) != 0)
      barrier_[space] = lastMeeting_;
  fences_ = 0;
  if (std::exchange(barrierIsOfGrid_, false)) {
    release(ToDevice, 0, true);
    writeAtomically();
    hasReadAtomically_ = true;
  }
  if (std::exchange(barrierReleases_, false)) {
    release(ToDevice, 0, true);
    acquired_[ToDevice] |= hasReadAtomically_;
  }
}

void ItemOrder::readAtomically() {
  hasReadAtomically_ = true;
  if (const std::optional<Reach> reach = std::exchange(acquiring_, std::nullopt))
    acquired_[ToGroup] = acquired_[*reach] = true;
}

void ItemOrder::writeAtomically() {
  if (const std::optional<Reach> reach = std::exchange(fencedReach_, std::nullopt)) {
    released_ = fenced_;
    if (reach == ToDevice)
      releases_->publish(group_, released_);
  }
}

bool ItemOrder::precedes(Touch earlier, Touch now, Space space) const {
  if (earlier.item() == 0 || earlier.item() == now.item())
    return true;
  const uint32_t localId = earlier.item() - firstItem_;
  // An atomic comes after its own release, so that does not cover it.
  if (localId >= items_)
    return space == LocalSpace ||
           (acquired_[ToDevice] &&
            (earlier.isAtomic() ||
             releases_->of((earlier.item() - 1) / items_).covers(earlier, (earlier.item() - 1) % items_)));
  const bool inBatch = localId - batchStart_ < static_cast<uint32_t>(std::popcount(batch_->mask));
  return earlier.clock() < barrier_[space] || earlier.clock() == Touch::lastClock ||
         (inBatch && earlier.clock() < subGroupBarrier_[batch_->index][space]) ||
         (acquired_[ToGroup] && (earlier.isAtomic() || released_.covers(earlier, localId)));
}

} // namespace zesim::kernel
