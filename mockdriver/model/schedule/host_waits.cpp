// The scheduler's host waits: running what they need, timing out, and noticing that they can never end.

#include "mockdriver/host/threads.h"
#include "mockdriver/model/machine.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace zesim::model {
namespace {

using namespace std::chrono_literals;

/// How often a blocked wait looks for a deadlock. It takes two looks that see the same standstill.
constexpr auto standstillTick = 50ms;
/// How long a poll waits for a long command that it started, so that short kernels finish in program order.
constexpr auto pollPatience = 2ms;
constexpr auto randomPatience = 200ms;
/// Programs write "for ever" in many ways. Anything above a year counts, and cannot overflow the clock.
constexpr uint64_t longestTimeoutNs = std::chrono::nanoseconds(24h * 365).count();

bool isOver(const HostWait& wait) {
  if (wait.event)
    return wait.event.signal->hasReached(wait.event.turn);
  if (wait.stream)
    return wait.stream->pending.empty() || wait.stream->pending.front().place.position > wait.position;
  return wait.memory->pendingUses == 0;
}

class Registered {
public:
  Registered(std::vector<HostWait*>& waits, HostWait& wait) : waits_(waits), wait_(wait) { waits.push_back(&wait); }
  ~Registered() { std::erase(waits_, &wait_); }

private:
  std::vector<HostWait*>& waits_;
  HostWait& wait_;
};

} // namespace

ze_result_t Scheduler::wait(Object& event, std::shared_ptr<Signal> signal, uint64_t timeoutNs) {
  const uint64_t turn = signal->currentSubmission();
  HostWait goal{.event = {event.shared_from_this(), std::move(signal), turn}};
  if (const ze_result_t result = wait(goal, timeoutNs); result != ZE_RESULT_SUCCESS)
    return result;
  const VectorClock& order = goal.event.signal->order;
  graph.hostLearned(order);
  return order.lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t Scheduler::wait(Stream& stream, uint64_t timeoutNs) {
  HostWait goal{.stream = stream.shared_from_this(), .position = stream.last.position};
  if (const ze_result_t result = wait(goal, timeoutNs); result != ZE_RESULT_SUCCESS)
    return result;
  graph.hostLearned(stream.done);
  return stream.done.lost || stream.device.card.lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

void Scheduler::finishUsersOf(const Allocation& allocation) {
  HostWait goal{.memory = &allocation};
  if (const ze_result_t result = wait(goal, waitForever); result != ZE_RESULT_SUCCESS)
    throw Refusal{result};
  runIndirectUsersOf(allocation);
  graph.hostLearnedOfAllFinished();
}

Command* Scheduler::runnableFor(HostWait& wait, Search& search) {
  if (wait.event)
    return graph.runnableFor(*wait.event.signal, search);
  if (wait.stream)
    return graph.runnableFor(*wait.stream, wait.position, search);
  return runnableForAny([&](const Command& command) { return command.uses(*wait.memory); }, search);
}

ze_result_t Scheduler::wait(HostWait& wait, uint64_t timeoutNs) {
  if (isOver(wait))
    return ZE_RESULT_SUCCESS;
  wait.site = here();
  const Registered registered(hostWaits_, wait);
  const bool forever = timeoutNs > longestTimeoutNs;
  const Clock::time_point deadline =
      forever ? Clock::time_point::max() : Clock::now() + std::chrono::nanoseconds(timeoutNs);
  const Clock::time_point patience = timeoutNs == 0 ? deadline + pollPatience : deadline;

  while (!isOver(wait)) {
    wait.stuckAt.reset();
    if (Command* other = random_ ? graph.anyRunnable(random_) : nullptr; other && Clock::now() < patience) {
      start(*other, std::min(patience, Clock::now() + randomPatience));
      continue;
    }
    Search search = graph.newSearch();
    if (Command* needed = runnableFor(wait, search)) {
      needed = &graph.yieldToConflicts(*needed, search);
      if (forever)
        runHere(*needed);
      else
        start(*needed, patience);
      if (!forever && !isOver(wait) && Clock::now() >= patience + pollPatience)
        return ZE_RESULT_NOT_READY;
      continue;
    }

    machine_.observer->stillBusy();
    const Clock::time_point now = Clock::now();
    if (now >= deadline)
      return ZE_RESULT_NOT_READY;
    if (forever && !search.blockedByRunning && !search.blockedByOtherProcess && isDeadlocked(wait, now)) {
      machine_.observer->deadlocked();
      return ZE_RESULT_ERROR_DEVICE_LOST;
    }
    sleepUntil(std::min(deadline, search.blockedByOtherProcess ? now + sharedEventTick : now + standstillTick));
  }
  return ZE_RESULT_SUCCESS;
}

bool Scheduler::isDeadlocked(HostWait& wait, Clock::time_point now) {
  wait.stuckAt = graph.version();
  wait.thread = gettid();
  if (now < wait.nextLook)
    return false;
  wait.nextLook = now + standstillTick;
  const std::optional<uint64_t> previous = std::exchange(wait.standstill, standstillStamp());
  return wait.standstill && wait.standstill == previous;
}

std::optional<uint64_t> Scheduler::standstillStamp() const {
  std::vector<pid_t> stuck;
  for (const HostWait* wait : hostWaits_) {
    if (wait->stuckAt != graph.version())
      return std::nullopt;
    stuck.push_back(wait->thread);
  }
  const std::optional<uint64_t> others =
      running_ == 0 ? host::sleepingThreadsStamp(stuck, machine_.mutex) : std::nullopt;
  return others ? std::optional(*others + graph.version()) : std::nullopt;
}

} // namespace zesim::model
