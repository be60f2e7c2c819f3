#include "adapter/ur/enqueue.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

ur_result_t urEnqueueUSMMemcpy(ur_queue_handle_t hQueue, bool blocking, void* pDst, const void* pSrc, size_t size,
                               uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                               ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_USM_MEMCPY, blocking, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return copy(queue, Place(notNull(pDst)), Place(notNull(pSrc)), {size}, options);
                 });
}

ur_result_t urEnqueueUSMMemcpy2D(ur_queue_handle_t hQueue, bool blocking, void* pDst, size_t dstPitch, const void* pSrc,
                                 size_t srcPitch, size_t width, size_t height, uint32_t numEventsInWaitList,
                                 const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_USM_MEMCPY_2D, blocking, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return copy(queue, Place(notNull(pDst), {dstPitch}), Place(notNull(pSrc), {srcPitch}),
                               {width, height}, options);
                 });
}

ur_result_t urEnqueueUSMFill(ur_queue_handle_t hQueue, void* pMem, size_t patternSize, const void* pPattern,
                             size_t size, uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                             ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_USM_FILL, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return fill(queue, Place(notNull(pMem)), patternFor(size, pPattern, patternSize), {size}, options);
                 });
}

ur_result_t urEnqueueUSMFill2D(ur_queue_handle_t hQueue, void* pMem, size_t pitch, size_t patternSize,
                               const void* pPattern, size_t width, size_t height, uint32_t numEventsInWaitList,
                               const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_USM_FILL_2D, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return fill(queue, Place(notNull(pMem), {pitch}), patternOf(pPattern, patternSize), {width, height},
                               options);
                 });
}

ur_result_t urEnqueueUSMPrefetch(ur_queue_handle_t hQueue, const void* pMem, size_t size,
                                 ur_usm_migration_flags_t /*flags*/, uint32_t numEventsInWaitList,
                                 const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(
      hQueue, UR_COMMAND_USM_PREFETCH, false, {numEventsInWaitList, phEventWaitList, phEvent},
      [&](Queue& queue, const SubmitOptions& options) { return prefetch(queue, notNull(pMem), size, options); });
}

ur_result_t urEnqueueUSMAdvise(ur_queue_handle_t hQueue, const void* pMem, size_t size, ur_usm_advice_flags_t advice,
                               ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_USM_ADVISE, false, {.out = phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return advise(queue, notNull(pMem), size, translateAdvice(advice), options);
                 });
}
