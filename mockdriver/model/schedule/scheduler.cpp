// Submission and the schedules. Host waits are in host_wait.cpp.

#include "mockdriver/model/schedule/scheduler.h"

#include "mockdriver/host/workers.h"
#include "mockdriver/model/machine.h"

#include <random>
#include <utility>

namespace zesim::model {
namespace {

using namespace std::chrono_literals;
using base::Schedule;

/// Past this many pending commands a submission runs the oldest, as a full ring buffer would make the host wait.
constexpr size_t maxPending = 4096;
/// How long a submission waits for a long command before it lets it run on beside the host.
constexpr auto submissionPatience = 200ms;

bool signalsOtherProcess(const Command& command) {
  return command.step.signal && command.step.signal.signal->sharedState;
}

bool mightReach(const Command& command, const Allocation& allocation) {
  return command.step.operation && command.step.operation->isKernel && command.id >= allocation.firstCommand &&
         &command.stream->context->driver == &allocation.context->driver;
}

} // namespace

Scheduler::Scheduler(Machine& machine) : graph(machine), machine_(machine) {
  if (machine.options.schedule == Schedule::Random)
    random_ = std::mt19937_64(machine.options.seed);
  forked();
}

Scheduler::~Scheduler() {
  stopping = true;
  if (workers_)
    workers_->stop();
  // A pending command can hold its own stream, through a fence and its queue.
  for (const std::shared_ptr<Stream>& stream : graph.busyStreams())
    stream->pending.clear();
}

void Scheduler::forked() {
  // The parent's threads may have been waiting on these, so they cannot be destroyed here.
  std::ignore = changed_.release();
  std::ignore = workers_.release();
  changed_ = std::make_unique<std::condition_variable>();
  hostWaits_.clear();
  running_ = sleepers_ = 0;
  while (Command* command = findPending([](const Command& other) { return other.running; }))
    command->running = false;
}

host::Workers& Scheduler::workers() {
  if (!workers_)
    workers_ = std::make_unique<host::Workers>(machine_.mutex, [this] { return tick(); });
  return *workers_;
}

void Scheduler::submit(Stream& stream, RecordedCommand step, std::shared_ptr<Object> list) {
  Command& command = graph.add(stream, std::move(step), std::move(list));
  const bool urgent = signalsOtherProcess(command);
  if (urgent)
    command.due = {};
  else if (machine_.options.grace != 0ms)
    command.due = Clock::now() + machine_.options.grace;
  else
    return;
  workers().wakeTicker(urgent);
}

ze_result_t Scheduler::submitted(Stream& stream) {
  if (stream.synchronous)
    return wait(stream, waitForever);
  followSchedule();
  return ZE_RESULT_SUCCESS;
}

void Scheduler::signalFromHost(Signal& signal) {
  graph.signalFromHost(signal);
  // A wait that is at the head of its stream sees the signal now, even if the host resets the event a moment later.
  graph.anyRunnable(nullptr);
  followSchedule();
}

void Scheduler::followSchedule() {
  announceChange();
  while (machine_.options.schedule == Schedule::Eager || graph.pendingCount() > maxPending ||
         (random_ && random_() % 2 == 0)) {
    Command* command = graph.anyRunnable(random_);
    if (!command)
      break;
    start(*command, Clock::now() + submissionPatience);
  }
}

void Scheduler::announceChange() {
  if (sleepers_ != 0)
    changed_->notify_all();
}

void Scheduler::runHere(Command& command, bool hostMayWatch) {
  if (!std::exchange(command.running, true))
    ++running_;
  graph.run(command, hostMayWatch);
  --running_;
  announceChange();
}

void Scheduler::start(Command& command, Clock::time_point patience, bool hostMayWatch) {
  if (!command.step.operation || !command.step.operation->isLong)
    return runHere(command, hostMayWatch);

  struct Handover {
    bool finished = false, abandoned = false;
  };
  const auto handover = std::make_shared<Handover>();
  workers().post([this, &command, handover, hostMayWatch] {
    runHere(command, hostMayWatch);
    handover->finished = true;
    if (handover->abandoned)
      followSchedule();
  });
  command.running = true;
  ++running_;
  while (!handover->finished && Clock::now() < patience)
    sleepUntil(patience);
  handover->abandoned = true;
}

void Scheduler::sleepUntil(Clock::time_point time) {
  std::unique_lock lock(machine_.mutex, std::adopt_lock);
  ++sleepers_;
  changed_->wait_until(lock, time);
  --sleepers_;
  lock.release();
}

std::optional<Scheduler::Clock::duration> Scheduler::tick() {
  const Clock::time_point now = Clock::now();
  while (true) {
    Search search = graph.newSearch();
    Command* runnable = runnableForAny([&](const Command& command) { return command.due <= now; }, search);
    if (!runnable)
      break;
    start(graph.yieldToConflicts(*runnable, search), Clock::now() + machine_.options.grace / 10, true);
  }

  machine_.observer->stillBusy();
  // A program that keeps submitting and waiting would otherwise pay for waking this thread each time.
  const bool wasActive = std::exchange(versionAtLastTick_, graph.version()) != graph.version();
  if (graph.pendingCount() == 0 && !wasActive)
    return std::nullopt;
  if (machine_.options.grace == 0ms || findPending(signalsOtherProcess))
    return sharedEventTick;
  return Clock::duration(machine_.options.grace) / 4;
}

void Scheduler::runIndirectUsersOf(const Allocation& allocation) {
  const uint64_t firstLater = graph.nextCommandId();
  while (true) {
    Search search = graph.newSearch();
    Command* runnable = runnableForAny(
        [&](const Command& command) { return command.id < firstLater && mightReach(command, allocation); }, search);
    if (runnable)
      runHere(*runnable, true);
    else if (search.blockedByRunning)
      sleepUntil(Clock::now() + 10ms);
    else
      return;
  }
}

void Scheduler::holdForIndirectUsers(Allocation& allocation) {
  for (const std::shared_ptr<Stream>& stream : graph.busyStreams())
    for (Command& command : stream->pending)
      if (mightReach(command, allocation)) {
        command.held.push_back(allocation.shared_from_this());
        ++allocation.pendingUses;
      }
}

std::optional<Site> Scheduler::runUsersOf(const Object& object) {
  std::optional<Site> user;
  while (object.pendingUses != 0) {
    Search search = graph.newSearch();
    Command* runnable = runnableForAny([&](const Command& command) { return command.uses(object); }, search);
    if (!runnable)
      break;
    if (runnable->uses(object) && !user)
      user = runnable->step.site;
    start(*runnable, Clock::now() + submissionPatience);
  }
  return user;
}

void Scheduler::runTrailingMarkers(Stream& stream) {
  while (!stream.pending.empty() && !stream.pending.front().step.operation) {
    Search search = graph.newSearch();
    Command& front = stream.pending.front();
    if (graph.runnableFor(front, search) != &front)
      break;
    runHere(front);
  }
}

void Scheduler::waitForRunningUsersOf(const Allocation& allocation) {
  while (findPending([&](const Command& command) { return command.running && command.uses(allocation); }))
    sleepUntil(Clock::now() + 10ms);
}

Command* Scheduler::runnableForAny(const std::function<bool(const Command&)>& matches, Search& search) {
  for (const std::shared_ptr<Stream>& stream : graph.busyStreams())
    for (Command& command : stream->pending)
      if (matches(command))
        if (Command* runnable = graph.runnableFor(command, search))
          return runnable;
  return nullptr;
}

Command* Scheduler::findPending(const std::function<bool(const Command&)>& matches) const {
  for (const std::shared_ptr<Stream>& stream : graph.busyStreams())
    for (Command& command : stream->pending)
      if (matches(command))
        return &command;
  return nullptr;
}

Command* Scheduler::findUser(const Allocation& allocation, const Card* on) const {
  if (allocation.pendingUses == 0)
    return nullptr;
  return findPending([&](const Command& command) {
    return command.uses(allocation) && (!on || &command.stream->device.card == on) && !command.stream->device.card.lost;
  });
}

Command* Scheduler::findUser(const Object& object) const {
  if (object.pendingUses == 0)
    return nullptr;
  return findPending([&](const Command& command) { return command.uses(object) && !command.stream->device.card.lost; });
}

} // namespace zesim::model
