#include "adapter/core/usm.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

void allocate(ur_context_handle_t context, MemoryKind kind, Device* device, const ur_usm_desc_t* description,
              ur_usm_pool_handle_t pool, size_t size, void** out) {
  Context& owner = object(context);
  // SYCL's allocators look at the pointer, not at the result.
  *notNull(out) = nullptr;
  *out = allocateUsm(owner, {kind, device, size, description ? description->align : 0, objectOrNull(pool)});
}

ur_usm_type_t typeOf(const std::optional<Allocation>& allocation) {
  if (!allocation)
    return UR_USM_TYPE_UNKNOWN;
  if (allocation->kind == MemoryKind::Host)
    return UR_USM_TYPE_HOST;
  return allocation->kind == MemoryKind::Device ? UR_USM_TYPE_DEVICE : UR_USM_TYPE_SHARED;
}

} // namespace

ur_result_t urUSMHostAlloc(ur_context_handle_t hContext, const ur_usm_desc_t* pUSMDesc, ur_usm_pool_handle_t pool,
                           size_t size, void** ppMem) {
  return guard([&] { allocate(hContext, MemoryKind::Host, nullptr, pUSMDesc, pool, size, ppMem); });
}

ur_result_t urUSMDeviceAlloc(ur_context_handle_t hContext, ur_device_handle_t hDevice, const ur_usm_desc_t* pUSMDesc,
                             ur_usm_pool_handle_t pool, size_t size, void** ppMem) {
  return guard([&] { allocate(hContext, MemoryKind::Device, &object(hDevice), pUSMDesc, pool, size, ppMem); });
}

ur_result_t urUSMSharedAlloc(ur_context_handle_t hContext, ur_device_handle_t hDevice, const ur_usm_desc_t* pUSMDesc,
                             ur_usm_pool_handle_t pool, size_t size, void** ppMem) {
  return guard([&] { allocate(hContext, MemoryKind::Shared, &object(hDevice), pUSMDesc, pool, size, ppMem); });
}

ur_result_t urUSMFree(ur_context_handle_t hContext, void* pMem) {
  return guard([&] { freeUsm(object(hContext), notNull(pMem)); });
}

ur_result_t urUSMGetMemAllocInfo(ur_context_handle_t hContext, const void* pMem, ur_usm_alloc_info_t propName,
                                 size_t propSize, void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    const std::optional<Allocation> found = object(hContext).memory().find(notNull(pMem));
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    const Allocation allocation = found.value_or(Allocation{});
    switch (propName) {
    case UR_USM_ALLOC_INFO_TYPE:
      return answer.as<ur_usm_type_t>(typeOf(found));
    case UR_USM_ALLOC_INFO_BASE_PTR:
      return answer.as<void*>(allocation.base);
    case UR_USM_ALLOC_INFO_SIZE:
      return answer.as<size_t>(allocation.size);
    case UR_USM_ALLOC_INFO_DEVICE:
      return answer.handle<ur_device_handle_t>(allocation.device);
    case UR_USM_ALLOC_INFO_POOL:
      return answer.handle<ur_usm_pool_handle_t>(allocation.pool);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urUSMContextMemcpyExp(ur_context_handle_t hContext, void* pDst, const void* pSrc, size_t size) {
  return guard([&] {
    Context& context = object(hContext);
    Device* owner = context.memory().ownerOf(notNull(pDst));
    Queue queue(context, owner ? *owner : *context.devices().front());
    copy(queue, Place(pDst), Place(notNull(pSrc)), {size}, {.blocking = true});
  });
}

// Importing host memory only makes copies faster, through a vendor extension. Copies are right without it.
ur_result_t urUSMImportExp(ur_context_handle_t hContext, void* pMem, size_t /*size*/) {
  return urUSMReleaseExp(hContext, pMem);
}

ur_result_t urUSMReleaseExp(ur_context_handle_t hContext, void* pMem) {
  return guard([&] {
    object(hContext);
    notNull(pMem);
  });
}
