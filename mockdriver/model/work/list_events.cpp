// What it takes for a list to wait for an event or to signal it.

#include "mockdriver/model/work/command_list.h"

#include <fmt/core.h>

namespace zesim::model {

void CommandList::checkEvent(const Event& event) const {
  if (core_.checkMembership(*context, event) && !event.isCounterBased() && !event.pool->cards.test(device.card.index))
    core_.report(
        {.rule = Rule::WrongContext,
         .message = fmt::format("{} is used on {}, which its pool was not made for", event.name(), device.name()),
         .object = event.pool.get()});
}

Capture* CommandList::captureOf(const Events& events) const {
  if (capture)
    return capture;
  for (const Event* event : events.waits)
    if (event->capture)
      return event->capture;
  return events.signal ? events.signal->capture : nullptr;
}

EventUse CommandList::bindWait(Event& event) const {
  checkEvent(event);
  Signal& signal = *event.currentSignal(core_);
  if (!isImmediate() && !event.isConverted())
    event.preventConversion();
  // An immediate list skips a wait on a counter that the host has seen complete; otherwise it must import the counter.
  const auto seen = [&] {
    return isImmediate() && signal.hasReached(signal.currentSubmission()) &&
           scheduler_.work.hostKnowsOf(signal.lastPosition);
  };
  if (signal.signalledOn && !seen()) {
    const Direction direction = from(device.card).to(*signal.signalledOn);
    if (const Route& route = core_.links.route(direction); !route.works)
      core_.refuse(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                   {.rule = ruleForUsing(route),
                    .message = fmt::format("{} waits for a counter-based event on {}, which it cannot reach",
                                           device.name(), signal.signalledOn->name),
                    .object = &event,
                    .direction = direction,
                    .hint = event.isConverted() ? "this device makes a pool event counter-based when an in-order "
                                                  "immediate list signals it: signal it from an out-of-order list"
                                                : ""});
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
    core_.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 {.rule = Rule::InvalidState,
                  .message = fmt::format("{} cannot signal the counter-based {}: {}", name(), event.name(),
                                         !inOrder        ? "the list is not in-order"
                                         : isImmediate() ? "the event is for regular lists"
                                                         : "the event is for immediate lists"),
                  .object = &event});
}

EventUse CommandList::bindSignal(Event& event) const {
  event.signalledBy = &device;
  if (event.isCounterBased()) {
    event.signal = newCounter(device.card);
  } else if (device.properties().convertsPoolEvents && inOrder && isImmediate()) {
    event.convert(device.card);
  } else {
    event.preventConversion();
  }
  return {event.shared_from_this(), event.signal};
}

} // namespace zesim::model
