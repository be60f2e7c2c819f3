#include "adapter/ur/enqueue.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

ur_result_t urEnqueueEventsWait(ur_queue_handle_t hQueue, uint32_t numEventsInWaitList,
                                const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_EVENTS_WAIT, false, {numEventsInWaitList, phEventWaitList, phEvent}, barrier);
}

ur_result_t urEnqueueEventsWaitWithBarrier(ur_queue_handle_t hQueue, uint32_t numEventsInWaitList,
                                           const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_EVENTS_WAIT_WITH_BARRIER, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 barrier);
}

ur_result_t urEnqueueEventsWaitWithBarrierExt(ur_queue_handle_t hQueue,
                                              const ur_exp_enqueue_ext_properties_t* /*pProperties*/,
                                              uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                              ur_event_handle_t* phEvent) {
  return urEnqueueEventsWaitWithBarrier(hQueue, numEventsInWaitList, phEventWaitList, phEvent);
}

ur_result_t urEnqueueTimestampRecordingExp(ur_queue_handle_t hQueue, bool blocking, uint32_t numEventsInWaitList,
                                           const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_TIMESTAMP_RECORDING_EXP, blocking, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, SubmitOptions& options) {
                   notNull(phEvent);
                   options.timed = true;
                   return barrier(queue, options);
                 });
}
