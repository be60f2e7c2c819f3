#include "mockdriver/model/schedule/host_waits.h"

#include "mockdriver/host/threads.h"
#include "mockdriver/model/schedule/time_out.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace zesim::model {
namespace {

using namespace std::chrono_literals;

/// How often a blocked wait looks for a deadlock. It takes two looks that see the same standstill.
constexpr auto standstillTick = 50ms;
/// How long a poll waits for a long command that it started, so that short kernels finish in program order.
constexpr auto pollDelay = 2ms;
/// How long a wait stays for a long command that it does not need.
constexpr auto bystanderDelay = 200ms;
/// Programs write "for ever" in many ways. Anything above a year counts, and cannot overflow the clock.
constexpr uint64_t longestTimeoutNs = std::chrono::nanoseconds(24h * 365).count();

bool holdsUpFree(const Pin& pin) {
  return pin.use != Pin::Use::MayPageIn;
}

/// Whether it is a blocking free that waits only for possible users.
bool mayGiveUp(const HostWait& wait) {
  return wait.memory && !wait.memory->findPinAtStake(std::mem_fn(&Pin::isCertain));
}

class Registered {
public:
  Registered(std::vector<HostWait*>& waits, HostWait& wait, node::WaitBoard* board)
      : waits_(waits), wait_(wait), board_(board) {
    waits.push_back(&wait);
  }
  ~Registered() {
    std::erase(waits_, &wait_);
    if (board_)
      board_->withdraw();
  }

private:
  std::vector<HostWait*>& waits_;
  HostWait& wait_;
  node::WaitBoard* board_;
};

} // namespace

bool isOver(const HostWait& wait) {
  if (wait.event)
    return wait.event.signal->hasReached(wait.event.submission);
  if (wait.stream)
    return wait.stream->pending.empty() || wait.stream->pending.front().position.number > wait.lastNumber;
  return !wait.memory->findPinAtStake(holdsUpFree);
}

ze_result_t HostWaits::wait(Object& event, std::shared_ptr<Signal> signal, uint64_t timeoutNs) {
  core_.lock.assertHeld();
  const uint64_t submission = signal->currentSubmission();
  HostWait goal{.event = {event.shared_from_this(), std::move(signal), submission}};
  Signal& reached = *goal.event.signal;
  if (const ze_result_t result = wait(goal, timeoutNs); result != ZE_RESULT_SUCCESS) {
    reached.lastReset.reset();
    return ended(std::move(goal), timeoutNs, result);
  }
  if (timeoutNs != 0) // a poll may be looking for the reset itself
    work_.checkHostWaitAgainstResets(goal.event);
  if (std::exchange(reached.leftToParent, false))
    warnOfParentsWork(event.name());
  reached.readSharedClock();
  work_.hostLearned(reached.clock);
  return ended(std::move(goal), timeoutNs, reached.clock.lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS);
}

ze_result_t HostWaits::wait(Stream& stream, uint64_t timeoutNs) {
  core_.lock.assertHeld();
  HostWait goal{.stream = stream.shared_from_this(), .lastNumber = stream.last.number};
  if (const ze_result_t result = wait(goal, timeoutNs); result != ZE_RESULT_SUCCESS)
    return ended(std::move(goal), timeoutNs, result);
  if (std::exchange(stream.leftToParent, false))
    warnOfParentsWork(stream.name);
  work_.hostLearned(stream.done);
  const bool isLost = stream.done.lost || stream.device.card.isLost();
  return ended(std::move(goal), timeoutNs, isLost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS);
}

ze_result_t HostWaits::ended(HostWait&& wait, uint64_t timeoutNs, ze_result_t result) {
  const HostWait& latest = vainPolls_.latest;
  const bool isRepeat = wait.event.event == latest.event.event && wait.stream == latest.stream;
  if (result == ZE_RESULT_SUCCESS || timeoutNs > longestTimeoutNs) {
    vainPolls_.count = isRepeat ? 0 : vainPolls_.count;
    return result;
  }
  wait.site = here();
  vainPolls_ = {std::move(wait), isRepeat ? vainPolls_.count + 1 : 1, Clock::now()};
  core_.observer->stillBusy();
  return result;
}

void HostWaits::warnOfParentsWork(std::string_view name) const {
  core_.report({.rule = Rule::Suspicious,
                .message = fmt::format("a forked child waits for {}, whose earlier work runs only in the parent", name),
                .hint = "wait for the work before the fork, if the child needs its results"});
}

