#include "adapter/ur/enqueue.h"
#include "adapter/ur/rectangle.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

ur_result_t urEnqueueMemBufferRead(ur_queue_handle_t hQueue, ur_mem_handle_t hBuffer, bool blockingRead, size_t offset,
                                   size_t size, void* pDst, uint32_t numEventsInWaitList,
                                   const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_READ, blockingRead, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return copy(queue, Place(notNull(pDst)), Place(object(hBuffer), offset), {size}, options);
                 });
}

ur_result_t urEnqueueMemBufferWrite(ur_queue_handle_t hQueue, ur_mem_handle_t hBuffer, bool blockingWrite,
                                    size_t offset, size_t size, const void* pSrc, uint32_t numEventsInWaitList,
                                    const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_WRITE, blockingWrite, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return copy(queue, Place(object(hBuffer), offset), Place(notNull(pSrc)), {size}, options);
                 });
}

ur_result_t urEnqueueMemBufferCopy(ur_queue_handle_t hQueue, ur_mem_handle_t hBufferSrc, ur_mem_handle_t hBufferDst,
                                   size_t srcOffset, size_t dstOffset, size_t size, uint32_t numEventsInWaitList,
                                   const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_COPY, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return copy(queue, Place(object(hBufferDst), dstOffset), Place(object(hBufferSrc), srcOffset),
                               {size}, options);
                 });
}

ur_result_t urEnqueueMemBufferReadRect(ur_queue_handle_t hQueue, ur_mem_handle_t hBuffer, bool blockingRead,
                                       ur_rect_offset_t bufferOrigin, ur_rect_offset_t hostOrigin,
                                       ur_rect_region_t region, size_t bufferRowPitch, size_t bufferSlicePitch,
                                       size_t hostRowPitch, size_t hostSlicePitch, void* pDst,
                                       uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                       ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_READ_RECT, blockingRead, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   const Corner to(hostOrigin, region, hostRowPitch, hostSlicePitch);
                   const Corner from(bufferOrigin, region, bufferRowPitch, bufferSlicePitch);
                   return copy(queue, to.in(pDst), from.in(hBuffer), extentOf(region), options);
                 });
}

ur_result_t urEnqueueMemBufferWriteRect(ur_queue_handle_t hQueue, ur_mem_handle_t hBuffer, bool blockingWrite,
                                        ur_rect_offset_t bufferOrigin, ur_rect_offset_t hostOrigin,
                                        ur_rect_region_t region, size_t bufferRowPitch, size_t bufferSlicePitch,
                                        size_t hostRowPitch, size_t hostSlicePitch, void* pSrc,
                                        uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                        ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_WRITE_RECT, blockingWrite,
                 {numEventsInWaitList, phEventWaitList, phEvent}, [&](Queue& queue, const SubmitOptions& options) {
                   const Corner to(bufferOrigin, region, bufferRowPitch, bufferSlicePitch);
                   const Corner from(hostOrigin, region, hostRowPitch, hostSlicePitch);
                   return copy(queue, to.in(hBuffer), from.in(pSrc), extentOf(region), options);
                 });
}

ur_result_t urEnqueueMemBufferCopyRect(ur_queue_handle_t hQueue, ur_mem_handle_t hBufferSrc, ur_mem_handle_t hBufferDst,
                                       ur_rect_offset_t srcOrigin, ur_rect_offset_t dstOrigin, ur_rect_region_t region,
                                       size_t srcRowPitch, size_t srcSlicePitch, size_t dstRowPitch,
                                       size_t dstSlicePitch, uint32_t numEventsInWaitList,
                                       const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_COPY_RECT, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   const Corner to(dstOrigin, region, dstRowPitch, dstSlicePitch);
                   const Corner from(srcOrigin, region, srcRowPitch, srcSlicePitch);
                   return copy(queue, to.in(hBufferDst), from.in(hBufferSrc), extentOf(region), options);
                 });
}

ur_result_t urEnqueueMemBufferFill(ur_queue_handle_t hQueue, ur_mem_handle_t hBuffer, const void* pPattern,
                                   size_t patternSize, size_t offset, size_t size, uint32_t numEventsInWaitList,
                                   const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_FILL, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return fill(queue, Place(object(hBuffer), offset), patternFor(size, pPattern, patternSize), {size},
                               options);
                 });
}

ur_result_t urEnqueueMemBufferMap(ur_queue_handle_t hQueue, ur_mem_handle_t hBuffer, bool blockingMap,
                                  ur_map_flags_t mapFlags, size_t offset, size_t size, uint32_t numEventsInWaitList,
                                  const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent,
                                  void** ppRetMap) {
  return enqueue(hQueue, UR_COMMAND_MEM_BUFFER_MAP, blockingMap, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   const MapRequest request{.offset = offset, .size = size, .writes = mapFlags != UR_MAP_FLAG_READ};
                   return map(queue, object(hBuffer), request, *notNull(ppRetMap), options);
                 });
}

ur_result_t urEnqueueMemUnmap(ur_queue_handle_t hQueue, ur_mem_handle_t hMem, void* pMappedPtr,
                              uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                              ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_MEM_UNMAP, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   return unmap(queue, object(hMem), notNull(pMappedPtr), options);
                 });
}
