// Memory pools, and allocation in the order of a queue.

#include "adapter/core/usm.h"
#include "adapter/ur/answer.h"
#include "adapter/ur/enqueue.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

ur_result_t enqueueAllocation(ur_queue_handle_t hQueue, ur_command_t command, MemoryKind kind,
                              ur_usm_pool_handle_t pool, size_t size, Events events, void** out) {
  return enqueue(hQueue, command, false, events, [&](Queue& queue, const SubmitOptions& options) {
    *notNull(out) = nullptr;
    Ref<Event> done = allocateInOrder(queue, kind, size, objectOrNull(pool), *out, options);
    if (done) // SYCL never releases it, and the whole context would leak with it
      done->letContextGo();
    return done;
  });
}

/// Null for a figure that cannot be set.
size_t PoolUsage::* settableField(ur_usm_pool_info_t name) {
  switch (name) {
  case UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP:
    return &PoolUsage::releaseThreshold;
  case UR_USM_POOL_INFO_MAXIMUM_SIZE_EXP:
    return &PoolUsage::maximumSize;
  case UR_USM_POOL_INFO_RESERVED_HIGH_EXP:
    return &PoolUsage::mostReserved;
  case UR_USM_POOL_INFO_USED_HIGH_EXP:
    return &PoolUsage::mostUsed;
  default:
    return nullptr;
  }
}

} // namespace

ur_result_t urUSMPoolCreate(ur_context_handle_t hContext, ur_usm_pool_desc_t* pPoolDesc, ur_usm_pool_handle_t* ppPool) {
  return guard([&] {
    Context& context = object(hContext);
    const bool zeroed = (notNull(pPoolDesc)->flags & UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK) != 0;
    const auto* given =
        findInChain<ur_usm_pool_limits_desc_t>(pPoolDesc->pNext, UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC);
    // SYCL's memory_pool sets this flag, and passes its maximum size and its threshold as the limits.
    const bool isSycls = (pPoolDesc->flags & UR_USM_POOL_FLAG_USE_NATIVE_MEMORY_POOL_EXP) != 0;
    PoolLimits limits;
    if (given && !isSycls)
      limits = {.largestPooled = given->maxPoolableSize, .smallestSlab = given->minDriverAllocSize};
    Ref<UsmPool> pool = make<UsmPool>(context, limits, zeroed);
    if (given && isSycls) {
      context.poolCache().setUsage(*pool, &PoolUsage::maximumSize, given->maxPoolableSize);
      context.poolCache().setUsage(*pool, &PoolUsage::releaseThreshold, given->minDriverAllocSize);
    }
    handOut(ppPool, std::move(pool));
  });
}

ur_result_t urUSMPoolRetain(ur_usm_pool_handle_t pPool) {
  return pPool && object(pPool).isOwnedByContext() ? UR_RESULT_SUCCESS : retain(pPool);
}

ur_result_t urUSMPoolRelease(ur_usm_pool_handle_t pPool) {
  return pPool && object(pPool).isOwnedByContext() ? UR_RESULT_SUCCESS : release(pPool);
}

ur_result_t urUSMPoolGetInfo(ur_usm_pool_handle_t hPool, ur_usm_pool_info_t propName, size_t propSize, void* pPropValue,
                             size_t* pPropSizeRet) {
  return guard([&] {
    const UsmPool& pool = object(hPool);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_USM_POOL_INFO_REFERENCE_COUNT:
      return answer.references(pool);
    case UR_USM_POOL_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&pool.context());
    default:
      return propName <= UR_USM_POOL_INFO_USED_HIGH_EXP ? UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION
                                                        : UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

// A pool serves every device of its context, each from memory of its own.
ur_result_t urUSMPoolCreateExp(ur_context_handle_t hContext, ur_device_handle_t /*hDevice*/,
                               ur_usm_pool_desc_t* pPoolDesc, ur_usm_pool_handle_t* pPool) {
  return urUSMPoolCreate(hContext, pPoolDesc, pPool);
}

ur_result_t urUSMPoolDestroyExp(ur_context_handle_t /*hContext*/, ur_device_handle_t /*hDevice*/,
                                ur_usm_pool_handle_t hPool) {
  return urUSMPoolRelease(hPool);
}

ur_result_t urUSMPoolGetDefaultDevicePoolExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                                             ur_usm_pool_handle_t* pPool) {
  return guard([&] {
    *notNull(pPool) = handleOf<ur_usm_pool_handle_t>(&object(hContext).poolCache().defaultPool(object(hDevice)));
  });
}

ur_result_t urUSMPoolGetDevicePoolExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                                      ur_usm_pool_handle_t* pPool) {
  return guard([&] {
    *notNull(pPool) = handleOf<ur_usm_pool_handle_t>(&object(hContext).poolCache().currentPool(object(hDevice)));
  });
}

