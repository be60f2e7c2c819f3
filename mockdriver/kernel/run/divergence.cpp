// Barriers and collectives that only some work-items reach. The launch goes on without those that are missing.

#include "mockdriver/kernel/run/group.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace zesim::kernel {
namespace {

std::string describe(const Site& site) {
  const auto meeting = static_cast<Meeting>(site.operation);
  return fmt::format("a {} that not all work-items of its {} reach",
                     meeting == Meeting::Barrier || meeting == Meeting::SubGroupBarrier ? "barrier" : "collective",
                     meeting >= Meeting::SubGroupBarrier ? "sub-group" : "work-group");
}

} // namespace

void Group::noteDivergence(const Lanes& lanes) {
  if (std::exchange(hasDiverged_, true))
    return;
  const uint64_t missing = localIdOf(*batch_) + static_cast<unsigned>(std::countr_zero(batch_->mask & ~lanes.mask));
  note({.kind = Fault::Kind::Divergence,
        .detail = describe(code_->sites[site_]),
        .other = workItem(number_, missing, 0)},
       static_cast<unsigned>(std::countr_zero(lanes.mask)));
}

/// No batch is still on its way, so each waits at a barrier or has returned, and they are not all in one state.
void Group::noteMissedBarrier() {
  const uint32_t state = batches_[0].state;
  const auto other = std::ranges::find_if(batches_, [&](const Batch& batch) { return batch.state != state; });
  if (std::exchange(hasDiverged_, true))
    return;
  const Batch& missing = (state & AtBarrier) != 0 ? *other : batches_[0];
  batch_ = (state & AtBarrier) != 0 ? batches_.data() : &*other;
  site_ = batch_->barrier;
  const uint32_t elsewhere = (missing.state & AtBarrier) != 0 ? code_->sites[missing.barrier].sourceLine : 0;
  note({.kind = Fault::Kind::Divergence,
        .detail = describe(code_->sites[site_]),
        .other = workItem(number_, localIdOf(missing), elsewhere)},
       0);
}

} // namespace zesim::kernel
