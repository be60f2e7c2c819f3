#include "mockdriver/model/work/command_list.h"

#include "mockdriver/model/work/capture.h"
#include "mockdriver/model/work/submission.h"

#include <fmt/core.h>

#include <utility>

namespace zesim::model {

void requireOrdinal(Core& core, const Device& device, uint32_t ordinal) {
  if (ordinal >= device.queueGroups.size())
    core.refuse(invalid, {.rule = Rule::InvalidArgument,
                          .message = fmt::format("{} has no queue group {}; it has {}", device.name(), ordinal,
                                                 device.queueGroups.size())});
}

std::shared_ptr<Stream> openStream(Scheduler& scheduler, Context& context, Device& device,
                                   const ze_command_queue_desc_t& desc) {
  Core& core = scheduler.core;
  core.checkMembership(context, device);
  requireOrdinal(core, device, desc.ordinal);
  if (const uint32_t engines = device.queueGroups[desc.ordinal].engines; desc.index >= engines)
    core.refuse(invalid, {.rule = Rule::InvalidArgument,
                          .message = fmt::format("queue group {} of {} has no index {}; it has {}", desc.ordinal,
                                                 device.name(), desc.index, engines)});
  auto stream = std::make_shared<Stream>(context, device, desc.ordinal, desc.index);
  stream->synchronous = desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  const bool isLow =
      desc.priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW && device.queueGroups[desc.ordinal].computes;
  scheduler.work.open(*stream, isLow ? PendingWork::Taker::EngineAtLowPriority : PendingWork::Taker::Engine);
  return stream;
}

void checkStreamIdle(Scheduler& scheduler, Stream& stream, const Object& owner, std::string_view action) {
  scheduler.runTrailingMarkers(stream);
  scheduler.core.releasing({.object = &owner, .action = action, .user = stream.user()});
}

Stream& CommandList::requireStream() const {
  if (!stream)
    core_.refuse(
        invalid,
        {.rule = Rule::InvalidState, .message = fmt::format("{} is not an immediate list", name()), .object = this});
  return *stream;
}

void CommandList::requireOpen() const {
  if (closed_) // Intel's driver accepts the command, which never runs
    core_.refuse(ZE_RESULT_SUCCESS, {.rule = Rule::InvalidState,
                                     .message = fmt::format("a command is appended to {}, which is closed", name()),
                                     .object = this,
                                     .hint = "zeCommandListReset opens it again"});
  if (stream)
    refuseIfLost(*stream);
}

void CommandList::add(RecordedCommand&& command, const Events& events) {
  requireOpen();
  if (Capture* concerned = captureOf(events))
    concerned->admit(*this, events);
  command.site = here();
  command.waits.reserve(events.waits.size());
  for (Event* event : events.waits)
    command.waits.push_back(bindWait(*event));
  if (events.signal)
    checkSignal(*events.signal);
  if (stream)
    backOperands(command);
  if (events.signal)
    command.signal = bindSignal(*events.signal);

  if (inOrder && stream) { // a regular list gets this order when it is submitted
    command.followsEarlier = command.holdsLater = true;
  } else if (!command.waits.empty() && !command.holdsLater) {
    // The engine stalls on the wait, which holds back later commands; they do not wait for this command's work.
    record({.label = "wait", .site = command.site, .waits = std::move(command.waits), .holdsLater = true});
    command.waits.clear();
  }
  record(std::move(command));
}

void CommandList::record(RecordedCommand&& command) {
  if (capture)
    capture->record(*this, std::move(command));
  else if (stream)
    submitAndPublish(scheduler_, *stream, std::move(command));
  else
    commands_.push_back(std::move(command));
}

ze_result_t CommandList::finishAppend() {
  return stream ? scheduler_.submitted(*stream) : ZE_RESULT_SUCCESS;
}

ze_result_t CommandList::append(std::shared_ptr<const Operation> operation, const Events& events) {
  add({.label = "empty command", .operation = std::move(operation)}, events);
  return finishAppend();
}

ze_result_t CommandList::runOnHost(std::shared_ptr<const Operation> operation, const Events& events) {
  if (captureOf(events))
    return append(std::move(operation), events);
  requireOpen();
  const std::shared_ptr<Object> alive = shared_from_this();
  RecordedCommand command{.site = here(), .operation = std::move(operation)};
  for (Event* event : events.waits) {
    checkEvent(*event);
    command.waits.push_back({event->shared_from_this(), event->currentSignal(core_)});
  }
  if (events.signal) {
    checkSignal(*events.signal);
    command.signal.event = events.signal->shared_from_this();
  }
  backOperands(command);

  const auto require = [](ze_result_t result) {
    if (result != ZE_RESULT_SUCCESS)
      throw Refusal{result};
  };
  const uint64_t version = scheduler_.work.version();
  const bool followsEarlier = std::exchange(hasBarrierOrWait_, false) || inOrder;
  for (const EventUse& wait : std::exchange(command.waits, {}))
    require(scheduler_.waits.wait(*wait.event, wait.signal, waitForever));
  if (followsEarlier)
    require(scheduler_.waits.wait(*stream, waitForever));
  if (scheduler_.work.version() != version) // the waits dropped the lock
    checkStillValid(core_, *this, device, command);
  if (events.signal)
    command.signal = bindSignal(*events.signal);

  // On a stream of its own, since nothing that the list still has pending holds it back.
  const auto host = std::make_shared<Stream>(*context, device, ordinal, stream->index);
  host->name = stream->name;
  host->synchronous = true;
  scheduler_.work.open(*host, PendingWork::Taker::Host);
  submitAndPublish(scheduler_, *host, std::move(command));
  scheduler_.work.close(*host);
  return scheduler_.submitted(*host);
}

ze_result_t CommandList::appendBarrier(const Events& events, std::shared_ptr<const Operation> operation) {
  add({.label = "barrier", .operation = std::move(operation), .followsEarlier = true, .holdsLater = true}, events);
  hasBarrierOrWait_ = true;
  return finishAppend();
}

ze_result_t CommandList::appendWait(const Events& events) {
  add({.label = "wait", .holdsLater = true}, events);
  hasBarrierOrWait_ = true;
  return finishAppend();
}

bool CommandList::stallsFor(const Event& event) const {
  return !group().computes || event.stallsEngine();
}

ze_result_t CommandList::appendSignal(Event& event) {
  add({.label = "signal", .followsEarlier = stallsFor(event), .holdsLater = true}, {.signal = &event});
  return finishAppend();
}

ze_result_t CommandList::appendReset(Event& event) {
  if (event.isCounterBased())
    core_.refuse(invalid, {.rule = Rule::InvalidState,
                           .message = fmt::format("{} is counter-based, so it cannot be reset", event.name()),
                           .object = &event});
  checkEvent(event);
  event.preventConversion();
  add({.label = "reset",
       .reset = {event.shared_from_this(), event.signal},
       .followsEarlier = stallsFor(event),
       .holdsLater = true},
      {});
  return finishAppend();
}

void CommandList::startSeveral(const Events& events) {
  if (capture)
    capture->refuseCall(*this);
  for (const Event* event : events.waits)
    if (event->capture)
      event->capture->refuseCall(*event);
  if (events.signal && events.signal->capture) // the barrier at the end would be refused too late
    events.signal->capture->admit(*this, {.signal = events.signal});
  if (events.signal)
    checkSignal(*events.signal);
  add({.label = "wait", .holdsLater = true, .opensSpan = true}, {.waits = events.waits});
}

ze_result_t CommandList::finishSeveral(Event* signal) {
  add({.label = "barrier", .followsEarlier = true, .holdsLater = true, .closesSpan = true}, {.signal = signal});
  hasBarrierOrWait_ = true;
  return finishAppend();
}

ze_result_t CommandList::appendLists(std::span<CommandList* const> lists, const Events& events) {
  requireStream();
  for (const CommandList* list : lists)
    list->checkExecution(*stream);
  startSeveral(events);
  for (CommandList* list : lists)
    list->submitTo(*stream);
  return finishSeveral(events.signal);
}

void CommandList::close() {
  closed_ = !stream;
}

void CommandList::runTrailingMarkers() const {
  if (const std::shared_ptr<Stream> target = lastTarget_.lock(); target && isPinned())
    scheduler_.runTrailingMarkers(*target);
}

void CommandList::checkIdle(std::string_view action) {
  if (stream)
    return checkStreamIdle(scheduler_, *stream, *this, action);
  runTrailingMarkers();
  core_.releasing({.object = this, .action = action, .user = user()});
}

void CommandList::reset() {
  checkIdle("reset");
  commands_.clear();
  closed_ = false;
}

void CommandList::destroy() {
  checkIdle("destroyed");
  if (stream)
    scheduler_.work.close(*stream);
  core_.handles.remove(*this);
}

void CommandList::checkExecution(const Stream& target) const {
  if (stream || !closed_)
    core_.refuse(invalid, {.rule = Rule::InvalidState,
                           .message = fmt::format("{} cannot run on {}: it is {}", name(), target.name,
                                                  stream ? "an immediate list" : "not closed"),
                           .object = this});
  checkTarget(core_, *this, device, ordinal, target);
  for (const RecordedCommand& command : commands_) {
    checkStillValid(core_, *this, device, command);
    backOperands(command);
  }
  runTrailingMarkers();
}

/// Intel's driver writes the way back to the queue into the list's end, so a run that has yet to get there goes astray.
void CommandList::checkDeviceHasLeft() const {
  const Pin* end = findPin([&](const Pin& pin) {
    const StreamPosition position = pin.user.position;
    return position.stream == end_.stream && position.number == end_.number && pin.forbidsRelease();
  });
  core_.releasing(
      {.object = this,
       .action = "executed again",
       .user = userOf(end),
       .hint = "submission rewrites the end of a list: wait for its last run first, or record a second list"});
}

void CommandList::submitTo(Stream& target) {
  checkDeviceHasLeft();
  lastTarget_ = target.weak_from_this();
  bool followsOwnWork = false;
  for (const RecordedCommand& recorded : commands_) {
    RecordedCommand command = recorded;
    if (command.signal && eventOf(command.signal).isCounterBased()) // it follows its latest signaller
      eventOf(command.signal).signal = command.signal.signal;
    // The order is the list's own: it does not reach the lists before and after. The driver may stall for an event.
    if (inOrder) {
      command.followsEarlier |= followsOwnWork;
      command.holdsLater |= &recorded != &commands_.back() || command.signal;
      followsOwnWork |= command.operation != nullptr;
    }
    submitAndPublish(scheduler_, target, std::move(command), shared_from_this());
  }
  end_ = target.last;
}

} // namespace zesim::model
