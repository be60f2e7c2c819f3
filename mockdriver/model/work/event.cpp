#include "mockdriver/model/work/event.h"

#include "mockdriver/model/work/ipc_events.h"
#include "mockdriver/model/work/shared_counter.h"

#include <fmt/core.h>

#include <utility>

namespace zesim::model {
namespace {

void refuseIfCounterBased(Core& core, const Event& event, std::string_view action) {
  if (event.isCounterBased())
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                {.rule = Rule::InvalidState,
                 .message = fmt::format("{} is counter-based, so the host cannot {} it", event.name(), action),
                 .object = &event});
}

} // namespace

Event::Event(Context& context, std::shared_ptr<EventPool> pool, uint32_t index,
             ze_event_pool_counter_based_exp_flags_t counterFlags)
    : ContextObject(context), pool(std::move(pool)), index(index), counterFlags(counterFlags),
      signal(std::make_shared<Signal>()), mayBeConverted_(!isCounterBased() && !this->pool->file) {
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

const std::shared_ptr<Signal>& Event::currentSignal(const Core& core) {
  if (shared && shared->latestNumber() != sharedNumber) {
    sharedNumber = shared->latestNumber();
    signal = shared->latest(core);
  }
  return signal;
}

bool Event::stallsEngine() const {
  constexpr ze_event_pool_flags_t timestamps =
      ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;
  return isCounterBased() || signalScope != 0 || (pool->flags & timestamps) != 0;
}

void Event::convert(const Card& signaller) {
  if (!mayBeConverted_)
    return;
  // Like any counter, it follows its latest signaller. An unused signal stays, for the waits that came first.
  if (!signal->isUnused())
    signal = std::make_shared<Signal>();
  signal->signalledOn = &signaller;
}

void Event::preventConversion() {
  if (std::exchange(mayBeConverted_, false))
    signal->signalledOn = nullptr;
}

std::shared_ptr<Signal> newCounter(const Card& signalledOn) {
  auto signal = std::make_shared<Signal>();
  signal->counts = true;
  signal->signalledOn = &signalledOn;
  return signal;
}

Event& createEvent(Core& core, EventPool& pool, uint32_t index) {
  if (index >= pool.capacity)
    core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                {.rule = Rule::InvalidArgument,
                 .message = fmt::format("index {} is past the {} events of {}", index, pool.capacity, pool.name()),
                 .object = &pool});
  if (const auto other = pool.events.find(index); other != pool.events.end())
    core.report(
        {.rule = Rule::InvalidArgument,
         .message = fmt::format("index {} of {} is still taken by {}", index, pool.name(), other->second->name()),
         .object = other->second});
  Event& event = core.handles.add(std::make_shared<Event>(*pool.context, share(pool), index, pool.counterFlags));
  pool.events.emplace(index, &event);
  return event;
}

void destroyEvent(Core& core, Event& event) {
  if (!event.isCounterBased())
    core.releasing({.object = &event, .action = "destroyed", .user = event.user()});
  if (event.pool) {
    auto entry = event.pool->events.equal_range(event.index).first;
    while (entry->second != &event)
      ++entry;
    event.pool->events.erase(entry);
  }
  core.handles.remove(event);
}

void destroyEventPool(Core& core, Exports& exports, EventPool& pool) {
  const Command* user = nullptr;
  if (!pool.isCounterBased())
    for (auto entry = pool.events.begin(); !user && entry != pool.events.end(); ++entry)
      user = entry->second->user();
  core.releasing({.object = &pool, .action = "destroyed", .user = user});
  if (!user && !pool.events.empty())
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("{} is destroyed before its events", pool.name()),
                 .object = pool.events.begin()->second,
                 .isHousekeeping = true});
  withdrawEvents(exports, pool);
  core.handles.remove(pool);
}

void signalFromHost(Scheduler& scheduler, Event& event) {
  refuseIfCounterBased(scheduler.core, event, "signal");
  if (event.isConverted())
    scheduler.core.refuse(
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        {.rule = Rule::InvalidState,
         .message = fmt::format("the host cannot signal {}, which became counter-based when an in-order immediate "
                                "list of {} signalled it",
                                event.name(), event.signal->signalledOn->name),
         .object = &event,
         .hint = "zeEventHostReset makes it a pool event again"});
  scheduler.signalFromHost(*event.signal);
}

void resetFromHost(Scheduler& scheduler, Event& event) {
  refuseIfCounterBased(scheduler.core, event, "reset");
  const std::shared_ptr<Event> alive = share(event);
  // Work that the host still holds back may use the event again later. Work that needs nothing more from the host
  // could be using it at this moment.
  scheduler.runUsersOf(event, [&](const Command& user) {
    scheduler.core.releasing({.object = &event, .action = "reset", .user = &user});
  });
  event.signal->reset();
  event.signal->signalledOn = nullptr;
}

ze_kernel_timestamp_result_t timestampsOf(const Event& event, Signal& signal) {
  const Device& device = event.signalledBy ? *event.signalledBy : *event.context->driver.devices.front();
  const uint32_t bits = device.properties().kernelTimestampBits;
  const ze_kernel_timestamp_data_t ticks{ticksOf(device, signal.state().startNs, bits),
                                         ticksOf(device, signal.state().endNs, bits)};
  return {.global = ticks, .context = ticks};
}

} // namespace zesim::model
