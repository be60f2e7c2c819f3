// Recording in a command buffer.

#include "adapter/ur/command_buffer.h"
#include "adapter/ur/rectangle.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

using After = CommandBuffer::After;

/// How a new command relates to the others of its buffer.
struct Node {
  uint32_t waitCount = 0;
  const ur_exp_command_buffer_sync_point_t* waitList = nullptr;
  ur_exp_command_buffer_sync_point_t* syncPoint = nullptr;
  ur_exp_command_buffer_command_handle_t* handle = nullptr;
};

/// The body of an append function. `record(CommandBuffer&, After)` returns the address of the command.
template <class Record>
ur_result_t append(ur_exp_command_buffer_handle_t handle, Node node, Events events, Record record) {
  return guard([&] {
    CommandBuffer& buffer = object(handle);
    demand(node.waitCount == 0 || node.waitList, UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP,
           "the list of sync points is missing");
    demand(events.waitCount == 0 && !events.out, UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
           "the commands of a command buffer have no events");
    CommandBuffer::Command* command = record(buffer, After(node.waitList, node.waitCount));
    if (node.syncPoint)
      *node.syncPoint = command->position;
    if (node.handle)
      *node.handle = reinterpret_cast<ur_exp_command_buffer_command_handle_t>(static_cast<Object*>(command));
  });
}

} // namespace

ur_result_t urCommandBufferAppendKernelLaunchExp(
    ur_exp_command_buffer_handle_t hCommandBuffer, ur_kernel_handle_t hKernel, uint32_t workDim,
    const size_t* pGlobalWorkOffset, const size_t* pGlobalWorkSize, const size_t* pLocalWorkSize,
    uint32_t numKernelAlternatives, ur_kernel_handle_t* phKernelAlternatives, uint32_t numSyncPointsInWaitList,
    const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList, uint32_t numEventsInWaitList,
    const ur_event_handle_t* phEventWaitList, ur_exp_command_buffer_sync_point_t* pSyncPoint,
    ur_event_handle_t* phEvent, ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  demand(!phCommand || buffer.settings().updatable, UR_RESULT_ERROR_INVALID_OPERATION,
                         "only the launches of an updatable command buffer have handles");
                  Kernel& kernel = object(hKernel);
                  const Launch launch = launchOf(workDim, pGlobalWorkOffset, pGlobalWorkSize, pLocalWorkSize);
                  return &buffer.launch(after, {Ref(kernel), kernel.arguments(), launch, workDim},
                                        objects(phKernelAlternatives, numKernelAlternatives));
                });
}

ur_result_t urCommandBufferAppendUSMMemcpyExp(ur_exp_command_buffer_handle_t hCommandBuffer, void* pDst,
                                              const void* pSrc, size_t size, uint32_t numSyncPointsInWaitList,
                                              const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                              uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                              ur_exp_command_buffer_sync_point_t* pSyncPoint,
                                              ur_event_handle_t* phEvent,
                                              ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.copy(after, Place(notNull(pDst)), Place(notNull(pSrc)), {size});
                });
}

ur_result_t urCommandBufferAppendUSMFillExp(ur_exp_command_buffer_handle_t hCommandBuffer, void* pMemory,
                                            const void* pPattern, size_t patternSize, size_t size,
                                            uint32_t numSyncPointsInWaitList,
                                            const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                            uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                            ur_exp_command_buffer_sync_point_t* pSyncPoint, ur_event_handle_t* phEvent,
                                            ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.fill(after, Place(notNull(pMemory)), patternFor(size, pPattern, patternSize), {size});
                });
}

ur_result_t urCommandBufferAppendUSMPrefetchExp(ur_exp_command_buffer_handle_t hCommandBuffer, const void* pMemory,
                                                size_t size, ur_usm_migration_flags_t /*flags*/,
                                                uint32_t numSyncPointsInWaitList,
                                                const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                                uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                                ur_exp_command_buffer_sync_point_t* pSyncPoint,
                                                ur_event_handle_t* phEvent,
                                                ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent},
                [&](CommandBuffer& buffer, After after) { return &buffer.prefetch(after, notNull(pMemory), size); });
}

ur_result_t urCommandBufferAppendUSMAdviseExp(ur_exp_command_buffer_handle_t hCommandBuffer, const void* pMemory,
                                              size_t size, ur_usm_advice_flags_t advice,
                                              uint32_t numSyncPointsInWaitList,
                                              const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                              uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                              ur_exp_command_buffer_sync_point_t* pSyncPoint,
                                              ur_event_handle_t* phEvent,
                                              ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.advise(after, notNull(pMemory), size, translateAdvice(advice));
                });
}

ur_result_t urCommandBufferAppendMemBufferCopyExp(
    ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hSrcMem, ur_mem_handle_t hDstMem, size_t srcOffset,
    size_t dstOffset, size_t size, uint32_t numSyncPointsInWaitList,
    const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList, uint32_t numEventsInWaitList,
    const ur_event_handle_t* phEventWaitList, ur_exp_command_buffer_sync_point_t* pSyncPoint,
    ur_event_handle_t* phEvent, ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.copy(after, Place(object(hDstMem), dstOffset), Place(object(hSrcMem), srcOffset),
                                      {size});
                });
}