void HostWaits::finishUsersOf(const Allocation& allocation) {
  core_.lock.assertHeld();
  HostWait goal{.memory = &allocation};
  do { // a launch that was only a possible user may have reached the memory meanwhile
    if (const ze_result_t result = wait(goal, waitForever); result != ZE_RESULT_SUCCESS)
      throw Refusal{result};
    runPagingUsersOf(allocation);
  } while (!mayGiveUp(goal));
  work_.hostLearnedOfAllFinished();
}

void HostWaits::runPagingUsersOf(const Allocation& allocation) {
  if (!allocation.isPinned())
    return;
  for (const Clock::time_point deadline = Clock::now() + bystanderDelay; Clock::now() < deadline;) {
    Search search = work_.newSearch();
    Command* runnable = nullptr;
    allocation.findPin([&](const Pin& pin) { return (runnable = work_.runnableFor(pin.user, search)) != nullptr; });
    if (runnable)
      executor_.start(*runnable, deadline);
    else if (search.blockedByRunning)
      executor_.sleepUntil(deadline);
    else
      return;
  }
}

Command* HostWaits::runnableFor(HostWait& wait, Search& search) {
  if (wait.event)
    return work_.runnableFor(*wait.event.signal, search);
  if (wait.stream)
    return work_.runnableFor(*wait.stream, wait.lastNumber, search);
  Command* runnable = nullptr;
  wait.memory->findPinAtStake(
      [&](const Pin& pin) { return holdsUpFree(pin) && (runnable = work_.runnableFor(pin.user, search)) != nullptr; });
  return runnable;
}

Command* HostWaits::runnableForHostFunction(Search& search) {
  for (const std::shared_ptr<Stream>& stream : work_.busyStreams())
    for (Command* holder : stream->holders)
      if (holder->recorded.operation && holder->recorded.operation->isHostFunction)
        if (Command* runnable = work_.runnableFor(*holder, search))
          return runnable;
  return nullptr;
}

