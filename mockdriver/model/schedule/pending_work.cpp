#include "mockdriver/model/schedule/pending_work.h"

#include <algorithm>
#include <utility>

namespace zesim::model {
namespace {

using Behaviour = topology::DeviceFault::Behaviour;

/// Virtual time that the host spends on a submission or a reading of the clock.
constexpr uint64_t hostStepNs = 1000;
/// Virtual time of a command that does no work. It spans several ticks of any device's timer.
constexpr uint64_t emptyCommandNs = 500;
/// How far into an out-of-order stream the random schedule looks.
constexpr size_t randomWindow = 16;

Pin::Use useOf(AccessMode mode) {
  if (mode == AccessMode::Argument)
    return Pin::Use::Names;
  return writes(mode) ? Pin::Use::Writes : Pin::Use::Reads;
}

bool mayWriteHostMemory(const Command& command) {
  return command.kernelWroteHostMemory || std::ranges::any_of(command.accesses, [](const Access& access) {
           return writes(access.mode) && access.hostCanAccess();
         });
}

bool conflict(const Access& a, const Access& b) {
  const bool known = a.mode != AccessMode::Argument && b.mode != AccessMode::Argument;
  return a.bytes.overlaps(b.bytes) && known && (writes(a.mode) || writes(b.mode));
}

bool conflict(const Command& a, const Command& b) {
  for (const Access& access : a.accesses)
    for (const Access& other : b.accesses)
      if (conflict(access, other))
        return true;
  return false;
}

bool hangs(const Command& command) {
  return command.recorded.operation && command.stream->device.card.faultIsDue(Behaviour::Hangs);
}

/// The earlier command of its own stream that keeps this one from starting.
Command* blockerInStream(Command& command) {
  Stream& stream = *command.stream;
  if (command.recorded.followsEarlier)
    return &stream.pending.front() == &command ? nullptr : &stream.pending.front();
  const bool held = !stream.holders.empty() && stream.holders.front()->position.number < command.position.number;
  return held ? stream.holders.front() : nullptr;
}

/// In a timeline, what a bare wait waited for belongs to the command that it holds back.
void passArrowsOn(Command& command) {
  const auto next = std::next(command.self);
  if (command.recorded.holdsLater && !command.recorded.operation && !command.recorded.signal &&
      next != command.stream->pending.end())
    next->waitedFor = std::exchange(command.waitedFor, {});
}

} // namespace

void PendingWork::open(Stream& stream) {
  if (retired_.empty()) {
    stream.last = {.stream = static_cast<uint32_t>(settled_.size())};
    settled_.push_back(0);
    open_.push_back(nullptr);
  } else {
    stream.last = retired_.back();
    retired_.pop_back();
  }
  open_[stream.last.stream] = &stream;
  stream.engineFreeAtNs = &engineFreeAtNs_[{&stream.device, stream.ordinal, stream.index}];
}

void PendingWork::close(Stream& stream) {
  stream.closed = true;
  if (stream.pending.empty())
    retire(stream);
}

void PendingWork::retire(Stream& stream) {
  hostLearned(stream.done); // destroying a queue asserts that its work is over
  retired_.push_back(stream.last);
  open_[stream.last.stream] = nullptr;
}

Command& PendingWork::add(Stream& stream, RecordedCommand&& recorded, std::shared_ptr<Object> list) {
  if (stream.pending.empty())
    busy_.push_back(stream.shared_from_this());
  Command& command = stream.pending.emplace_back(std::move(recorded), stream, std::move(list));
  command.self = std::prev(stream.pending.end());
  command.id = ++lastCommand_;
  command.lastAllocation = memory_.lastSerial();
  ++stream.last.number;
  command.position = stream.last;
  ++pendingCount_;
  ++version_;

  readClockNs();
  command.clock = host_;
  command.clock.lastHostAct = command.id;
  command.clock.join(command.recorded.followsEarlier ? stream.done : stream.gate);
  if (command.recorded.followsEarlier)
    stream.followers.push_back(&command);
  if (command.recorded.holdsLater)
    stream.holders.push_back(&command);

  for (EventUse& wait : command.recorded.waits)
    wait.submission = wait.signal->currentSubmission();
  if (Signal* signal = command.recorded.signal.signal.get()) {
    ++signal->submissions;
    signal->signallers.push_back(&command);
  }
  pinNeeds(command);
  core_.observer->submitted(command);
  return command;
}

void PendingWork::pinNeeds(Command& command) {
  command.accesses.swap(spareAccesses_);
  command.pins.swap(sparePins_);
  if (const Operation* operation = command.recorded.operation.get()) {
    command.accesses.reserve(operation->operands.size());
    for (const Operand& operand : operation->operands)
      resolve(operand, command.accesses);
  }
  command.pins.reserve(command.accesses.size() + 2); // a signal, and a wait or a module
  for (const Access& access : command.accesses)
    if (Allocation* view = access.view) {
      command.pin(*view->holder, useOf(access.mode), access.bounds);
      view->storage->mayHoldData = true;
      view->everResident.set(command.stream->device.card.index);
    }
  command.recorded.forEachObject([&](Object& object) { command.pin(object); });
  if (command.list)
    command.pin(*command.list);
}

bool PendingWork::passWaits(Command& command) {
  for (; command.waitsPassed < command.recorded.waits.size(); ++command.waitsPassed) {
    const EventUse& wait = command.recorded.waits[command.waitsPassed];
    Signal& signal = *wait.signal;
    if (!signal.hasReached(wait.submission))
      return false;
    command.clock.join(signal.clock);
    if (signal.sharedState) { // another process may have signalled it, after anything that this one did
      command.clock.join(host_);
      command.clock.lastHostAct = nextCommandId();
    }
    if (core_.options.trace && signal.lastCommand != 0)
      command.waitedFor.push_back(signal.lastCommand);
  }
  return true;
}

bool PendingWork::canRun(Command& command) {
  return !command.running && !blockerInStream(command) && passWaits(command) && !hangs(command);
}

Command* PendingWork::runnableFor(Command& command, Search& search) {
  if (std::exchange(command.lastSearch, search.id) == search.id)
    return nullptr;
  if (command.running) {
    search.blockedByRunning = true;
    return nullptr;
  }
  if (Command* blocker = blockerInStream(command))
    return command.recorded.followsEarlier ? runnableFor(*command.stream, command.position.number - 1, search)
                                           : runnableFor(*blocker, search);
  if (!passWaits(command))
    return runnableFor(*command.recorded.waits[command.waitsPassed].signal, search);
  return hangs(command) ? nullptr : &command;
}

Command* PendingWork::runnableFor(Signal& signal, Search& search) {
  search.blockedByOtherProcess |= signal.sharedState != nullptr;
  for (Command* signaller : signal.signallers)
    if (Command* runnable = runnableFor(*signaller, search))
      return runnable;
  return nullptr;
}

Command* PendingWork::runnableFor(Stream& stream, uint64_t lastNumber, Search& search) {
  for (Command& command : stream.pending) {
    if (command.position.number > lastNumber)
      break;
    if (Command* runnable = runnableFor(command, search))
      return runnable;
    if (command.recorded.holdsLater)
      break;
  }
  return nullptr;
}

Command* PendingWork::runnableForConflict(const Command& command, Search& search) {
  for (const std::shared_ptr<Stream>& stream : busy_)
    for (auto other = stream->pending.begin(); other != stream->pending.end() && other->id < command.id; ++other)
      if (Command* runnable = conflict(command, *other) ? runnableFor(*other, search) : nullptr)
        return runnable;
  return nullptr;
}

Command& PendingWork::yieldToConflicts(Command& runnable, Search& search) {
  Command* first = &runnable;
  while (Command* earlier = first->accesses.empty() ? nullptr : runnableForConflict(*first, search))
    first = earlier;
  return *first;
}

Command* PendingWork::anyRunnable(const Dice& dice) {
  Command* chosen = nullptr;
  uint64_t candidates = 0;
  for (const std::shared_ptr<Stream>& stream : busy_) {
    size_t found = 0;
    for (Command& command : stream->pending) {
      if (canRun(command)) {
        ++found;
        if (dice ? dice() % ++candidates == 0 : !chosen || command.id < chosen->id)
          chosen = &command;
      }
      if (command.recorded.holdsLater || found == (dice ? randomWindow : 1))
        break;
    }
  }
  return chosen;
}

bool PendingWork::findsPlainMemory(const Command& command) {
  const RecordedCommand& recorded = command.recorded;
  return std::ranges::all_of(recorded.operation->operands, [&](const Operand& operand) {
    return operand.holder || checkPlainMemory(core_, operand, {recorded.name(), recorded.site});
  });
}

void PendingWork::run(Command& command, bool hostMayWatch) {
  Stream& stream = *command.stream;
  Card& card = stream.device.card;
  const Operation* operation = command.recorded.operation.get();
  if (operation && card.faultIsDue(Behaviour::Lost))
    core_.ledger.markLost(card.index);
  command.clock.lost |= card.isLost();
  command.clock.forget(settled_);

  // Only work occupies an engine: a wait that was run early must not delay other streams.
  command.startNs = operation ? std::max(command.clock.timeNs, *stream.engineFreeAtNs) : command.clock.timeNs;
  command.endNs = command.startNs + std::max(emptyCommandNs, operation ? operation->durationNs(command) : 0);
  if (operation)
    *stream.engineFreeAtNs = command.endNs;
  if (operation && !command.clock.lost && findsPlainMemory(command)) {
    core_.ledger.countWork(stream.device.place());
    core_.observer->starting(command);
    operation->run(command);
  }
  passArrowsOn(command);
  core_.observer->finished(command);

  command.clock.add(command.position);
  command.clock.timeNs = command.endNs;
  if (hostMayWatch && mayWriteHostMemory(command))
    hostLearned(command.clock);
  handOn(command);
  remove(command);
}

/// Passes a finished command's clock to the signal and the commands that follow it.
void PendingWork::handOn(Command& command) {
  Stream& stream = *command.stream;
  if (command.recorded.reset)
    command.recorded.reset.signal->reset();
  if (Signal* signal = command.recorded.signal.signal.get()) {
    std::erase(signal->signallers, &command);
    signal->clock.forget(settled_);
    signal->clock.join(command.clock);
    signal->lastCommand = command.id;
    signal->lastPosition = command.position;
    signal->leftToParent = false;
    ++signal->completions;
    signal->state().startNs = command.startNs;
    signal->state().endNs = command.endNs;
    signal->state().isSet = 1;
  }

  stream.done.forget(settled_);
  stream.done.join(command.clock);
  if (command.recorded.followsEarlier)
    stream.followers.pop_front();
  const auto follower = std::ranges::upper_bound(stream.followers, command.position.number, {},
                                                 [](const Command* other) { return other->position.number; });
  if (follower != stream.followers.end())
    (*follower)->clock.join(command.clock);

  if (command.recorded.holdsLater) {
    stream.holders.pop_front();
    stream.gate = command.clock;
    for (auto later = std::next(command.self); later != stream.pending.end(); ++later) {
      later->clock.join(command.clock);
      if (later->recorded.holdsLater)
        break;
    }
  }
}

void PendingWork::remove(Command& command) {
  command.pins.clear();
  command.accesses.clear();
  sparePins_.swap(command.pins);
  spareAccesses_.swap(command.accesses);

  Stream& stream = *command.stream;
  stream.pending.erase(command.self);
  --pendingCount_;
  ++version_;
  if (stream.pending.empty()) {
    if (stream.closed)
      retire(stream);
    busy_.erase(std::ranges::find(busy_, &stream, &std::shared_ptr<Stream>::get));
  }
}

void PendingWork::abandonAll() {
  while (!busy_.empty()) {
    Stream& stream = *busy_.back();
    Command& command = stream.pending.front();
    if (command.recorded.signal)
      std::erase(command.recorded.signal.signal->signallers, &command);
    stream.followers.clear();
    stream.holders.clear();
    remove(command);
  }
}

void PendingWork::leaveAllToParent() {
  const bool leavesWork = find([](const Command& command) { return command.recorded.operation != nullptr; });
  for (const std::shared_ptr<Stream>& stream : busy_) {
    stream->leftToParent = leavesWork;
    for (const Command& command : stream->pending)
      // An event that the parent shares is the parent's to signal.
      if (Signal* signal = command.recorded.signal.signal.get(); signal && !signal->sharedState) {
        ++signal->completions;
        signal->state().isSet = 1;
        signal->leftToParent = leavesWork;
      }
  }
  abandonAll();
  for (const Stream* stream : open_)
    if (stream)
      settled_[stream->last.stream] = stream->last.number;
  for (const StreamPosition& last : retired_)
    settled_[last.stream] = last.number;
}

void PendingWork::hostLearned(const VectorClock& clock) {
  host_.join(clock);
  host_.lost = false;
  if (pendingCount_ == 0)
    host_.settleInto(settled_);
}

void PendingWork::hostLearnedOfAllFinished() {
  for (const Stream* stream : open_)
    if (stream && !isSettled(stream->last))
      hostLearned(stream->done);
}

void PendingWork::signalFromHost(Signal& signal) {
  signal.state().startNs = signal.state().endNs = readClockNs();
  signal.clock.join(host_);
  signal.clock.lastHostAct = nextCommandId();
  signal.lastCommand = 0;
  signal.state().isSet = 1;
  ++version_;
}

uint64_t PendingWork::readClockNs() {
  return host_.timeNs += hostStepNs;
}

} // namespace zesim::model
