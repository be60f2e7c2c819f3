#include "adapter/core/buffer.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

constexpr ur_mem_flags_t overConstants = UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_READ_ONLY;

ur_result_t urMemBufferCreate(ur_context_handle_t hContext, ur_mem_flags_t flags, size_t size,
                              const ur_buffer_properties_t* pProperties, ur_mem_handle_t* phBuffer) {
  return guard([&] {
    Context& context = object(hContext);
    demand(size > 0, UR_RESULT_ERROR_INVALID_BUFFER_SIZE, "the size of a buffer must not be zero");
    void* host = pProperties ? pProperties->pHost : nullptr;
    const bool needsHost = (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) != 0;
    demand(needsHost == (host != nullptr), UR_RESULT_ERROR_INVALID_HOST_PTR,
           "a host pointer goes with the flags that use or copy one, and only with those");
    // SYCL calls a buffer over constant data read-only, and may still write it. That must not reach the data.
    const BufferContents contents{.host = host, .borrow = (flags & overConstants) == UR_MEM_FLAG_USE_HOST_POINTER};
    handOut(phBuffer, make<Buffer>(context, size, contents, flags));
  });
}

ur_result_t urMemBufferPartition(ur_mem_handle_t hBuffer, ur_mem_flags_t flags,
                                 ur_buffer_create_type_t bufferCreateType, const ur_buffer_region_t* pRegion,
                                 ur_mem_handle_t* phMem) {
  return guard([&] {
    Buffer& parent = object(hBuffer);
    const ur_buffer_region_t& region = *notNull(pRegion);
    demand(bufferCreateType == UR_BUFFER_CREATE_TYPE_REGION, UR_RESULT_ERROR_INVALID_ENUMERATION,
           "a sub-buffer is made from a region");
    demand(region.size > 0 && region.origin <= parent.size() && region.size <= parent.size() - region.origin,
           UR_RESULT_ERROR_INVALID_BUFFER_SIZE, "a sub-buffer must lie within its parent, and not be empty");
    constexpr ur_mem_flags_t oneWay = UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_WRITE_ONLY;
    // SYCL asks for both ways, also where the parent lies over constant data.
    const ur_mem_flags_t restriction = (parent.flags() & overConstants) == overConstants ? 0 : parent.flags() & oneWay;
    demand(restriction == 0 || (flags & (oneWay | UR_MEM_FLAG_READ_WRITE) & ~restriction) == 0,
           UR_RESULT_ERROR_INVALID_VALUE, "a sub-buffer cannot allow more than its parent");
    handOut(phMem, make<Buffer>(parent, region.origin, region.size, flags | restriction));
  });
}

ur_result_t urMemRetain(ur_mem_handle_t hMem) {
  return retain(hMem);
}

ur_result_t urMemRelease(ur_mem_handle_t hMem) {
  return release(hMem);
}

ur_result_t urMemGetInfo(ur_mem_handle_t hMemory, ur_mem_info_t propName, size_t propSize, void* pPropValue,
                         size_t* pPropSizeRet) {
  return guard([&] {
    const Buffer& buffer = object(hMemory);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_MEM_INFO_SIZE:
      return answer.as<size_t>(buffer.size());
    case UR_MEM_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&buffer.context());
    case UR_MEM_INFO_REFERENCE_COUNT:
      return answer.references(buffer);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urMemGetNativeHandle(ur_mem_handle_t hMem, ur_device_handle_t hDevice, ur_native_handle_t* phNativeMem) {
  return guard([&] {
    Buffer& buffer = object(hMem);
    ur_native_handle_t& out = *notNull(phNativeMem);
    out = toNative(buffer.exposeOn(hDevice ? object(hDevice) : *buffer.context().devices().front()));
  });
}

ur_result_t urMemBufferCreateWithNativeHandle(ur_native_handle_t hNativeMem, ur_context_handle_t hContext,
                                              const ur_mem_native_properties_t* pProperties, ur_mem_handle_t* phMem) {
  return guard([&] {
    notNull(phMem);
    handOut(phMem, make<Buffer>(object(hContext), fromNative<void*>(hNativeMem, pProperties)));
  });
}
