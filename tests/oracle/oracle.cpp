// The verdicts after a step.

#include "tests/oracle/oracle.h"

namespace zesim::oracle {

using Due = Mistake::Due;

Oracle::Oracle() {
  for (size_t buffer = 0; buffer < buffers.size(); ++buffer)
    if (buffers[buffer].aliasOf)
      buffers_[buffer].life = BufferState::Life::Unopened;
  for (size_t list = 0; list < lists.size(); ++list)
    lists_[list].ring = lists[list].card * engineCount + lists[list].engine;
  const size_t start = addHostAction({});
  for (size_t event = 0; event < eventCount; ++event) {
    events_[event].signal = history_.newSignal();
    if (isCounterBased(event)) // it starts complete
      history_.setSignaller(events_[event].signal, start);
  }
}

std::optional<Oracle> Oracle::after(const Step& step) const {
  if (isOver_)
    return std::nullopt;
  Oracle next = *this;
  next.expectation_ = {};
  try {
    std::visit([&](const auto& call) { next.take(call); }, step);
  } catch (const Unjudgeable&) {
    return std::nullopt;
  }
  for (const auto& [mistake, shownBy] : next.made_) {
    const bool isShown = shownBy.none() || (shownBy & next.seen_).any();
    next.expectation_.mistakes.push_back({mistake.rules, isShown ? mistake.due : Due::No});
  }
  next.judgeRaces();
  return next;
}

void Oracle::require(bool isJudgeable) {
  if (!isJudgeable)
    throw Unjudgeable{};
}

void Oracle::reach(std::string_view situation, bool isReached) {
  if (isReached)
    situations_.insert(situation);
}

/// Under which schedules one of the actions surely has not run yet.
Due Oracle::pendingIs(const Actions& actions) const {
  if ((actions & history_.blocked()).any())
    return Due::Always;
  return includes(perhapsRun_, actions) ? Due::No : Due::UnderLate;
}

/// The step fails, with a finding.
void Oracle::fail(std::string_view rule) {
  made_.push_back({{{rule}, Due::Always}});
  expectation_.result = Expectation::Result::Failure;
  isOver_ = true;
}

void Oracle::judgeRaces() {
  // What precedes an action can still grow while it is blocked, so only the others are known to race.
  const Actions free = ~history_.blocked();
  for (size_t second = 0; second < history_.size(); ++second) {
    for (const size_t first : membersOf(history_.conflictsOf(second) & free)) {
      if (first > second || !free[second])
        break;
      if (history_.areOrdered(first, second)) {
        reach("a conflict that a later signal orders", history_.precedes(second, first) && !hostWrites_[second]);
        const bool isHeldBack = history_.precedes(second, first) && hostWrites_[second];
        const Actions laterSignals = history_.upTo(only(first)) & hostSignals_ & (~Actions() << first);
        reach(laterSignals.any() ? "a source changed before the host's signal"
                                 : "a source changed before a later submission",
              isHeldBack);
        continue;
      }
      // Another mistake may cut a command short.
      const bool isShown = seen_[first] && seen_[second] && made_.empty() && !history_.arePerhapsOrdered(first, second);
      const Due due = !isShown ? Due::No : hostWrites_[second] ? changedSourceIsDue(second, first) : Due::Always;
      expectation_.mistakes.push_back({{"race"}, due, kernels_[first] || kernels_[second]});
      reach("a race of transfers", due == Due::Always && transfers_[first] && transfers_[second]);
      reach("a race of a region", due == Due::Always && (regions_[first] || regions_[second]));
      reach("a race of a kernel", due == Due::Always && (kernels_[first] || kernels_[second]));
      reach("a changed source", due == Due::UnderLate);
    }
  }
}

/// zesim sees a changed source by its bytes. It keeps quiet if a command could have changed them, or if the copy waits
/// for something that the host did later.
Due Oracle::changedSourceIsDue(size_t write, size_t copy) const {
  if (!overtaken_[copy] || regions_[copy] || (history_.upTo(only(copy)) >> (copy + 1)).any())
    return Due::No;
  const Actions writers = history_.conflictsOf(copy) | kernels_ | regions_;
  for (const size_t other : membersOf(writers & ~seenAtSubmission_[copy] & ~only(write)))
    if (!history_.precedes(copy, other))
      return Due::No;
  return Due::UnderLate;
}

} // namespace zesim::oracle
