#include "adapter/core/event_store.h"

#include "adapter/core/context.h"
#include "adapter/core/error.h"

namespace zesim::adapter {

ze_event_handle_t EventStore::take(EventKind kind) {
  const std::lock_guard lock(mutex_);
  Stock& stock = stocks_[static_cast<size_t>(kind)];
  if (!stock.idle.empty()) {
    ze_event_handle_t event = stock.idle.back();
    if (kind != EventKind::Counter)
      ZESIM_CALL(context_.ze(), zeEventHostReset, event);
    stock.idle.pop_back();
    return event;
  }

  if (stock.all.size() == stock.pools.size() * eventsPerPool)
    stock.pools.push_back(createPool(kind));
  const ze_event_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
      .index = static_cast<uint32_t>(stock.all.size() % eventsPerPool),
      .signal = kind == EventKind::Unscoped ? 0 : ze_event_scope_flags_t{ZE_EVENT_SCOPE_FLAG_HOST},
      .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  ZESIM_CALL(context_.ze(), zeEventCreate, stock.pools.back(), &description, &event);
  stock.all.push_back(event);
  return event;
}

void EventStore::giveBack(EventKind kind, ze_event_handle_t event) {
  const std::lock_guard lock(mutex_);
  stocks_[static_cast<size_t>(kind)].idle.push_back(event);
}

ze_event_pool_handle_t EventStore::createPool(EventKind kind) {
  const ze_event_pool_counter_based_exp_desc_t counter{.stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
                                                       .flags = ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
  ze_event_pool_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = eventsPerPool};
  if (kind == EventKind::Timed)
    description.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  if (kind == EventKind::Counter)
    description.pNext = &counter;

  std::vector<ze_device_handle_t> devices = context_.deviceHandles();
  ze_event_pool_handle_t pool = nullptr;
  ZESIM_CALL(context_.ze(), zeEventPoolCreate, context_.handle(), &description, static_cast<uint32_t>(devices.size()),
             devices.data(), &pool);
  return pool;
}

void EventStore::destroyAll() noexcept {
  for (const Stock& stock : stocks_) {
    for (ze_event_handle_t event : stock.all)
      ZESIM_CALL_OR_WARN(context_.adapter(), zeEventDestroy, event);
    for (ze_event_pool_handle_t pool : stock.pools)
      ZESIM_CALL_OR_WARN(context_.adapter(), zeEventPoolDestroy, pool);
  }
}

} // namespace zesim::adapter
