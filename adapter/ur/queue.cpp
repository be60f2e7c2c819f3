#include "adapter/core/queue.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

QueueOptions optionsOf(const ur_queue_properties_t* properties) {
  const ur_queue_flags_t flags = properties ? properties->flags : 0;
  const auto has = [flags](ur_queue_flags_t wanted) { return (flags & wanted) == wanted; };
  demand(!has(UR_QUEUE_FLAG_PRIORITY_LOW | UR_QUEUE_FLAG_PRIORITY_HIGH) &&
             !has(UR_QUEUE_FLAG_SUBMISSION_BATCHED | UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE),
         UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES, "the queue's flags contradict each other");
  demand(!has(UR_QUEUE_FLAG_ON_DEVICE) && !has(UR_QUEUE_FLAG_ON_DEVICE_DEFAULT),
         UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES, "Level Zero has no queues on the device");

  QueueOptions options{.inOrder = !has(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                       .profiling = has(UR_QUEUE_FLAG_PROFILING_ENABLE),
                       .flags = flags};
  if (has(UR_QUEUE_FLAG_PRIORITY_LOW))
    options.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW;
  if (has(UR_QUEUE_FLAG_PRIORITY_HIGH))
    options.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH;
  if (const auto* index =
          findInChain<ur_queue_index_properties_t>(properties, UR_STRUCTURE_TYPE_QUEUE_INDEX_PROPERTIES))
    options.engine = index->computeIndex;
  return options;
}

} // namespace

ur_result_t urQueueCreate(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                          const ur_queue_properties_t* pProperties, ur_queue_handle_t* phQueue) {
  return guard([&] { handOut(phQueue, make<Queue>(object(hContext), object(hDevice), optionsOf(pProperties))); });
}

ur_result_t urQueueCreateWithNativeHandle(ur_native_handle_t hNativeQueue, ur_context_handle_t hContext,
                                          ur_device_handle_t hDevice, const ur_queue_native_properties_t* pProperties,
                                          ur_queue_handle_t* phQueue) {
  return guard([&] {
    Context& context = object(hContext);
    notNull(phQueue);
    Device& device = hDevice ? object(hDevice) : *context.devices().front();
    const QueueOptions options =
        optionsOf(findInChain<ur_queue_properties_t>(pProperties, UR_STRUCTURE_TYPE_QUEUE_PROPERTIES));
    // SYCL says in pNativeData whether the handle is an immediate list (1) or a command queue (0).
    const auto* native = findInChain<ur_queue_native_desc_t>(pProperties, UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC);
    if (!native || !native->pNativeData || *static_cast<const int32_t*>(native->pNativeData) == 1) {
      handOut(phQueue,
              make<Queue>(context, device, options, fromNative<ze_command_list_handle_t>(hNativeQueue, pProperties)));
      return;
    }
    auto queue = make<Queue>(context, device, options);
    queue->succeed(fromNative<ze_command_queue_handle_t>(hNativeQueue, pProperties));
    handOut(phQueue, std::move(queue));
  });
}

ur_result_t urQueueGetNativeHandle(ur_queue_handle_t hQueue, ur_queue_native_desc_t* pDesc,
                                   ur_native_handle_t* phNativeQueue) {
  return guard([&] {
    *notNull(phNativeQueue) = toNative(object(hQueue).exposeList());
    if (pDesc && pDesc->pNativeData)
      *static_cast<int32_t*>(pDesc->pNativeData) = 1;
  });
}

ur_result_t urQueueRetain(ur_queue_handle_t hQueue) {
  return retain(hQueue);
}

ur_result_t urQueueRelease(ur_queue_handle_t hQueue) {
  return release(hQueue);
}

ur_result_t urQueueGetInfo(ur_queue_handle_t hQueue, ur_queue_info_t propName, size_t propSize, void* pPropValue,
                           size_t* pPropSizeRet) {
  return guard([&] {
    Queue& queue = object(hQueue);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_QUEUE_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&queue.context());
    case UR_QUEUE_INFO_DEVICE:
      return answer.handle<ur_device_handle_t>(&queue.device());
    case UR_QUEUE_INFO_FLAGS:
      return answer.as<ur_queue_flags_t>(queue.options().flags);
    case UR_QUEUE_INFO_REFERENCE_COUNT:
      return answer.references(queue);
    case UR_QUEUE_INFO_EMPTY:
      return answer.flag(queue.isIdle());
    case UR_QUEUE_INFO_DEVICE_DEFAULT:
    case UR_QUEUE_INFO_SIZE:
      refuse(UR_RESULT_ERROR_INVALID_QUEUE, "that query is for queues on the device");
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urQueueFinish(ur_queue_handle_t hQueue) {
  return guard([&] {
    object(hQueue).finish();
    object(hQueue).context().poolCache().releaseSurplus();
  });
}

// An immediate list submits each command as it is appended.
ur_result_t urQueueFlush(ur_queue_handle_t hQueue) {
  return guard([&] { object(hQueue); });
}
