#include "mockdriver/model/schedule/pending_work.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace zesim::model {
namespace {

using Behaviour = topology::DeviceFault::Behaviour;

/// Virtual time that the host spends on a submission or a reading of the clock.
constexpr uint64_t hostStepNs = 1000;
/// Virtual time of a command that does no work. It spans several ticks of any device's timer.
constexpr uint64_t emptyCommandNs = 500;
/// Past this many signals to other processes, the two oldest count as one. That can only hide a race.
constexpr size_t maxSignalsOut = 64;

Pin::Use useOf(AccessMode mode) {
  if (mode == AccessMode::Argument)
    return Pin::Use::Names;
  return writes(mode) ? Pin::Use::Writes : Pin::Use::Reads;
}

bool mayWriteHostMemory(const Command& command) {
  return command.mayHaveWrittenHostMemory || std::ranges::any_of(command.accesses, [](const Access& access) {
           return writes(access.mode) && access.hostCanAccess();
         });
}

/// In a timeline, what a bare wait waited for belongs to the command that it holds back.
void passArrowsOn(Command& command) {
  const auto next = std::next(command.self);
  if (command.recorded.holdsLater && !command.recorded.operation && !command.recorded.signal &&
      next != command.stream->pending.end())
    next->waitedFor = std::exchange(command.waitedFor, {});
}

/// Before the event is set.
void writeSharedClock(const Signal& signal) {
  node::advance(signal.sharedState->letGoAt, signal.clock.letGoAt);
  node::advance(signal.sharedState->signalSeen, signal.clock.signalSeen);
}

} // namespace

PendingWork::PendingWork(Memory& memory) : core_(memory.core), memory_(memory) {
  if (!core_.ledger.path().empty())
    waitBoard_.emplace(core_.ledger);
}

void PendingWork::letGo(VectorClock& clock, std::chrono::steady_clock::time_point now) const {
  clock.letGoAt = node::stampOf(now);
  if (waitBoard_) // any host may have told this one
    clock.signalSeen = std::max<uint64_t>(clock.signalSeen, waitBoard_->signalKnownToHosts());
}

void PendingWork::noteSignalOut(const Command& command, node::Stamp stamp) {
  VectorClock positions = signalsOut_.empty() ? VectorClock() : signalsOut_.back().positions;
  positions.joinPositions(command.clock);
  positions.forget(settled_);
  signalsOut_.push_back({stamp, std::move(positions)});
  if (signalsOut_.size() > maxSignalsOut) {
    signalsOut_[1].stamp = signalsOut_[0].stamp;
    signalsOut_.pop_front();
  }
}

/// The rule of check/rank_races.h, for order that leaves this process and comes back.
void PendingWork::followSignalsOut(VectorClock& clock) const {
  if (signalsOut_.empty())
    return;
  const auto later = std::ranges::upper_bound(signalsOut_, clock.signalSeen, {}, &SignalOut::stamp);
  if (later != signalsOut_.begin())
    clock.joinPositions(std::prev(later)->positions);
}

void PendingWork::kernelWritesHostMemory(Command& kernel) {
  if (!std::exchange(kernel.mayHaveWrittenHostMemory, true) && kernel.isWatched)
    hostLearned(kernel.clock);
}

void PendingWork::kernelTalksToProcesses(Command& kernel) {
  if (!std::exchange(kernel.talksToProcesses, true))
    noteSignalOut(kernel, node::stampOf());
}

