#include "mockdriver/base/vector_clock.h"

#include <algorithm>

namespace zesim::base {
namespace {

/// Past this many runs of one stream the oldest gap counts as ordered. That can hide a race, but never invents one.
constexpr std::ptrdiff_t maxRunsPerStream = 64;

} // namespace

bool VectorClock::includes(StreamPosition position) const {
  const auto run = std::ranges::lower_bound(runs_, std::pair(position.stream, position.number), {},
                                            [](const Run& other) { return std::pair(other.stream, other.last); });
  return run != runs_.end() && run->stream == position.stream && run->first <= position.number;
}

void VectorClock::add(StreamPosition position) {
  add(Run{position.stream, position.number, position.number});
}

void VectorClock::add(Run run) {
  const auto first = std::ranges::lower_bound(runs_, std::pair(run.stream, run.first), {},
                                              [](const Run& other) { return std::pair(other.stream, other.last + 1); });
  auto end = first;
  for (; end != runs_.end() && end->stream == run.stream && end->first <= run.last + 1; ++end) {
    run.first = std::min(run.first, end->first);
    run.last = std::max(run.last, end->last);
  }
  if (end != first) {
    *first = run;
    runs_.erase(first + 1, end);
    return;
  }

  runs_.insert(first, run);
  const auto ofStream = std::ranges::equal_range(runs_, run.stream, {}, &Run::stream);
  if (std::ssize(ofStream) > maxRunsPerStream) {
    ofStream[1].first = ofStream[0].first;
    runs_.erase(ofStream.begin());
  }
}

void VectorClock::join(const VectorClock& other) {
  if (runs_.empty())
    runs_ = other.runs_;
  else
    for (const Run& run : other.runs_)
      add(run);
  timeNs = std::max(timeNs, other.timeNs);
  lastHostAct = std::max(lastHostAct, other.lastHostAct);
  lost |= other.lost;
}

void VectorClock::forget(const std::vector<uint64_t>& settled) {
  std::erase_if(runs_, [&](const Run& run) { return run.last <= settled[run.stream]; });
}

void VectorClock::settleInto(std::vector<uint64_t>& settled) {
  for (const Run& run : runs_)
    if (run.first <= settled[run.stream] + 1)
      settled[run.stream] = std::max(settled[run.stream], run.last);
  forget(settled);
}

} // namespace zesim::base
