#include "mockdriver/api/arguments.h"
#include "mockdriver/api/vendor.h"
#include "mockdriver/model/work/capture.h"
#include "mockdriver/model/work/ipc_events.h"
#include "mockdriver/model/work/shared_counter.h"

#include <bit>

namespace zesim::api {
namespace {

using model::Context;
using model::Device;
using model::Event;
using model::EventPool;

constexpr ze_event_scope_flags_t allScopes = 7;
/// The descriptors, new and old, that only tune how the host waits.
constexpr uint32_t syncModeTypes[] = {0x0002003C, 0x00030016};

/// Naming neither kind of list means immediate ones.
ze_event_pool_counter_based_exp_flags_t counterFlagsOf(uint32_t flags) {
  flags &= ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE | ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_NON_IMMEDIATE;
  return flags != 0 ? flags : uint32_t{ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
}

void zeEventPoolCreate(Machine& machine, ze_context_handle_t contextHandle, const ze_event_pool_desc_t* in,
                       uint32_t deviceCount, ze_device_handle_t* devices, ze_event_pool_handle_t* out) {
  Context& context = machine.get<Context>(contextHandle);
  const ze_event_pool_desc_t& desc = required(machine, in, "desc");
  ze_event_pool_handle_t& handle = required(machine, out, "phEventPool");
  requireAtMost(machine, desc.flags, 15, "desc->flags");
  if (desc.count == 0)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_SIZE, "an event pool needs at least one event");

  auto pool = std::make_shared<EventPool>(context);
  pool->flags = desc.flags;
  pool->capacity = desc.count;
  if (deviceCount == 0)
    pool->cards = context.cards;
  for (const Device* device : getAll<Device>(machine, deviceCount, devices, "phDevices")) {
    machine.checkMembership(context, *device);
    pool->cards.set(device->card.index);
  }
  if (const auto* counters = findExtension<ze_event_pool_counter_based_exp_desc_t>(
          desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC))
    pool->counterFlags = counterFlagsOf(counters->flags);

  if ((desc.flags & ZE_EVENT_POOL_FLAG_IPC) != 0) {
    if (pool->isCounterBased())
      refuseUnsupported(machine, "counter-based events for other processes");
    makeShareable(*pool);
  }
  handle = machine.handles.add(std::move(pool)).as<ze_event_pool_handle_t>();
}

void zeEventPoolDestroy(Machine& machine, ze_event_pool_handle_t pool) {
  destroyEventPool(machine, machine.memory.exports, machine.get<EventPool>(pool));
}

void zeEventPoolGetContextHandle(Machine& machine, ze_event_pool_handle_t pool, ze_context_handle_t* context) {
  required(machine, context, "phContext") = machine.get<EventPool>(pool).context->as<ze_context_handle_t>();
}

void zeEventPoolGetFlags(Machine& machine, ze_event_pool_handle_t pool, ze_event_pool_flags_t* flags) {
  required(machine, flags, "pFlags") = machine.get<EventPool>(pool).flags;
}

void zeEventCreate(Machine& machine, ze_event_pool_handle_t poolHandle, const ze_event_desc_t* in,
                   ze_event_handle_t* out) {
  EventPool& pool = machine.get<EventPool>(poolHandle);
  const ze_event_desc_t& desc = required(machine, in, "desc");
  ze_event_handle_t& handle = required(machine, out, "phEvent");
  requireAtMost(machine, desc.signal, allScopes, "desc->signal");
  requireAtMost(machine, desc.wait, allScopes, "desc->wait");
  Event& event = createEvent(machine, pool, desc.index);
  event.signalScope = desc.signal;
  event.waitScope = desc.wait;
  handle = event.as<ze_event_handle_t>();
}

void zexCounterBasedEventCreate2(Machine& machine, ze_context_handle_t contextHandle, ze_device_handle_t device,
                                 const CounterEventDescriptor* in, ze_event_handle_t* out) {
  Context& context = machine.get<Context>(contextHandle);
  machine.checkMembership(context, machine.get<Device>(device));
  const CounterEventDescriptor desc = in ? *in : CounterEventDescriptor{};
  ze_event_handle_t& handle = required(machine, out, "phEvent");
  requireAtMost(machine, desc.flags, 0x7f, "desc->flags");
  if (std::popcount(desc.flags & (model::CounterIpc | model::CounterDeviceTime | model::CounterHostTime)) > 1)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   "a counter-based event has at most one of IPC, device timestamps and host timestamps");
  requireChain(machine, desc.pNext);
  for (const auto* link = static_cast<const ze_base_desc_t*>(desc.pNext); link;
       link = static_cast<const ze_base_desc_t*>(link->pNext))
    if (std::ranges::count(syncModeTypes, typeOf(*link)) == 0)
      refuseUnsupported(machine, "external storage");
  auto made = std::make_shared<Event>(context, nullptr, 0, desc.flags | counterFlagsOf(desc.flags));
  if ((desc.flags & model::CounterIpc) != 0)
    made->shared = model::SharedCounter::create(made->counterFlags);
  Event& event = machine.handles.add(std::move(made));
  event.signalScope = desc.signal;
  event.waitScope = desc.wait;
  handle = event.as<ze_event_handle_t>();
}

void zeEventDestroy(Machine& machine, ze_event_handle_t event) {
  destroyEvent(machine, machine.get<Event>(event));
}

void zeEventHostSignal(Machine& machine, ze_event_handle_t event) {
  signalFromHost(machine.scheduler, machine.get<Event>(event));
}

void zeEventHostReset(Machine& machine, ze_event_handle_t event) {
  resetFromHost(machine.scheduler, machine.get<Event>(event));
}

ze_result_t zeEventHostSynchronize(Machine& machine, ze_event_handle_t handle, uint64_t timeoutNs) {
  Event& event = machine.get<Event>(handle);
  if (event.capture)
    event.capture->refuseCall(event);
  return machine.scheduler.waits.wait(event, event.currentSignal(machine), timeoutNs);
}

ze_result_t zeEventQueryStatus(Machine& machine, ze_event_handle_t handle) {
  Event& event = machine.get<Event>(handle);
  // Intel's driver looks for a lost device, or a capture, only in waits.
  const ze_result_t result = machine.scheduler.waits.wait(event, event.currentSignal(machine), 0);
  return result == ZE_RESULT_ERROR_DEVICE_LOST ? ZE_RESULT_NOT_READY : result;
}

/// Polls the event, and ends the call with NOT_READY unless it is signalled.
Event& requireSignalled(Machine& machine, ze_event_handle_t handle) {
  if (const ze_result_t status = zeEventQueryStatus(machine, handle); status != ZE_RESULT_SUCCESS)
    throw model::Refusal{status};
  return machine.get<Event>(handle);
}

ze_kernel_timestamp_result_t timestampsOf(const Event& event) {
  return timestampsOf(event, *event.signal);
}

void zeEventQueryKernelTimestamp(Machine& machine, ze_event_handle_t event, ze_kernel_timestamp_result_t* out) {
  ze_kernel_timestamp_result_t& result = required(machine, out, "dstptr");
  result = timestampsOf(requireSignalled(machine, event));
}

void zeEventQueryTimestampsExp(Machine& machine, ze_event_handle_t event, ze_device_handle_t device, uint32_t* count,
                               ze_kernel_timestamp_result_t* out) {
  machine.get<Event>(event);
  machine.get<Device>(device);
  if (count && *count == 1) // Intel's driver answers a larger count with the number alone
    requireArray(machine, count, out);
  enumerate(machine, count, out, 1, [&](ze_kernel_timestamp_result_t& result, size_t) {
    result = timestampsOf(requireSignalled(machine, event));
  });
}

void zeEventQueryKernelTimestampsExt(Machine& machine, ze_event_handle_t handle, ze_device_handle_t device,
                                     uint32_t* count, ze_event_query_kernel_timestamps_results_ext_properties_t* out) {
  machine.get<Event>(handle);
  machine.get<Device>(device);
  requireArray(machine, count, out);
  enumerate(machine, count, out, 1, [&](auto& results, size_t) {
    const Event& event = requireSignalled(machine, handle);
    const ze_synchronized_timestamp_data_ext_t onHost{event.signal->state().startNs, event.signal->state().endNs};
    if (results.pKernelTimestampsBuffer)
      *results.pKernelTimestampsBuffer = timestampsOf(event);
    if (results.pSynchronizedTimestampsBuffer)
      *results.pSynchronizedTimestampsBuffer = {.global = onHost, .context = onHost};
  });
}

void zeEventGetEventPool(Machine& machine, ze_event_handle_t event, ze_event_pool_handle_t* out) {
  const EventPool* pool = machine.get<Event>(event).pool.get();
  required(machine, out, "phEventPool") = pool ? pool->as<ze_event_pool_handle_t>() : nullptr;
}

void zeEventGetSignalScope(Machine& machine, ze_event_handle_t event, ze_event_scope_flags_t* scope) {
  required(machine, scope, "pSignalScope") = machine.get<Event>(event).signalScope;
}

void zeEventGetWaitScope(Machine& machine, ze_event_handle_t event, ze_event_scope_flags_t* scope) {
  required(machine, scope, "pWaitScope") = machine.get<Event>(event).waitScope;
}

} // namespace

