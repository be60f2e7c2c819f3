// A command buffer's life, and its updates.

#include "adapter/ur/command_buffer.h"

#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

template <class T>
std::span<const T> listOf(const T* items, uint32_t count) {
  return {count != 0 ? notNull(items) : items, count};
}

void change(CommandBuffer::KernelCall& call, const ur_exp_command_buffer_update_kernel_launch_desc_t& update) {
  if (Kernel* other = objectOrNull(update.hNewKernel); other && other != call.kernel.get()) {
    call.kernel = Ref(*other);
    call.arguments = other->argumentsWithoutBuffers();
  }
  const uint32_t dimensions = update.newWorkDim;
  demand(dimensions == call.dimensions || (update.pNewGlobalWorkOffset && update.pNewGlobalWorkSize),
         UR_RESULT_ERROR_INVALID_VALUE, "another number of dimensions needs a new offset and global size");
  call.dimensions = dimensions;
  if (update.pNewGlobalWorkOffset)
    call.launch.offset = widen(update.pNewGlobalWorkOffset, dimensions, 0);
  if (update.pNewGlobalWorkSize) {
    call.launch.global = widen(update.pNewGlobalWorkSize, dimensions, 1);
    call.launch.local.reset();
  }
  if (update.pNewLocalWorkSize)
    call.launch.local = widen(update.pNewLocalWorkSize, dimensions, 1);

  const void* const null = nullptr;
  for (const auto& each : listOf(update.pNewMemObjArgList, update.numNewMemObjArgs))
    call.kernel->amend(call.arguments, each.argIndex, objectOrNull(each.hNewMemObjArg), accessOf(each.pProperties));
  for (const auto& each : listOf(update.pNewPointerArgList, update.numNewPointerArgs))
    call.kernel->amend(call.arguments, each.argIndex,
                       each.pNewPointerArg ? each.pNewPointerArg : static_cast<const void*>(&null), sizeof null);
  for (const auto& each : listOf(update.pNewValueArgList, update.numNewValueArgs))
    call.kernel->amend(call.arguments, each.argIndex, each.pNewValueArg, each.argSize);
}

ur_result_t refuseEvents() {
  return guard([] { refuse(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, "the commands of a command buffer have no events"); });
}

} // namespace

ur_result_t urCommandBufferCreateExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                                     const ur_exp_command_buffer_desc_t* pCommandBufferDesc,
                                     ur_exp_command_buffer_handle_t* phCommandBuffer) {
  return guard([&] {
    CommandBuffer::Settings settings;
    if (const auto* given = pCommandBufferDesc)
      settings = {given->isInOrder != 0, given->isUpdatable != 0, given->enableProfiling != 0};
    handOut(phCommandBuffer, make<CommandBuffer>(object(hContext), object(hDevice), settings));
  });
}

ur_result_t urCommandBufferRetainExp(ur_exp_command_buffer_handle_t hCommandBuffer) {
  return retain(hCommandBuffer);
}

ur_result_t urCommandBufferReleaseExp(ur_exp_command_buffer_handle_t hCommandBuffer) {
  return release(hCommandBuffer);
}

ur_result_t urCommandBufferFinalizeExp(ur_exp_command_buffer_handle_t hCommandBuffer) {
  return guard([&] { object(hCommandBuffer).finalize(); });
}

ur_result_t urCommandBufferGetInfoExp(ur_exp_command_buffer_handle_t hCommandBuffer,
                                      ur_exp_command_buffer_info_t propName, size_t propSize, void* pPropValue,
                                      size_t* pPropSizeRet) {
  return guard([&] {
    const CommandBuffer& buffer = object(hCommandBuffer);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_EXP_COMMAND_BUFFER_INFO_REFERENCE_COUNT:
      return answer.references(buffer);
    case UR_EXP_COMMAND_BUFFER_INFO_DESCRIPTOR:
      return answer.as<ur_exp_command_buffer_desc_t>({.stype = UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC,
                                                      .isUpdatable = buffer.settings().updatable,
                                                      .isInOrder = buffer.settings().inOrder,
                                                      .enableProfiling = buffer.settings().profiling});
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urCommandBufferGetNativeHandleExp(ur_exp_command_buffer_handle_t hCommandBuffer,
                                              ur_native_handle_t* phNativeCommandBuffer) {
  return guard([&] { *notNull(phNativeCommandBuffer) = toNative(object(hCommandBuffer).nativeList()); });
}

ur_result_t urEnqueueCommandBufferExp(ur_queue_handle_t hQueue, ur_exp_command_buffer_handle_t hCommandBuffer,
                                      uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                      ur_event_handle_t* phEvent) {
  return enqueue(
      hQueue, UR_COMMAND_ENQUEUE_COMMAND_BUFFER_EXP, false, {numEventsInWaitList, phEventWaitList, phEvent},
      [&](Queue& queue, const SubmitOptions& options) { return object(hCommandBuffer).submit(queue, options); });
}

ur_result_t
urCommandBufferUpdateKernelLaunchExp(ur_exp_command_buffer_handle_t hCommandBuffer, uint32_t numKernelUpdates,
                                     const ur_exp_command_buffer_update_kernel_launch_desc_t* pUpdateKernelLaunch) {
  return guard([&] {
    CommandBuffer& buffer = object(hCommandBuffer);
    std::vector<CommandBuffer::Update> updates;
    for (const auto& update : listOf(pUpdateKernelLaunch, numKernelUpdates))
      updates.push_back({&commandOf(update.hCommand), [&](CommandBuffer::KernelCall& call) { change(call, update); }});
    buffer.update(updates);
  });
}

ur_result_t urCommandBufferUpdateSignalEventExp(ur_exp_command_buffer_command_handle_t /*hCommand*/,
                                                ur_event_handle_t* /*phSignalEvent*/) {
  return refuseEvents();
}

ur_result_t urCommandBufferUpdateWaitEventsExp(ur_exp_command_buffer_command_handle_t /*hCommand*/,
                                               uint32_t /*numEventsInWaitList*/,
                                               const ur_event_handle_t* /*phEventWaitList*/) {
  return refuseEvents();
}