ur_result_t urUSMPoolSetDevicePoolExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                                      ur_usm_pool_handle_t hPool) {
  return guard([&] { object(hContext).poolCache().setCurrentPool(object(hDevice), object(hPool)); });
}

ur_result_t urUSMPoolTrimToExp(ur_context_handle_t /*hContext*/, ur_device_handle_t /*hDevice*/,
                               ur_usm_pool_handle_t hPool, size_t minBytesToKeep) {
  return guard([&] { object(hPool).context().poolCache().trim(object(hPool), minBytesToKeep); });
}

ur_result_t urUSMPoolGetInfoExp(ur_usm_pool_handle_t hPool, ur_usm_pool_info_t propName, void* pPropValue,
                                size_t* pPropSizeRet) {
  return guard([&] {
    PoolCache& cache = object(hPool).context().poolCache();
    cache.releaseSurplus();
    const PoolUsage usage = cache.usage(object(hPool));
    const Answer answer(pPropValue ? sizeof(size_t) : 0, pPropValue, pPropSizeRet);
    if (const auto field = settableField(propName))
      return answer.as<size_t>(usage.*field);
    if (propName == UR_USM_POOL_INFO_RESERVED_CURRENT_EXP)
      return answer.as<size_t>(usage.reserved());
    return propName == UR_USM_POOL_INFO_USED_CURRENT_EXP ? answer.as<size_t>(usage.used)
                                                         : UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  });
}

ur_result_t urUSMPoolSetInfoExp(ur_usm_pool_handle_t hPool, ur_usm_pool_info_t propName, void* pPropValue,
                                size_t propSize) {
  return guard([&] {
    const UsmPool& pool = object(hPool);
    demand(propSize >= sizeof(size_t), UR_RESULT_ERROR_INVALID_SIZE, "each figure of a pool is a size_t");
    demand(settableField(propName) != nullptr, UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION, "that figure cannot be set");
    pool.context().poolCache().setUsage(pool, settableField(propName), *static_cast<size_t*>(notNull(pPropValue)));
  });
}

ur_result_t urEnqueueUSMDeviceAllocExp(ur_queue_handle_t hQueue, ur_usm_pool_handle_t pPool, size_t size,
                                       const ur_exp_async_usm_alloc_properties_t* /*pProperties*/,
                                       uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                       void** ppMem, ur_event_handle_t* phEvent) {
  return enqueueAllocation(hQueue, UR_COMMAND_ENQUEUE_USM_DEVICE_ALLOC_EXP, MemoryKind::Device, pPool, size,
                           {numEventsInWaitList, phEventWaitList, phEvent}, ppMem);
}

ur_result_t urEnqueueUSMSharedAllocExp(ur_queue_handle_t hQueue, ur_usm_pool_handle_t pPool, size_t size,
                                       const ur_exp_async_usm_alloc_properties_t* /*pProperties*/,
                                       uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                       void** ppMem, ur_event_handle_t* phEvent) {
  return enqueueAllocation(hQueue, UR_COMMAND_ENQUEUE_USM_SHARED_ALLOC_EXP, MemoryKind::Shared, pPool, size,
                           {numEventsInWaitList, phEventWaitList, phEvent}, ppMem);
}

ur_result_t urEnqueueUSMHostAllocExp(ur_queue_handle_t hQueue, ur_usm_pool_handle_t pPool, size_t size,
                                     const ur_exp_async_usm_alloc_properties_t* /*pProperties*/,
                                     uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                     void** ppMem, ur_event_handle_t* phEvent) {
  return enqueueAllocation(hQueue, UR_COMMAND_ENQUEUE_USM_HOST_ALLOC_EXP, MemoryKind::Host, pPool, size,
                           {numEventsInWaitList, phEventWaitList, phEvent}, ppMem);
}

ur_result_t urEnqueueUSMFreeExp(ur_queue_handle_t hQueue, ur_usm_pool_handle_t /*pPool*/, void* pMem,
                                uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                ur_event_handle_t* phEvent) {
  return enqueue(
      hQueue, UR_COMMAND_ENQUEUE_USM_FREE_EXP, false, {numEventsInWaitList, phEventWaitList, phEvent},
      [&](Queue& queue, const SubmitOptions& options) { return freeInOrder(queue, notNull(pMem), options); });
}
