// Counter-based events in specification 1.15 and later. They are created in event.cpp.

#include "mockdriver/api/arguments.h"
#include "mockdriver/model/work/shared_counter.h"

namespace zesim::api {
namespace {

using model::Device;
using model::Event;

[[noreturn]] void refuseEvent(Machine& machine, const Event& event, std::string_view why) {
  machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 {.rule = Rule::InvalidState, .message = event.name() + " " + std::string(why), .object = &event});
}

void zeEventGetCounterBasedFlags(Machine& machine, ze_event_handle_t event, ze_event_counter_based_flags_t* flags) {
  required(machine, flags, "pFlags") = machine.get<Event>(event).counterFlags;
}

void zeEventCounterBasedGetIpcHandle(Machine& machine, ze_event_handle_t handle,
                                     ze_ipc_event_counter_based_handle_t* out) {
  const Event& event = machine.get<Event>(handle);
  requirePointer(machine, out, "phIpc");
  if (!event.shared)
    refuseEvent(machine, event, "was not created with ZE_EVENT_COUNTER_BASED_FLAG_IPC");
  std::ranges::copy(event.shared->handle(), out->data);
}

void zeEventCounterBasedOpenIpcHandle(Machine& machine, ze_context_handle_t contextHandle,
                                      ze_ipc_event_counter_based_handle_t handle, ze_event_handle_t* out) {
  auto& context = machine.get<model::Context>(contextHandle);
  requirePointer(machine, out, "phEvent");
  std::shared_ptr<model::SharedCounter> shared = model::SharedCounter::open(machine, std::to_array(handle.data));
  Event& event = machine.handles.add(std::make_shared<Event>(context, nullptr, 0, shared->flags()));
  event.shared = std::move(shared);
  event.opened = true;
  *out = event.as<ze_event_handle_t>();
}

/// To Intel's driver this is zeEventDestroy.
void zeEventCounterBasedCloseIpcHandle(Machine& machine, ze_event_handle_t handle) {
  Event& event = machine.get<Event>(handle);
  if (!event.opened)
    machine.report({.rule = Rule::Suspicious,
                    .message = event.name() + " was not opened from an IPC handle, so zeEventDestroy should release it",
                    .object = &event});
  destroyEvent(machine, event);
}

void zeEventCounterBasedGetDeviceAddress(Machine& machine, ze_event_handle_t handle, uint64_t* value,
                                         uint64_t* address) {
  Event& event = machine.get<Event>(handle);
  requirePointer(machine, value, "completionValue");
  requirePointer(machine, address, "deviceAddress");
  if (!event.isCounterBased() || event.shared)
    refuseUnsupported(machine, "a pool event or an IPC event");
  if (!event.signal->signalledOn)
    refuseEvent(machine, event, "has no counter yet, since no command signals it");
  auto& device = machine.get<Device>(event.signalledBy->as<ze_device_handle_t>());
  *address = machine.driverOwned.counterAddress(*event.context, device, *event.signal);
  *value = event.signal->currentSubmission();
}

/// A copy is never split between engines here, so only the tiles count.
void zeDeviceGetAggregatedCopyOffloadIncrementValue(Machine& machine, ze_device_handle_t device, uint32_t* value) {
  required(machine, value, "incrementValue") = static_cast<uint32_t>(machine.get<Device>(device).tiles.size());
}

} // namespace

void addCounterEventEntries(EntryTable& table) {
  ZESIM_ENTRY(zeEventGetCounterBasedFlags);
  ZESIM_ENTRY(zeEventCounterBasedGetIpcHandle);
  ZESIM_ENTRY(zeEventCounterBasedOpenIpcHandle);
  ZESIM_ENTRY(zeEventCounterBasedCloseIpcHandle);
  ZESIM_ENTRY(zeEventCounterBasedGetDeviceAddress);
  ZESIM_ENTRY(zeDeviceGetAggregatedCopyOffloadIncrementValue);
}

} // namespace zesim::api