ur_result_t
urCommandBufferAppendMemBufferWriteExp(ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hBuffer,
                                       size_t offset, size_t size, const void* pSrc, uint32_t numSyncPointsInWaitList,
                                       const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                       uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                       ur_exp_command_buffer_sync_point_t* pSyncPoint, ur_event_handle_t* phEvent,
                                       ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.copy(after, Place(object(hBuffer), offset), Place(notNull(pSrc)), {size});
                });
}

ur_result_t
urCommandBufferAppendMemBufferReadExp(ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hBuffer,
                                      size_t offset, size_t size, void* pDst, uint32_t numSyncPointsInWaitList,
                                      const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                      uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                      ur_exp_command_buffer_sync_point_t* pSyncPoint, ur_event_handle_t* phEvent,
                                      ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.copy(after, Place(notNull(pDst)), Place(object(hBuffer), offset), {size});
                });
}

ur_result_t urCommandBufferAppendMemBufferFillExp(
    ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hBuffer, const void* pPattern, size_t patternSize,
    size_t offset, size_t size, uint32_t numSyncPointsInWaitList,
    const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList, uint32_t numEventsInWaitList,
    const ur_event_handle_t* phEventWaitList, ur_exp_command_buffer_sync_point_t* pSyncPoint,
    ur_event_handle_t* phEvent, ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  return &buffer.fill(after, Place(object(hBuffer), offset), patternFor(size, pPattern, patternSize),
                                      {size});
                });
}

ur_result_t urCommandBufferAppendMemBufferCopyRectExp(
    ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hSrcMem, ur_mem_handle_t hDstMem,
    ur_rect_offset_t srcOrigin, ur_rect_offset_t dstOrigin, ur_rect_region_t region, size_t srcRowPitch,
    size_t srcSlicePitch, size_t dstRowPitch, size_t dstSlicePitch, uint32_t numSyncPointsInWaitList,
    const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList, uint32_t numEventsInWaitList,
    const ur_event_handle_t* phEventWaitList, ur_exp_command_buffer_sync_point_t* pSyncPoint,
    ur_event_handle_t* phEvent, ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  const Corner to(dstOrigin, region, dstRowPitch, dstSlicePitch);
                  const Corner from(srcOrigin, region, srcRowPitch, srcSlicePitch);
                  return &buffer.copy(after, to.in(hDstMem), from.in(hSrcMem), extentOf(region));
                });
}

ur_result_t urCommandBufferAppendMemBufferWriteRectExp(
    ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hBuffer, ur_rect_offset_t bufferOffset,
    ur_rect_offset_t hostOffset, ur_rect_region_t region, size_t bufferRowPitch, size_t bufferSlicePitch,
    size_t hostRowPitch, size_t hostSlicePitch, void* pSrc, uint32_t numSyncPointsInWaitList,
    const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList, uint32_t numEventsInWaitList,
    const ur_event_handle_t* phEventWaitList, ur_exp_command_buffer_sync_point_t* pSyncPoint,
    ur_event_handle_t* phEvent, ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  const Corner to(bufferOffset, region, bufferRowPitch, bufferSlicePitch);
                  const Corner from(hostOffset, region, hostRowPitch, hostSlicePitch);
                  return &buffer.copy(after, to.in(hBuffer), from.in(pSrc), extentOf(region));
                });
}

ur_result_t urCommandBufferAppendMemBufferReadRectExp(
    ur_exp_command_buffer_handle_t hCommandBuffer, ur_mem_handle_t hBuffer, ur_rect_offset_t bufferOffset,
    ur_rect_offset_t hostOffset, ur_rect_region_t region, size_t bufferRowPitch, size_t bufferSlicePitch,
    size_t hostRowPitch, size_t hostSlicePitch, void* pDst, uint32_t numSyncPointsInWaitList,
    const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList, uint32_t numEventsInWaitList,
    const ur_event_handle_t* phEventWaitList, ur_exp_command_buffer_sync_point_t* pSyncPoint,
    ur_event_handle_t* phEvent, ur_exp_command_buffer_command_handle_t* phCommand) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint, phCommand},
                {numEventsInWaitList, phEventWaitList, phEvent}, [&](CommandBuffer& buffer, After after) {
                  const Corner to(hostOffset, region, hostRowPitch, hostSlicePitch);
                  const Corner from(bufferOffset, region, bufferRowPitch, bufferSlicePitch);
                  return &buffer.copy(after, to.in(pDst), from.in(hBuffer), extentOf(region));
                });
}

ur_result_t urCommandBufferAppendNativeCommandExp(ur_exp_command_buffer_handle_t hCommandBuffer,
                                                  ur_exp_command_buffer_native_command_function_t pfnNativeCommand,
                                                  void* pData, ur_exp_command_buffer_handle_t /*hChildCommandBuffer*/,
                                                  uint32_t numSyncPointsInWaitList,
                                                  const ur_exp_command_buffer_sync_point_t* pSyncPointWaitList,
                                                  ur_exp_command_buffer_sync_point_t* pSyncPoint) {
  return append(hCommandBuffer, {numSyncPointsInWaitList, pSyncPointWaitList, pSyncPoint}, {},
                [&](CommandBuffer& buffer, After after) {
                  notNull(pfnNativeCommand)(pData);
                  return &buffer.addNativeList(after);
                });
}
