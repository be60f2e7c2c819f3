#include "mockdriver/model/schedule/pending_work.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"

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

template <class Visit>
void forEachObject(const Command& command, Visit visit) {
  for (const EventUse& wait : command.step.waits)
    visit(*wait.event);
  for (Object* object : {command.step.signal.event.get(), command.step.reset.event.get(), command.list.get()})
    if (object)
      visit(*object);
}

std::span<const Access> touchesOf(const Command& command) {
  return command.step.operation ? command.step.operation->touches : std::span<const Access>();
}

bool mayWriteHostMemory(const Command& command) {
  return command.kernelWroteHostMemory || std::ranges::any_of(touchesOf(command), [](const Access& touch) {
           return touch.mode == Access::Mode::Write && touch.hostCanAccess();
         });
}

bool conflict(const Access& a, const Access& b) {
  const bool known = a.mode != Access::Mode::Argument && b.mode != Access::Mode::Argument;
  return known && (a.mode == Access::Mode::Write || b.mode == Access::Mode::Write) && a.bounds.overlaps(b.bounds);
}

bool conflict(const Command& a, const Command& b) {
  return std::ranges::any_of(touchesOf(a), [&](const Access& touch) {
    return std::ranges::any_of(touchesOf(b), [&](const Access& other) { return conflict(touch, other); });
  });
}

bool hangs(const Command& command) {
  return command.step.operation && command.stream->device.card.faultIsDue(Behaviour::Hangs);
}

/// The earlier command of its own stream that keeps this one from starting.
Command* blockerInStream(Command& command) {
  Stream& stream = *command.stream;
  if (command.step.followsEarlier)
    return &stream.pending.front() == &command ? nullptr : &stream.pending.front();
  const bool held = !stream.holders.empty() && stream.holders.front()->place.position < command.place.position;
  return held ? stream.holders.front() : nullptr;
}

/// In a timeline, what a bare wait waited for belongs to the command that it holds back.
void passArrowsOn(Command& command) {
  const auto next = std::next(command.self);
  if (command.step.holdsLater && !command.step.operation && !command.step.signal &&
      next != command.stream->pending.end())
    next->waitedFor = std::exchange(command.waitedFor, {});
}

} // namespace

bool Command::uses(const Allocation& allocation) const {
  return std::ranges::any_of(touchesOf(*this),
                             [&](const Access& touch) { return touch.allocation.get() == &allocation; });
}

bool Command::uses(const Object& object) const {
  bool found = step.operation && step.operation->needs(object);
  forEachObject(*this, [&](const Object& used) { found |= &used == &object; });
  return found;
}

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

Command& PendingWork::add(Stream& stream, RecordedCommand step, std::shared_ptr<Object> list) {
  if (stream.pending.empty())
    busy_.push_back(stream.shared_from_this());
  Command& command = stream.pending.emplace_back();
  command.self = std::prev(stream.pending.end());
  command.step = std::move(step);
  command.stream = &stream;
  command.list = std::move(list);
  command.id = ++lastCommand_;
  ++stream.last.position;
  command.place = stream.last;
  ++pendingCount_;
  ++version_;

  readClockNs();
  command.order = host_;
  command.order.join(command.step.followsEarlier ? stream.done : stream.gate);
  if (command.step.followsEarlier)
    stream.followers.push_back(&command);
  if (command.step.holdsLater)
    stream.holders.push_back(&command);

  for (EventUse& wait : command.step.waits)
    wait.turn = wait.signal->currentSubmission();
  if (Signal* signal = command.step.signal.signal.get()) {
    ++signal->submissions;
    signal->signallers.push_back(&command);
  }
  forEachObject(command, [](Object& object) { ++object.pendingUses; });
  for (const Access& touch : touchesOf(command))
    if (touch.allocation) {
      ++touch.allocation->pendingUses;
      touch.allocation->touched = true;
      touch.allocation->everResident.set(stream.device.card.index);
    }
  machine_.observer->submitted(command);
  return command;
}

