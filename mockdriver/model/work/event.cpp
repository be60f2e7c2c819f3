#include "mockdriver/model/work/event.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/shared_file.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

void refuseIfCounterBased(Machine& machine, const Event& event, std::string_view action) {
  if (event.isCounterBased())
    machine.refuse(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                   {.rule = Rule::InvalidState,
                    .message = fmt::format("{} is counter-based, so the host cannot {} it", event.name(), action),
                    .object = &event});
}

} // namespace

Event::Event(Context& context, std::shared_ptr<EventPool> pool, uint32_t index,
             ze_event_pool_counter_based_exp_flags_t counterFlags)
    : ContextObject(context), pool(std::move(pool)), index(index), counterFlags(counterFlags),
      signal(std::make_shared<Signal>()) {
  if (isCounterBased()) {
    signal->counts = true;
    signal->submissions = signal->completions = 1; // it starts complete
  } else if (this->pool->file) {
    signal->file = this->pool->file;
    signal->sharedState = reinterpret_cast<EventState*>(signal->file->contents()) + index;
    if (!this->pool->opened)
      signal->reset();
  }
}

Event& createEvent(Machine& machine, EventPool& pool, uint32_t index) {
  if (index >= pool.capacity)
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   {.rule = Rule::InvalidArgument,
                    .message = fmt::format("index {} is past the {} events of {}", index, pool.capacity, pool.name()),
                    .object = &pool});
  if (const auto other = pool.events.find(index); other != pool.events.end())
    machine.report(
        {.rule = Rule::InvalidArgument,
         .message = fmt::format("index {} of {} is still taken by {}", index, pool.name(), other->second->name()),
         .object = other->second});
  Event& event = machine.handles.add(std::make_shared<Event>(*pool.context, share(pool), index, pool.counterFlags));
  pool.events.emplace(index, &event);
  return event;
}

void destroyEvent(Machine& machine, Event& event) {
  if (!event.isCounterBased())
    machine.checkIdle(event, "destroyed");
  if (event.pool) {
    auto entry = event.pool->events.equal_range(event.index).first;
    while (entry->second != &event)
      ++entry;
    event.pool->events.erase(entry);
  }
  machine.handles.remove(event);
}

void destroyEventPool(Machine& machine, EventPool& pool) {
  const Command* user = nullptr;
  if (!pool.isCounterBased())
    for (auto entry = pool.events.begin(); !user && entry != pool.events.end(); ++entry)
      user = machine.scheduler.findUser(*entry->second);
  if (user)
    machine.report({.rule = Rule::InUse,
                    .message = fmt::format("{} is destroyed while pending work needs one of its events", pool.name()),
                    .object = &pool,
                    .pending = user});
  else if (!pool.events.empty())
    machine.report({.rule = Rule::Suspicious,
                    .message = fmt::format("{} is destroyed before its events", pool.name()),
                    .object = pool.events.begin()->second});
  machine.ipc.withdraw(pool);
  machine.handles.remove(pool);
}

void signalFromHost(Machine& machine, Event& event) {
  refuseIfCounterBased(machine, event, "signal");
  machine.scheduler.signalFromHost(*event.signal);
}

void resetFromHost(Machine& machine, Event& event) {
  refuseIfCounterBased(machine, event, "reset");
  const std::shared_ptr<Event> alive = share(event);
  // Work that the host still holds back may use the event again later. Work that needs nothing more from the host
  // could be using it at this moment.
  if (const std::optional<Site> user = machine.scheduler.runUsersOf(event))
    machine.report({.rule = Rule::InUse,
                    .message = fmt::format("{} is reset while pending work needs it", event.name()),
                    .object = &event,
                    .sites = {{"pending", *user}}});
  event.signal->reset();
}

ze_kernel_timestamp_result_t timestampsOf(Signal& signal, const Device& device) {
  const ze_kernel_timestamp_data_t ticks{ticksOf(device, signal.state().startNs, kernelTimestampBits),
                                         ticksOf(device, signal.state().endNs, kernelTimestampBits)};
  return {.global = ticks, .context = ticks};
}

} // namespace zesim::model
