#include "adapter/core/callbacks.h"
#include "adapter/core/commands.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

uint64_t timeOf(Event& event, ur_profiling_info_t moment) {
  switch (moment) {
  case UR_PROFILING_INFO_COMMAND_QUEUED:
  case UR_PROFILING_INFO_COMMAND_SUBMIT:
    return event.submitNs();
  case UR_PROFILING_INFO_COMMAND_START:
    // A recorded timestamp is one instant.
    return event.origin().command == UR_COMMAND_TIMESTAMP_RECORDING_EXP ? event.endNs() : event.startNs();
  case UR_PROFILING_INFO_COMMAND_END:
  case UR_PROFILING_INFO_COMMAND_COMPLETE:
    return event.endNs();
  default:
    refuse(UR_RESULT_ERROR_INVALID_ENUMERATION, "no such profiling query");
  }
}

} // namespace

ur_result_t urEventGetInfo(ur_event_handle_t hEvent, ur_event_info_t propName, size_t propSize, void* pPropValue,
                           size_t* pPropSizeRet) {
  return guard([&] {
    Event& event = object(hEvent);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_EVENT_INFO_COMMAND_QUEUE:
      return answer.handle<ur_queue_handle_t>(event.origin().queue);
    case UR_EVENT_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&event.context());
    case UR_EVENT_INFO_COMMAND_TYPE:
      return answer.as<ur_command_t>(static_cast<ur_command_t>(event.origin().command));
    case UR_EVENT_INFO_COMMAND_EXECUTION_STATUS:
      return answer.as<ur_event_status_t>(event.isComplete() ? UR_EVENT_STATUS_COMPLETE : UR_EVENT_STATUS_SUBMITTED);
    case UR_EVENT_INFO_REFERENCE_COUNT:
      return answer.references(event);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urEventGetProfilingInfo(ur_event_handle_t hEvent, ur_profiling_info_t propName, size_t propSize,
                                    void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    Event& event = object(hEvent);
    demand(!pPropValue || propSize > 0, UR_RESULT_ERROR_INVALID_VALUE, "a buffer was given with a size of zero");
    const uint64_t time = timeOf(event, propName);
    return Answer(propSize, pPropValue, pPropSizeRet).as<uint64_t>(time);
  });
}

ur_result_t urEventWait(uint32_t numEvents, const ur_event_handle_t* phEventWaitList) {
  return guard([&] {
    demand(numEvents > 0, UR_RESULT_ERROR_INVALID_VALUE, "there are no events to wait for");
    for (ur_event_handle_t event : std::span(notNull(phEventWaitList), numEvents))
      object(event).wait();
  });
}

ur_result_t urEventRetain(ur_event_handle_t hEvent) {
  return retain(hEvent);
}

ur_result_t urEventRelease(ur_event_handle_t hEvent) {
  return release(hEvent);
}

ur_result_t urEventGetNativeHandle(ur_event_handle_t hEvent, ur_native_handle_t* phNativeEvent) {
  return guard([&] { *notNull(phNativeEvent) = toNative(object(hEvent).handle()); });
}

ur_result_t urEventCreateWithNativeHandle(ur_native_handle_t hNativeEvent, ur_context_handle_t hContext,
                                          const ur_event_native_properties_t* pProperties, ur_event_handle_t* phEvent) {
  return guard([&] {
    Context& context = object(hContext);
    notNull(phEvent);
    // SYCL asks with a null handle for the native event of a default-constructed sycl::event, which is complete.
    if (hNativeEvent == 0) {
      Queue queue(context, *context.devices().front(), {.inOrder = false});
      Ref<Event> complete = barrier(queue, {.wantEvent = true, .blocking = true, .command = UR_COMMAND_EVENTS_WAIT});
      complete->origin().queue = nullptr;
      handOut(phEvent, std::move(complete));
      return;
    }
    auto event = make<Event>(context, fromNative<ze_event_handle_t>(hNativeEvent, pProperties));
    event->origin().command = UR_COMMAND_EVENTS_WAIT;
    handOut(phEvent, std::move(event));
  });
}

ur_result_t urEventSetCallback(ur_event_handle_t hEvent, ur_execution_info_t execStatus, ur_event_callback_t pfnNotify,
                               void* pUserData) {
  return guard([&] {
    Event& event = object(hEvent);
    const auto notify = [callback = notNull(pfnNotify), hEvent, execStatus, pUserData] {
      callback(hEvent, execStatus, pUserData);
    };
    demand(execStatus <= UR_EXECUTION_INFO_QUEUED, UR_RESULT_ERROR_INVALID_ENUMERATION, "no such execution state");
    demand(execStatus != UR_EXECUTION_INFO_QUEUED, UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
           "a command has an event only once it is queued");
    // Level Zero does not tell when a command starts, so that is reported with its end.
    if (execStatus == UR_EXECUTION_INFO_SUBMITTED || event.knownComplete())
      notify();
    else
      event.context().adapter().callbacks().whenComplete(event, notify);
  });
}
