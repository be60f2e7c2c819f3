#include "mockdriver/model/schedule/scheduler.h"

#include <random>
#include <utility>

namespace zesim::model {
namespace {

using namespace std::chrono_literals;
using base::Schedule;

/// Past this many pending commands a submission runs the oldest, as a full ring buffer would make the host wait.
constexpr size_t maxPending = 4096;
/// How long a submission waits for a long command before it lets it run on beside the host.
constexpr auto submissionDelay = 200ms;

} // namespace

Scheduler::Scheduler(Memory& memory)
    : core(memory.core), work(memory), executor_(
                                           core, work, [this] { return tick(); },
                                           [this] {
                                             core.lock.assertHeld();
                                             followSchedule();
                                           }),
      waits(core, work, executor_, dice_) {
  if (core.options.schedule == Schedule::Random)
    dice_ = std::mt19937_64(core.options.seed);
}

void Scheduler::forked() {
  core.lock.assertHeld();
  executor_.forked();
  waits.forked();
  work.leaveAllToParent();
}

void Scheduler::submit(Stream& stream, RecordedCommand&& recorded, std::shared_ptr<Object> list) try {
  core.lock.assertHeld();
  Command& command = work.add(stream, std::move(recorded), std::move(list));
  const bool urgent = work.sharedSignallers().contains(command.id);
  if (urgent || core.options.grace != 0ms)
    executor_.wakeTicker(urgent);
} catch (const std::exception& error) { // the call must not fail and leave its command queued
  base::fail(std::string("the simulator could not queue a command: ") + error.what());
}

ze_result_t Scheduler::submitted(Stream& stream) {
  core.lock.assertHeld();
  if (stream.synchronous)
    return waits.wait(stream, waitForever);
  followSchedule();
  return ZE_RESULT_SUCCESS;
}

void Scheduler::signalFromHost(Signal& signal) {
  core.lock.assertHeld();
  work.signalFromHost(signal);
  work.anyRunnable(nullptr); // lets the waits see it whose streams are not parked, as for a shared event
  followSchedule();
}

void Scheduler::followSchedule() {
  executor_.announceChange();
  while (core.options.schedule == Schedule::Eager || executor_.lacksTicker() || work.pendingCount() > maxPending ||
         (dice_ && dice_() % 2 == 0)) {
    Command* command = work.anyRunnable(dice_);
    if (!command)
      break;
    // With no thread to spare, a kernel that waits for the host would never let this call return.
    if (executor_.lacksTicker() && command->recorded.operation && command->recorded.operation->isKernel)
      break;
    if (work.pendingCount() > maxPending && command->recorded.operation && command->recorded.operation->endsByItself)
      executor_.runHere(*command); // to hand each over would cost more than most take
    else
      executor_.start(*command, Clock::now() + submissionDelay);
  }
}

/// Another process may be waiting for a shared event, so its signal is due at once.
Command* Scheduler::overdue(Clock::time_point now, Search& search) {
  for (const auto& entry : work.sharedSignallers())
    if (Command* runnable = work.runnableFor(*entry.second, search))
      return runnable;
  Command* oldest = work.anyRunnable(nullptr);
  return oldest && core.options.grace != 0ms && now - oldest->submittedAt >= core.options.grace ? oldest : nullptr;
}

std::optional<Clock::duration> Scheduler::tick() {
  core.lock.assertHeld();
  const Clock::time_point now = Clock::now();
  while (true) {
    Search search = work.newSearch();
    Command* runnable = overdue(now, search);
    if (!runnable)
      break;
    executor_.start(work.yieldToConflicts(*runnable, search), Clock::now() + core.options.grace / 10, true);
  }

  core.observer->stillBusy();
  // A program that keeps submitting and waiting would otherwise pay for waking this thread each time.
  const bool wasActive = std::exchange(versionAtLastTick_, work.version()) != work.version();
  if (work.pendingCount() == 0 && !wasActive)
    return std::nullopt;
  if (core.options.grace == 0ms || !work.sharedSignallers().empty())
    return sharedEventTick;
  return Clock::duration(core.options.grace) / 4;
}

void Scheduler::runUsersOf(const Object& object, const std::function<void(const Command&)>& beforeFirst) {
  core.lock.assertHeld();
  for (bool first = true;;) {
    Search search = work.newSearch();
    Command* runnable = nullptr;
    if (!object.findPin([&](const Pin& pin) { return (runnable = work.runnableFor(pin.user, search)) != nullptr; }))
      return;
    if (first && object.findPin([&](const Pin& pin) { return &pin.user == runnable; })) {
      first = false;
      beforeFirst(*runnable);
    }
    executor_.start(*runnable, Clock::now() + submissionDelay);
  }
}

void Scheduler::runTrailingMarkers(Stream& stream) {
  core.lock.assertHeld();
  for (auto next = stream.pending.begin(); next != stream.pending.end();) {
    Command& command = *next++;
    Search search = work.newSearch();
    if (!command.recorded.operation && work.runnableFor(command, search) == &command)
      executor_.runHere(command);
    else if (command.recorded.holdsLater)
      break;
  }
}

} // namespace zesim::model