void PendingWork::open(Stream& stream, Taker taker) {
  if (retired_.empty()) {
    stream.last = {.stream = static_cast<uint32_t>(settled_.size())};
    settled_.push_back(0);
    open_.push_back(nullptr);
  } else {
    stream.last = retired_.back();
    retired_.pop_back();
  }
  open_[stream.last.stream] = &stream;
  Engine& engine = engines_[{&stream.device, stream.ordinal, stream.index}];
  stream.engineFreeAtNs = &engine.freeAtNs;
  if (taker != Taker::Host)
    stream.ring = taker == Taker::Engine ? &engine.ring : &engine.lowPriorityRing;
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
  const bool wasIdle = stream.pending.empty();
  if (wasIdle) {
    stream.busyIndex = busy_.size();
    busy_.push_back(stream.shared_from_this());
    ++stream.context->busyStreams;
  }
  Command& command = stream.pending.emplace_back(std::move(recorded), stream, std::move(list));
  command.self = std::prev(stream.pending.end());
  command.id = ++lastCommand_;
  command.lastAllocation = memory_.lastSerial();
  ++stream.last.number;
  command.position = stream.last;
  if (command.recorded.operation && command.recorded.operation->isKernel)
    stream.lastLaunch = stream.last.number;
  ++pendingCount_;
  ++version_;

  readClockNs();
  command.clock = host_;
  command.clock.lastHostAct = command.id;
  command.submittedAt = std::chrono::steady_clock::now();
  letGo(command.clock, command.submittedAt);
  command.clock.join(command.recorded.followsEarlier ? stream.done : stream.gate);
  if (command.recorded.followsEarlier)
    stream.followers.push_back(&command);
  if (command.recorded.holdsLater)
    stream.holders.push_back(&command);

  for (EventUse& wait : command.recorded.waits)
    wait.submission = wait.signal->currentSubmission();
  enterRing(command);
  if (command.recorded.reset)
    ++command.recorded.reset.signal->pendingResets;
  if (Signal* signal = command.recorded.signal.signal.get()) {
    ++signal->submissions;
    command.amongSignallers = signal->signallers.insert(signal->signallers.end(), &command);
    if (signal->sharedState)
      sharedSignallers_.emplace(command.id, &command);
  }
  if (wasIdle)
    parkOrWake(stream);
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
  command.pins.reserve(2 * command.accesses.size() + 2); // a signal, and a wait or a module
  for (const Access& access : command.accesses)
    if (access.mode != AccessMode::Argument)
      command.pin(accessesTo(access.bytes.storage), useOf(access.mode), access.bytes.offsets);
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

bool PendingWork::findsPlainMemory(const Command& command) {
  const RecordedCommand& recorded = command.recorded;
  return std::ranges::all_of(recorded.operation->operands, [&](const Operand& operand) {
    return operand.holder || checkPlainMemory(core_, operand, {recorded.name(), recorded.site});
  });
}

std::pair<uint64_t, uint64_t> PendingWork::timesOf(const Command& command) const {
  if (command.endNs != 0)
    return {command.startNs, command.endNs};
  // Only work occupies an engine: a wait that was run early must not delay other streams.
  const Operation* operation = command.recorded.operation.get();
  const uint64_t startNs = std::max(command.clock.timeNs, operation ? *command.stream->engineFreeAtNs : 0);
  return {startNs, startNs + std::max(emptyCommandNs, operation ? operation->durationNs(command) : 0)};
}

void PendingWork::run(Command& command, bool hostMayWatch) {
  Stream& stream = *command.stream;
  Card& card = stream.device.card;
  const Operation* operation = command.recorded.operation.get();
  if (operation && card.faultIsDue(Behaviour::Lost))
    core_.ledger.markLost(card.index);
  command.clock.lost |= card.isLost();
  followSignalsOut(command.clock);
  command.clock.forget(settled_);

  std::tie(command.startNs, command.endNs) = timesOf(command);
  if (operation)
    *stream.engineFreeAtNs = command.endNs;
  if (operation && !command.clock.lost && findsPlainMemory(command)) {
    core_.ledger.countWork(stream.device.place());
    core_.observer->starting(command);
    command.runner = this;
    command.isWatched = hostMayWatch || !operation->endsByItself;
    operation->run(command);
    if (meter)
      meter(command);
  }
  // It may have waited for a message, from this host or from another process.
  const bool mayHaveWaited = command.mayHaveHeardFromHost || (operation && operation->isHostFunction);
  if (mayHaveWaited)
    command.clock.joinPositions(host_);
  if (command.talksToProcesses && !signalsOut_.empty())
    command.clock.joinPositions(signalsOut_.back().positions);
  passArrowsOn(command);
  core_.observer->finished(command);

  command.clock.add(command.position);
  if (mayHaveWaited) {
    command.clock.lastHostAct = nextCommandId();
    letGo(command.clock, std::chrono::steady_clock::now());
  }
  if (command.syncsThroughMemory)
    command.clock.signalSeen = node::stampOf();
  if (command.talksToProcesses)
    noteSignalOut(command, command.clock.signalSeen);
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
    resetCheckingWaits(command);
  if (command.recorded.opensSpan)
    stream.spanStartNs = command.endNs;
  if (Signal* signal = command.recorded.signal.signal.get()) {
    signal->clock.forget(settled_);
    signal->clock.join(command.clock);
    if (signal->sharedState) {
      signal->clock.signalSeen = node::stampOf();
      noteSignalOut(command, signal->clock.signalSeen);
      writeSharedClock(*signal);
    }
    signal->lastCommand = command.id;
    signal->lastPosition = command.position;
    signal->leftToParent = false;
    ++signal->completions;
    if (signal->counter.value)
      *signal->counter.value = signal->completions;
    signal->state().startNs = command.recorded.closesSpan ? stream.spanStartNs : command.startNs;
    signal->state().endNs = command.endNs;
    signal->state().isSet = 1;
    wakeWaitersOf(*signal);
  }

  if (!std::exchange(stream.finishedUnseen, true))
    finishedUnseen_.insert(stream.last.stream);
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
  if (command.recorded.reset)
    --command.recorded.reset.signal->pendingResets;
  if (Signal* signal = command.recorded.signal.signal.get()) {
    signal->signallers.erase(command.amongSignallers);
    sharedSignallers_.erase(command.id);
  }
  command.pins.clear();
  command.accesses.clear();
  sparePins_.swap(command.pins);
  spareAccesses_.swap(command.accesses);

  Stream& stream = *command.stream;
  if (stream.listedIn != &awake_) // the command may hold the last reference to the signal
    stream.moveTo(awake_);
  stream.pending.erase(command.self);
  --pendingCount_;
  ++version_;
  if (!stream.pending.empty())
    return parkOrWake(stream);
  stream.moveTo(stream.idle);
  --stream.context->busyStreams;
  if (stream.closed)
    retire(stream);
  busy_.back()->busyIndex = stream.busyIndex;
  std::swap(busy_[stream.busyIndex], busy_.back());
  busy_.pop_back();
}

void PendingWork::abandonAll() {
  for (const std::shared_ptr<Stream>& stream : busy_)
    while (stream->ring && !stream->ring->stalls.empty())
      passStall(*stream->ring);
  while (!busy_.empty()) {
    Stream& stream = *busy_.back();
    stream.followers.clear();
    stream.holders.clear();
    remove(stream.pending.front());
  }
}

void PendingWork::loseWorkOf(Stream& stream) {
  for (Command& command : stream.pending) {
    command.clock.lost |= !command.running;
    command.waitsPassed = command.recorded.waits.size();
  }
  parkOrWake(stream);
  ++version_;
}

void PendingWork::leaveAllToParent() {
  if (waitBoard_)
    waitBoard_->forked();
  if (waitBoard_ && core_.options.isolated) // the board lies beside the ledger, which may be a new one
    try {
      waitBoard_.emplace(core_.ledger);
    } catch (const std::system_error& error) {
      core_.observer->failed(std::string("a forked process cannot share its waits: ") + error.what());
    }
  const bool leavesWork = std::ranges::any_of(busy_, [](const std::shared_ptr<Stream>& stream) {
    return std::ranges::any_of(stream->pending,
                               [](const Command& command) { return command.recorded.operation != nullptr; });
  });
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
  followSignalsOut(host_);
  host_.lost = false;
  if (pendingCount_ == 0)
    host_.settleInto(settled_);
  if (waitBoard_)
    node::advance(waitBoard_->signalKnownToHosts(), host_.signalSeen);
  if (core_.observer)
    core_.observer->hostLearned();
}

void PendingWork::hostLearnedOfAllFinished() {
  for (const uint32_t number : finishedUnseen_)
    if (Stream* stream = open_[number]) {
      stream->finishedUnseen = false;
      hostLearned(stream->done);
    }
  finishedUnseen_.clear();
}

std::vector<std::shared_ptr<Stream>> PendingWork::unsettledStreams() const {
  std::vector<std::shared_ptr<Stream>> streams;
  for (Stream* stream : open_)
    if (stream && !isSettled(stream->last))
      streams.push_back(stream->shared_from_this());
  return streams;
}

void PendingWork::signalFromHost(Signal& signal) {
  signal.state().startNs = signal.state().endNs = readClockNs();
  signal.clock.join(host_);
  signal.clock.lastHostAct = nextCommandId();
  letGo(signal.clock, std::chrono::steady_clock::now());
  if (signal.sharedState)
    writeSharedClock(signal);
  signal.lastCommand = 0;
  signal.state().isSet = 1;
  wakeWaitersOf(signal);
  ++version_;
}

uint64_t PendingWork::readClockNs() {
  return host_.timeNs += hostStepNs;
}

} // namespace zesim::model