ze_result_t HostWaits::wait(HostWait& wait, uint64_t timeoutNs) {
  if (isOver(wait))
    return ZE_RESULT_SUCCESS;
  wait.site = here();
  const Registered registered(blocked_, wait, work_.waitBoard());
  const bool forever = timeoutNs > longestTimeoutNs;
  const Clock::time_point timeUp =
      forever ? Clock::time_point::max() : Clock::now() + std::chrono::nanoseconds(timeoutNs);
  const Clock::time_point deadline = timeoutNs == 0 ? timeUp + pollDelay : timeUp; // for commands that it starts
  std::optional<TimeOut> timeOut;
  if (!forever && timeoutNs != 0)
    timeOut.emplace(work_, std::chrono::nanoseconds(timeoutNs));

  Search search;
  // After a yield, the search may lead to work that the wait does not need, and that waits for this thread.
  bool hasYielded = false;
  while (!isOver(wait)) {
    wait.stuckAt.reset();
    if (Command* other = dice_ ? work_.anyRunnable(dice_) : nullptr; other && Clock::now() < deadline) {
      executor_.start(*other, std::min(deadline, Clock::now() + bystanderDelay));
      continue;
    }
    Command* needed = work_.resume(search);
    if (needed || (needed = runnableFor(wait, search))) {
      Command& earlier = work_.yieldToConflicts(*needed, search);
      hasYielded |= &earlier != needed;
      if (&earlier != needed && timeOut && !timeOut->covers(earlier))
        search.trail.clear();
      else
        needed = &earlier;
    }
    if (needed && (!timeOut || timeOut->covers(*needed))) {
      if (forever && hasYielded && needed->recorded.operation && !needed->recorded.operation->endsByItself)
        executor_.start(*needed, Clock::now() + bystanderDelay);
      else if (forever)
        executor_.runHere(*needed);
      else
        executor_.start(*needed, timeOut ? std::min(deadline, Clock::now() + standstillTick) : deadline);
      if (timeoutNs == 0 && !isOver(wait) && Clock::now() >= deadline + pollDelay)
        return ZE_RESULT_NOT_READY;
      continue;
    }

    core_.observer->stillBusy();
    wait.needsOtherProcess = !search.sharedSignals.empty();
    const Clock::time_point now = Clock::now();
    const bool stays =
        timeOut && !needed && search.blockedByRunning && timeOut->staysFor(*search.blockedByRunning, now);
    if (now >= timeUp && !stays)
      return ZE_RESULT_NOT_READY;
    if (forever && inHostFunction)
      core_.refuse(ZE_RESULT_ERROR_DEVICE_LOST,
                   {.rule = Rule::Deadlock,
                    .message = "a host function waits for work that may itself be waiting for the function to return",
                    .hint = "wake another thread, and let that one wait"});
    if (forever && !search.blockedByRunning && !wait.needsOtherProcess) {
      Search toHostFunction = work_.newSearch();
      if (Command* runnable = runnableForHostFunction(toHostFunction)) {
        executor_.start(*runnable, now + standstillTick);
        continue;
      }
      const auto isBehindGate = [&](Command* command) { return work_.gateAheadOf(*command) != nullptr; };
      wait.needsOtherProcess = !toHostFunction.sharedSignals.empty() && !mayGiveUp(wait) &&
                               std::ranges::none_of(search.behindStalls, isBehindGate);
    }
    if (forever && !search.blockedByRunning && !wait.needsOtherProcess) {
      if (mayGiveUp(wait) && (gaveUpAt_ == work_.version() || isAtStandstill(wait, now))) {
        gaveUpAt_ = work_.version();
        return ZE_RESULT_SUCCESS;
      }
      if (hasOvertaken_ && !mayGiveUp(wait) && overtakeGate(search))
        continue;
      if (!mayGiveUp(wait) && isAtStandstill(wait, now)) {
        if (overtakeGate(search))
          continue;
        core_.observer->deadlocked({});
        return ZE_RESULT_ERROR_DEVICE_LOST;
      }
    }
    if (forever && !search.blockedByRunning && wait.needsOtherProcess && !mayGiveUp(wait))
      if (const std::vector<node::Tenant> others = deadlockedWithOthers(wait, now); !others.empty()) {
        core_.observer->deadlocked(others);
        return ZE_RESULT_ERROR_DEVICE_LOST;
      }
    const Clock::time_point nextLook = wait.needsOtherProcess ? now + sharedEventTick : now + standstillTick;
    executor_.sleepUntil(now < timeUp ? std::min(timeUp, nextLook) : nextLook);
  }
  return ZE_RESULT_SUCCESS;
}

bool HostWaits::overtakeGate(const Search& search) {
  for (Command* command : search.behindStalls)
    if (const Command* gate = work_.gateAheadOf(*command)) {
      core_.report({.rule = Rule::Suspicious,
                    .message = fmt::format("the host waits for work on {} that is queued behind a wait of {}, on the "
                                           "same engine, for an event that only the host can still bring about",
                                           command->stream->name, gate->stream->name),
                    .sites = {{"wait", gate->recorded.site}},
                    .hint = "a GPU is likely to hang here: signal the event first, or use another engine"});
      work_.passStall(*command->stream->ring);
      return hasOvertaken_ = true;
    }
  return false;
}

bool HostWaits::isAtStandstill(HostWait& wait, Clock::time_point now) {
  wait.stuckAt = work_.version();
  wait.thread = host::currentThread();
  if (wait.needsOtherProcess && wait.nextLook == Clock::time_point()) // most such waits are short, and a look is not
    wait.nextLook = now + standstillTick;
  if (now < wait.nextLook)
    return false;
  wait.nextLook = now + standstillTick;
  const std::optional<uint64_t> previous = std::exchange(wait.standstill, standstillStamp(wait));
  return wait.standstill && wait.standstill == previous;
}

std::optional<uint64_t> HostWaits::standstillStamp(const HostWait& asking) const {
  std::vector<int> stuck;
  for (const HostWait* wait : blocked_) {
    if (wait->stuckAt != work_.version() || (mayGiveUp(*wait) && !mayGiveUp(asking)) ||
        (wait->needsOtherProcess && !asking.needsOtherProcess))
      return std::nullopt;
    stuck.push_back(wait->thread);
  }
  const std::optional<uint64_t> others =
      executor_.isIdle() ? host::sleepingThreadsStamp(stuck, core_.lock.mutex()) : std::nullopt;
  return others ? std::optional(*others + work_.version()) : std::nullopt;
}

} // namespace zesim::model
