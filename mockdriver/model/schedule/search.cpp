// The part of PendingWork that finds commands that can run. No search costs more for unrelated work that is pending.

#include "mockdriver/model/schedule/pending_work.h"

#include <algorithm>
#include <utility>

namespace zesim::model {
namespace {

using Behaviour = topology::DeviceFault::Behaviour;
using Step = Search::Step;

/// How far into an out-of-order stream the random schedule looks.
constexpr size_t randomWindow = 16;
/// How many streams with runnable work `anyRunnable` chooses among.
constexpr size_t streamWindow = 64;
/// How many earlier accesses to a storage are searched for a conflict. Past that, racing commands may run out of turn.
constexpr size_t conflictWindow = 256;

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

Step firstOn(Stream& stream, uint64_t lastNumber) {
  const bool any = !stream.pending.empty() && stream.pending.front().position.number <= lastNumber;
  return {any ? &stream.pending.front() : nullptr, Step::Among::Stream, lastNumber};
}

Step firstSignallerOf(Signal& signal, Search& search) {
  if (signal.sharedState)
    search.sharedSignals.insert(&signal);
  return {signal.signallers.empty() ? nullptr : signal.signallers.front(), Step::Among::Signallers};
}

/// Null if there is no other.
Command* alternativeTo(const Step& step) {
  const Command& command = *step.command;
  if (step.among == Step::Among::Signallers) {
    const auto next = std::next(command.amongSignallers);
    return next == command.recorded.signal.signal->signallers.end() ? nullptr : *next;
  }
  const auto next = std::next(command.self);
  const bool any = step.among == Step::Among::Stream && !command.recorded.holdsLater &&
                   next != command.stream->pending.end() && next->position.number <= step.lastNumber;
  return any ? &*next : nullptr;
}

bool conflicts(const Access& access, const Command& other) {
  return std::ranges::any_of(other.accesses, [&](const Access& theirs) {
    return theirs.mode != AccessMode::Argument && access.bytes.overlaps(theirs.bytes) &&
           (writes(access.mode) || writes(theirs.mode));
  });
}

bool isSureToPass(const EventUse& wait) {
  Signal& signal = *wait.signal;
  return signal.pendingResets == 0 &&
         (signal.hasReached(wait.submission) || (!signal.signallers.empty() && !signal.signallers.back()->mayBeStuck));
}

} // namespace

void PendingWork::enterRing(Command& command) {
  const Stream& stream = *command.stream;
  if (!stream.ring)
    return;
  const std::vector<EventUse>& waits = command.recorded.waits;
  command.stallsBefore = stream.ring->entered();
  command.mayBeStuck = stream.relaxed || !stream.ring->stalls.empty() || !std::ranges::all_of(waits, isSureToPass);
  command.isStall = command.mayBeStuck && !stream.relaxed && !waits.empty();
  if (command.isStall)
    stream.ring->stalls.push_back({&command});
}

void PendingWork::passStall(Ring& ring) {
  Ring::Stall& stall = ring.stalls.front();
  stall.command->isStall = false;
  while (!stall.parked.empty())
    stall.parked.front()->moveTo(awake_);
  ring.stalls.pop_front();
  ++ring.passed;
}

/// Whether, rings aside, it depends on an event that no pending command signals.
bool PendingWork::needsHost(Command& command) {
  const uint64_t search = ++lastSearch_;
  for (std::vector<Command*> open{&command}; !open.empty();) {
    Command& next = *open.back();
    open.pop_back();
    if (std::exchange(next.lastSearch, search) == search)
      continue;
    for (const EventUse& wait : std::span(next.recorded.waits).subspan(next.waitsPassed)) {
      if (wait.signal->hasReached(wait.submission))
        continue;
      if (wait.signal->signallers.empty())
        return true;
      open.push_back(wait.signal->signallers.front());
    }
    for (auto earlier = next.self; earlier != next.stream->pending.begin();) {
      const RecordedCommand& recorded = (--earlier)->recorded;
      if (recorded.holdsLater || next.recorded.followsEarlier)
        open.push_back(&*earlier);
      if (recorded.holdsLater && (recorded.followsEarlier || !next.recorded.followsEarlier))
        break;
    }
  }
  return false;
}

Command* PendingWork::gateAheadOf(Command& command) {
  Command* stall = command.blockerInRing();
  return stall && needsHost(*stall) && !needsHost(command) ? stall : nullptr;
}

/// For a command that nothing holds back in its stream or ring.
bool PendingWork::passWaits(Command& command) {
  for (; command.waitsPassed < command.recorded.waits.size(); ++command.waitsPassed) {
    const EventUse& wait = command.recorded.waits[command.waitsPassed];
    Signal& signal = *wait.signal;
    if (!signal.hasReached(wait.submission))
      return false;
    followSignalsOut(command.clock);
    checkWaitAgainstResets(command, wait);
    signal.readSharedClock();
    command.clock.join(signal.clock);
    if (signal.sharedState) { // another process may have signalled it, after anything that this one did
      command.clock.join(host_);
      command.clock.lastHostAct = nextCommandId();
    }
    if (core_.options.trace && signal.lastCommand != 0)
      command.waitedFor.push_back(signal.lastCommand);
  }
  if (command.isStall)
    passStall(*command.stream->ring);
  return true;
}

bool PendingWork::canRun(Command& command) {
  return !command.running && !blockerInStream(command) && !command.blockerInRing() && passWaits(command) &&
         !hangs(command);
}

/// Nothing if no stream, ring or event holds it back. The step has no command if no pending one would help.
std::optional<Step> PendingWork::firstObstacleTo(Command& command, Search& search) {
  if (Command* blocker = blockerInStream(command))
    return command.recorded.followsEarlier ? firstOn(*command.stream, command.position.number - 1) : Step{blocker};
  while (Command* stall = command.blockerInRing())
    if (blockerInStream(*stall) || !passWaits(*stall)) {
      search.behindStalls.push_back(&command);
      return Step{stall};
    }
  if (!passWaits(command))
    return firstSignallerOf(*command.recorded.waits[command.waitsPassed].signal, search);
  return std::nullopt;
}

Command* PendingWork::runnableFrom(Step step, Search& search) {
  const size_t depth = search.trail.size();
  while (step.command || search.trail.size() > depth) {
    if (!step.command) {
      step = search.trail.back();
      search.trail.pop_back();
    } else if (Command& command = *step.command; std::exchange(command.lastSearch, search.id) != search.id) {
      if (command.running) {
        search.blockedByRunning = &command;
      } else if (const std::optional<Step> obstacle = firstObstacleTo(command, search)) {
        step.holder = command.recorded.holdsLater ? command.position : StreamPosition{};
        search.trail.push_back(std::exchange(step, *obstacle));
        continue;
      } else if (!hangs(command)) {
        return &command;
      }
    }
    step.command = alternativeTo(step);
  }
  return nullptr;
}

Command* PendingWork::runnableFor(Command& command, Search& search) {
  return runnableFrom({&command}, search);
}

Command* PendingWork::runnableFor(Signal& signal, Search& search) {
  return runnableFrom(firstSignallerOf(signal, search), search);
}

Command* PendingWork::runnableFor(Stream& stream, uint64_t lastNumber, Search& search) {
  return runnableFrom(firstOn(stream, lastNumber), search);
}

Command* PendingWork::resume(Search& search) {
  search = {.id = ++lastSearch_, .trail = std::move(search.trail)};
  while (!search.trail.empty()) {
    const Step step = search.trail.back();
    search.trail.pop_back();
    const Stream* stream = open_[step.holder.stream]; // its holders finish in order
    if (!stream || stream->holders.empty() || stream->holders.front()->position.number > step.holder.number)
      continue;
    if (Command* runnable = runnableFor(*step.command, search))
      return runnable;
    search.trail.clear();
  }
  return nullptr;
}

Pinnable& PendingWork::accessesTo(const Storage* storage) {
  return accessIndex_[reinterpret_cast<uintptr_t>(storage) % accessIndex_.size()];
}

Command* PendingWork::runnableForConflict(const Command& command, Search& search) {
  Command* runnable = nullptr;
  for (const Access& access : command.accesses) {
    if (runnable || access.mode == AccessMode::Argument)
      continue;
    size_t seen = 0;
    accessesTo(access.bytes.storage).findPin([&](const Pin& pin) {
      if (pin.user.id >= command.id || ++seen > conflictWindow)
        return true;
      return pin.addresses.overlaps(access.bytes.offsets) && conflicts(access, pin.user) &&
             (runnable = runnableFor(pin.user, search)) != nullptr;
    });
  }
  return runnable;
}

Command& PendingWork::yieldToConflicts(Command& runnable, Search& search) {
  Command* first = &runnable;
  while (Command* earlier = runnableForConflict(*first, search))
    first = earlier;
  return *first;
}

Command* PendingWork::anyRunnable(const Dice& dice) {
  Command* chosen = nullptr;
  uint64_t candidates = 0;
  size_t streams = 0;
  for (auto next = awake_.begin(); next != awake_.end() && streams < streamWindow;) {
    Stream& stream = **next++;
    size_t found = 0;
    for (Command& command : stream.pending) {
      if (canRun(command)) {
        ++found;
        if (dice ? dice() % ++candidates == 0 : !chosen || command.id < chosen->id)
          chosen = &command;
      }
      if (command.recorded.holdsLater || found == (dice ? randomWindow : 1))
        break;
    }
    if (found != 0)
      ++streams;
    else
      parkOrWake(stream); // its event may have been reset since it woke
  }
  return chosen;
}

/// Parks the stream if its first command is behind a stall; or holds back the rest, and waits for a signal that only
/// this process gives.
void PendingWork::parkOrWake(Stream& stream) {
  const Command& front = stream.pending.front();
  if (front.blockerInRing())
    return stream.moveTo(stream.ring->stalls[front.stallsBefore - stream.ring->passed - 1].parked);
  std::list<Stream*>* list = &awake_;
  for (size_t i = front.waitsPassed; front.recorded.holdsLater && i < front.recorded.waits.size(); ++i)
    if (const EventUse& wait = front.recorded.waits[i]; !wait.signal->hasReached(wait.submission)) {
      list = wait.signal->sharedState ? list : &wait.signal->parked;
      break;
    }
  if (stream.listedIn != list)
    stream.moveTo(*list);
}

/// A wait that is at the head of its stream sees the signal now, even if the event is reset a moment later.
void PendingWork::wakeWaitersOf(Signal& signal) {
  for (auto next = signal.parked.begin(); next != signal.parked.end();) {
    Stream& stream = **next++;
    passWaits(stream.pending.front());
    parkOrWake(stream);
  }
}

} // namespace zesim::model
