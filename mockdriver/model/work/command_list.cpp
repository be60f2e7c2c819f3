#include "mockdriver/model/work/command_list.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

#include <utility>

namespace zesim::model {
namespace {

constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;

/// What submission does to memory that an operation names.
void admit(Machine& machine, const RecordedCommand& step) {
  if (!step.operation)
    return;
  step.operation->checkSubmission(machine);
  for (const Access& touch : step.operation->touches)
    if (touch.allocation)
      machine.memory.back(*touch.allocation);
}

void refuseIfLost(const Stream& stream) {
  if (stream.device.card.lost)
    throw Refusal{ZE_RESULT_ERROR_DEVICE_LOST};
}

/// Refuses a recorded step whose memory or events have gone since it was appended.
void checkStillValid(Machine& machine, const CommandList& list, const RecordedCommand& step) {
  if (step.operation && !checkHostMemory(machine, step))
    throw Refusal{invalid};
  if (step.operation)
    for (const Access& touch : step.operation->touches)
      if (touch.allocation && touch.allocation->freed)
        machine.refuse(invalid, {.rule = Rule::UseAfterFree,
                                 .message = fmt::format("{} holds a {} on {}, which has been freed", list.name(),
                                                        step.name(), touch.allocation->name()),
                                 .memory = touch.allocation.get(),
                                 .sites = {{"appended", step.site}}});
  const auto check = [&](const EventUse& use) {
    if (use && use.event->destroyed && !use.signal->counts)
      machine.refuse(invalid,
                     {.rule = Rule::InvalidHandle,
                      .message = fmt::format("{} uses {}, which has been destroyed", list.name(), use.event->name()),
                      .sites = {{"appended", step.site}, {"destroyed", use.event->destroyedAt}}});
  };
  for (const EventUse& wait : step.waits)
    check(wait);
  check(step.signal);
  check(step.reset);
}

} // namespace

void requireOrdinal(Machine& machine, const Device& device, uint32_t ordinal) {
  if (ordinal >= device.queueGroups.size())
    machine.refuse(invalid, {.rule = Rule::InvalidArgument,
                             .message = fmt::format("{} has no queue group {}; it has {}", device.name(), ordinal,
                                                    device.queueGroups.size())});
}

std::shared_ptr<Stream> openStream(Machine& machine, Context& context, Device& device,
                                   const ze_command_queue_desc_t& desc) {
  machine.checkMembership(context, device);
  requireOrdinal(machine, device, desc.ordinal);
  if (const uint32_t engines = device.queueGroups[desc.ordinal].engines; desc.index >= engines)
    machine.refuse(invalid, {.rule = Rule::InvalidArgument,
                             .message = fmt::format("queue group {} of {} has no index {}; it has {}", desc.ordinal,
                                                    device.name(), desc.index, engines)});
  auto stream = std::make_shared<Stream>(context, device, desc.ordinal, desc.index);
  stream->synchronous = desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  machine.scheduler.graph.open(*stream);
  return stream;
}

void checkStreamIdle(Machine& machine, Stream& stream, const Object& owner, std::string_view action) {
  machine.scheduler.runTrailingMarkers(stream);
  if (!stream.pending.empty() && !stream.device.card.lost)
    machine.report({.rule = Rule::InUse,
                    .message = fmt::format("{} is {} before its work has finished", owner.name(), action),
                    .object = &owner,
                    .pending = &stream.pending.front()});
}

Stream& CommandList::requireStream() const {
  if (!stream)
    machine_.refuse(
        invalid,
        {.rule = Rule::InvalidState, .message = fmt::format("{} is not an immediate list", name()), .object = this});
  return *stream;
}

void CommandList::requireOpen() const {
  if (closed_) // Intel's driver accepts the command, which never runs
    machine_.refuse(ZE_RESULT_SUCCESS, {.rule = Rule::InvalidState,
                                        .message = fmt::format("a command is appended to {}, which is closed", name()),
                                        .object = this,
                                        .hint = "zeCommandListReset opens it again"});
  if (stream)
    refuseIfLost(*stream);
}

void CommandList::checkEvent(const Event& event) const {
  if (machine_.checkMembership(*context, event) && !event.isCounterBased() &&
      !event.pool->cards.test(device.card.index))
    machine_.report(
        {.rule = Rule::WrongContext,
         .message = fmt::format("{} is used on {}, which its pool was not made for", event.name(), device.name()),
         .object = event.pool.get()});
}

EventUse CommandList::bindWait(Event& event) const {
  checkEvent(event);
  Signal& signal = *event.signal;
  // The driver skips a wait on a counter that the host has seen complete; otherwise it must import the counter.
  const auto seen = [&] {
    return signal.hasReached(signal.currentSubmission()) && machine_.scheduler.graph.hostKnowsOf(signal.lastPlace);
  };
  if (signal.signalledOn && !seen()) {
    const Direction direction = from(device.card).to(*signal.signalledOn);
    if (const Route& route = machine_.links.route(direction); !route.works)
      machine_.refuse(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                      {.rule = ruleForUsing(route),
                       .message = fmt::format("{} waits for a counter-based event on {}, which it cannot reach",
                                              device.name(), signal.signalledOn->name),
                       .object = &event,
                       .direction = direction});
  }
  return {event.shared_from_this(), event.signal};
}

void CommandList::checkSignal(const Event& event) const {
  checkEvent(event);
  if (!event.isCounterBased())
    return;
  const uint32_t needed = isImmediate() ? ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE
                                        : ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_NON_IMMEDIATE;
  if (!inOrder || (event.counterFlags & needed) == 0)
    machine_.refuse(invalid, {.rule = Rule::InvalidState,
                              .message = fmt::format("{} cannot signal the counter-based {}: {}", name(), event.name(),
                                                     !inOrder        ? "the list is not in-order"
                                                     : isImmediate() ? "the event is for regular lists"
                                                                     : "the event is for immediate lists"),
                              .object = &event});
}

EventUse CommandList::bindSignal(Event& event) const {
  event.signalledBy = &device;
  if (event.isCounterBased()) {
    event.signal = std::make_shared<Signal>();
    event.signal->counts = true;
    event.signal->signalledOn = &device.card;
  }
  return {event.shared_from_this(), event.signal};
}

void CommandList::add(RecordedCommand step, const Events& events) {
  requireOpen();
  step.site = here();
  step.waits.reserve(events.waits.size());
  for (Event* event : events.waits)
    step.waits.push_back(bindWait(*event));
  if (events.signal)
    checkSignal(*events.signal);
  if (stream)
    admit(machine_, step);
  if (events.signal)
    step.signal = bindSignal(*events.signal);

  if (inOrder) {
    step.followsEarlier = step.holdsLater = true;
  } else if (!step.waits.empty() && !step.holdsLater) {
    // The engine stalls on the wait, which holds back later commands; they do not wait for this command's work.
    record({.label = "wait", .site = step.site, .waits = std::move(step.waits), .holdsLater = true});
    step.waits.clear();
  }
  record(std::move(step));
}

void CommandList::record(RecordedCommand step) {
  if (stream)
    machine_.scheduler.submit(*stream, std::move(step));
  else
    steps_.push_back(std::move(step));
}

ze_result_t CommandList::finishAppend() {
  return stream ? machine_.scheduler.submitted(*stream) : ZE_RESULT_SUCCESS;
}

ze_result_t CommandList::append(std::shared_ptr<const Operation> operation, const Events& events) {
  add({.label = "empty command", .operation = std::move(operation)}, events);
  return finishAppend();
}

ze_result_t CommandList::appendBarrier(const Events& events, std::shared_ptr<const Operation> operation) {
  add({.label = "barrier", .operation = std::move(operation), .followsEarlier = true, .holdsLater = true}, events);
  return finishAppend();
}

ze_result_t CommandList::appendWait(const Events& events) {
  add({.label = "wait", .holdsLater = true}, events);
  return finishAppend();
}

ze_result_t CommandList::appendSignal(Event& event) {
  add({.label = "signal", .followsEarlier = true}, {.signal = &event});
  return finishAppend();
}

ze_result_t CommandList::appendReset(Event& event) {
  if (event.isCounterBased())
    machine_.refuse(invalid, {.rule = Rule::InvalidState,
                              .message = fmt::format("{} is counter-based, so it cannot be reset", event.name()),
                              .object = &event});
  checkEvent(event);
  add({.label = "reset", .reset = {event.shared_from_this(), event.signal}, .followsEarlier = true, .holdsLater = true},
      {});
  return finishAppend();
}

ze_result_t CommandList::appendLists(std::span<CommandList* const> lists, const Events& events) {
  requireStream();
  for (const CommandList* list : lists)
    list->checkExecution(*stream);
  if (events.signal)
    checkSignal(*events.signal);
  add({.label = "barrier", .followsEarlier = true, .holdsLater = true}, {.waits = events.waits});
  for (CommandList* list : lists)
    list->submitTo(*stream);
  return appendBarrier({.signal = events.signal});
}

void CommandList::close() {
  if (stream)
    return;
  if (std::exchange(closed_, true))
    machine_.report({.rule = Rule::InvalidState, .message = fmt::format("{} is closed twice", name()), .object = this});
}

void CommandList::checkIdle(std::string_view action) {
  if (stream)
    return checkStreamIdle(machine_, *stream, *this, action);
  if (const std::shared_ptr<Stream> target = lastTarget_.lock(); target && pendingUses != 0)
    machine_.scheduler.runTrailingMarkers(*target);
  machine_.checkIdle(*this, action);
}

void CommandList::reset() {
  checkIdle("reset");
  steps_.clear();
  closed_ = false;
}

void CommandList::destroy() {
  checkIdle("destroyed");
  if (stream)
    machine_.scheduler.graph.close(*stream);
  machine_.handles.remove(*this);
}

void CommandList::checkExecution(const Stream& target) const {
  const auto refuse = [&](ze_result_t result, Rule rule, std::string_view why) {
    machine_.refuse(
        result,
        {.rule = rule, .message = fmt::format("{} cannot run on {}: {}", name(), target.name, why), .object = this});
  };
  if (stream)
    refuse(invalid, Rule::InvalidState, "it is an immediate list");
  if (!closed_)
    refuse(invalid, Rule::InvalidState, "it is not closed");
  if (context != target.context)
    refuse(invalid, Rule::WrongContext,
           fmt::format("it belongs to {}, not {}", context->name(), target.context->name()));
  if (&device.card != &target.device.card)
    refuse(invalid, Rule::WrongContext, fmt::format("it was made for {}, not {}", device.name(), target.device.name()));
  if (ordinal != target.ordinal)
    refuse(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, Rule::InvalidArgument,
           fmt::format("it was made for queue group {}, not {}", ordinal, target.ordinal));
  refuseIfLost(target);
  for (const RecordedCommand& step : steps_) {
    checkStillValid(machine_, *this, step);
    admit(machine_, step);
  }
}

void CommandList::submitTo(Stream& target) {
  lastTarget_ = target.weak_from_this();
  for (const RecordedCommand& step : steps_) {
    if (step.signal) // a counter-based event follows the latest submission that signals it
      static_cast<Event&>(*step.signal.event).signal = step.signal.signal;
    machine_.scheduler.submit(target, step, shared_from_this());
  }
  machine_.scheduler.submit(target,
                            {.label = "end of list", .site = here(), .followsEarlier = true, .holdsLater = true});
}

} // namespace zesim::model