bool PendingWork::passWaits(Command& command) {
  for (; command.waitsPassed < command.step.waits.size(); ++command.waitsPassed) {
    const EventUse& wait = command.step.waits[command.waitsPassed];
    Signal& signal = *wait.signal;
    if (!signal.hasReached(wait.turn))
      return false;
    command.order.join(signal.order);
    if (signal.sharedState) { // another process may have signalled it, after anything that this one did
      command.order.join(host_);
      command.order.hostSignalledAt = nextCommandId();
    }
    if (machine_.options.trace && signal.lastCommand != 0)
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
    return command.step.followsEarlier ? runnableFor(*command.stream, command.place.position - 1, search)
                                       : runnableFor(*blocker, search);
  if (!passWaits(command))
    return runnableFor(*command.step.waits[command.waitsPassed].signal, search);
  return hangs(command) ? nullptr : &command;
}

Command* PendingWork::runnableFor(Signal& signal, Search& search) {
  search.blockedByOtherProcess |= signal.sharedState != nullptr;
  for (Command* signaller : signal.signallers)
    if (Command* runnable = runnableFor(*signaller, search))
      return runnable;
  return nullptr;
}

Command* PendingWork::runnableFor(Stream& stream, uint64_t position, Search& search) {
  for (Command& command : stream.pending) {
    if (command.place.position > position)
      break;
    if (Command* runnable = runnableFor(command, search))
      return runnable;
    if (command.step.holdsLater)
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
  while (Command* earlier = touchesOf(*first).empty() ? nullptr : runnableForConflict(*first, search))
    first = earlier;
  return *first;
}

Command* PendingWork::anyRunnable(const std::function<uint64_t()>& random) {
  Command* chosen = nullptr;
  uint64_t candidates = 0;
  for (const std::shared_ptr<Stream>& stream : busy_) {
    size_t found = 0;
    for (Command& command : stream->pending) {
      if (canRun(command)) {
        ++found;
        if (random ? random() % ++candidates == 0 : !chosen || command.id < chosen->id)
          chosen = &command;
      }
      if (command.step.holdsLater || found == (random ? randomWindow : 1))
        break;
    }
  }
  return chosen;
}

void PendingWork::run(Command& command, bool hostMayWatch) {
  Stream& stream = *command.stream;
  Card& card = stream.device.card;
  const Operation* operation = command.step.operation.get();
  if (operation && card.faultIsDue(Behaviour::Lost))
    card.lost = true;
  command.order.lost |= card.lost;
  command.order.forget(settled_);

  // Only work occupies an engine: a wait that was run early must not delay other streams.
  command.startNs = operation ? std::max(command.order.timeNs, *stream.engineFreeAtNs) : command.order.timeNs;
  command.endNs = command.startNs + std::max(emptyCommandNs, operation ? operation->durationNs : 0);
  if (operation)
    *stream.engineFreeAtNs = command.endNs;
  if (operation && !command.order.lost && checkHostMemory(machine_, command.step)) {
    ++card.workDone;
    machine_.observer->starting(command);
    operation->run(machine_, command);
  }
  passArrowsOn(command);
  machine_.observer->finished(command);

  command.order.add(command.place);
  command.order.timeNs = command.endNs;
  if (hostMayWatch && mayWriteHostMemory(command))
    hostLearned(command.order);
  handOn(command);
  remove(command);
}

/// Passes a finished command's order to the signal and the commands that follow it.
void PendingWork::handOn(Command& command) {
  Stream& stream = *command.stream;
  if (command.step.reset)
    command.step.reset.signal->reset();
  if (Signal* signal = command.step.signal.signal.get()) {
    std::erase(signal->signallers, &command);
    signal->order.forget(settled_);
    signal->order.join(command.order);
    signal->lastCommand = command.id;
    signal->lastPlace = command.place;
    ++signal->completions;
    signal->state().startNs = command.startNs;
    signal->state().endNs = command.endNs;
    signal->state().isSet = 1;
  }

  stream.done.forget(settled_);
  stream.done.join(command.order);
  if (command.step.followsEarlier)
    stream.followers.pop_front();
  const auto follower = std::ranges::upper_bound(stream.followers, command.place.position, {},
                                                 [](const Command* other) { return other->place.position; });
  if (follower != stream.followers.end())
    (*follower)->order.join(command.order);

  if (command.step.holdsLater) {
    stream.holders.pop_front();
    stream.gate = command.order;
    for (auto later = std::next(command.self); later != stream.pending.end(); ++later) {
      later->order.join(command.order);
      if (later->step.holdsLater)
        break;
    }
  }
}

void PendingWork::remove(Command& command) {
  const auto stopUsing = [&](Allocation& allocation) {
    if (--allocation.pendingUses == 0)
      machine_.memory.becameIdle(allocation);
  };
  forEachObject(command, [](Object& object) { --object.pendingUses; });
  for (const Access& touch : touchesOf(command))
    if (touch.allocation)
      stopUsing(*touch.allocation);
  for (const std::shared_ptr<Allocation>& allocation : command.held)
    stopUsing(*allocation);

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

void PendingWork::hostLearned(const VectorClock& order) {
  host_.join(order);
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
  signal.order.join(host_);
  signal.order.hostSignalledAt = nextCommandId();
  signal.lastCommand = 0;
  signal.state().isSet = 1;
  ++version_;
}

uint64_t PendingWork::readClockNs() {
  return host_.timeNs += hostStepNs;
}

} // namespace zesim::model