void addEventEntries(EntryTable& table) {
  ZESIM_ENTRY(zeEventPoolCreate);
  ZESIM_ENTRY(zeEventPoolDestroy);
  ZESIM_ENTRY(zeEventPoolGetContextHandle);
  ZESIM_ENTRY(zeEventPoolGetFlags);
  ZESIM_ENTRY(zeEventCreate);
  ZESIM_ENTRY(zexCounterBasedEventCreate2);
  // The extension under a new name, with the same descriptor, so any headers will do.
  addEntry<Function::zeEventCounterBasedCreate, zexCounterBasedEventCreate2>(
      table, static_cast<decltype(&::zexCounterBasedEventCreate2)>(nullptr));
  ZESIM_ENTRY(zeEventDestroy);
  ZESIM_ENTRY(zeEventHostSignal);
  ZESIM_ENTRY(zeEventHostReset);
  ZESIM_ENTRY(zeEventHostSynchronize);
  ZESIM_ENTRY(zeEventQueryStatus);
  ZESIM_ENTRY(zeEventQueryKernelTimestamp);
  ZESIM_ENTRY(zeEventQueryTimestampsExp);
  ZESIM_ENTRY(zeEventQueryKernelTimestampsExt);
  ZESIM_ENTRY(zeEventGetEventPool);
  ZESIM_ENTRY(zeEventGetSignalScope);
  ZESIM_ENTRY(zeEventGetWaitScope);
}

} // namespace zesim::api
