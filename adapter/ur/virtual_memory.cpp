#include "adapter/core/virtual_memory.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

ze_memory_access_attribute_t attributeOf(ur_virtual_mem_access_flags_t flags) {
  if ((flags & UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE) != 0)
    return ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
  return (flags & UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY) != 0 ? ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY
                                                             : ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
}

ur_virtual_mem_access_flags_t flagsOf(ze_memory_access_attribute_t attribute) {
  if (attribute == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE)
    return UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE;
  return attribute == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY
                                                          : UR_VIRTUAL_MEM_ACCESS_FLAG_NONE;
}

} // namespace

ur_result_t urVirtualMemGranularityGetInfo(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                                           size_t allocationSize, ur_virtual_mem_granularity_info_t propName,
                                           size_t propSize, void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    Context& context = object(hContext);
    demand(propName <= UR_VIRTUAL_MEM_GRANULARITY_INFO_RECOMMENDED, UR_RESULT_ERROR_INVALID_ENUMERATION,
           "no such granularity");
    return Answer(propSize, pPropValue, pPropSizeRet)
        .as<size_t>(pageSize(context, objectOrNull(hDevice), allocationSize));
  });
}

ur_result_t urVirtualMemReserve(ur_context_handle_t hContext, const void* pStart, size_t size, void** ppStart) {
  return guard([&] {
    const Context& context = object(hContext);
    ZESIM_CALL(context.ze(), zeVirtualMemReserve, context.handle(), pStart, size, notNull(ppStart));
  });
}

ur_result_t urVirtualMemFree(ur_context_handle_t hContext, const void* pStart, size_t size) {
  return guard([&] { freeVirtual(object(hContext), notNull(pStart), size); });
}

ur_result_t urVirtualMemMap(ur_context_handle_t hContext, const void* pStart, size_t size,
                            ur_physical_mem_handle_t hPhysicalMem, size_t offset, ur_virtual_mem_access_flags_t flags) {
  return guard([&] {
    PhysicalMemory& physical = object(hPhysicalMem);
    demand(&physical.context() == &object(hContext), UR_RESULT_ERROR_INVALID_CONTEXT,
           "the physical memory belongs to another context");
    physical.map(const_cast<void*>(notNull(pStart)), size, offset, attributeOf(flags));
  });
}

ur_result_t urVirtualMemUnmap(ur_context_handle_t hContext, const void* pStart, size_t size) {
  return guard([&] { unmapVirtual(object(hContext), notNull(pStart), size); });
}

ur_result_t urVirtualMemSetAccess(ur_context_handle_t hContext, const void* pStart, size_t size,
                                  ur_virtual_mem_access_flags_t flags) {
  return guard([&] {
    const Context& context = object(hContext);
    ZESIM_CALL(context.ze(), zeVirtualMemSetAccessAttribute, context.handle(), notNull(pStart), size,
               attributeOf(flags));
  });
}

ur_result_t urVirtualMemGetInfo(ur_context_handle_t hContext, const void* pStart, size_t size,
                                ur_virtual_mem_info_t propName, size_t propSize, void* pPropValue,
                                size_t* pPropSizeRet) {
  return guard([&] {
    const Context& context = object(hContext);
    demand(propName == UR_VIRTUAL_MEM_INFO_ACCESS_MODE, UR_RESULT_ERROR_INVALID_ENUMERATION, "no such query");
    ze_memory_access_attribute_t attribute{};
    size_t sizeWithThatAttribute = 0;
    ZESIM_CALL(context.ze(), zeVirtualMemGetAccessAttribute, context.handle(), notNull(pStart), size, &attribute,
               &sizeWithThatAttribute);
    return Answer(propSize, pPropValue, pPropSizeRet).as<ur_virtual_mem_access_flags_t>(flagsOf(attribute));
  });
}

ur_result_t urPhysicalMemCreate(ur_context_handle_t hContext, ur_device_handle_t hDevice, size_t size,
                                const ur_physical_mem_properties_t* /*pProperties*/,
                                ur_physical_mem_handle_t* phPhysicalMem) {
  return guard([&] { handOut(phPhysicalMem, make<PhysicalMemory>(object(hContext), object(hDevice), size)); });
}

ur_result_t urPhysicalMemRetain(ur_physical_mem_handle_t hPhysicalMem) {
  return retain(hPhysicalMem);
}

ur_result_t urPhysicalMemRelease(ur_physical_mem_handle_t hPhysicalMem) {
  return release(hPhysicalMem);
}

ur_result_t urPhysicalMemGetInfo(ur_physical_mem_handle_t hPhysicalMem, ur_physical_mem_info_t propName,
                                 size_t propSize, void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    const PhysicalMemory& physical = object(hPhysicalMem);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_PHYSICAL_MEM_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&physical.context());
    case UR_PHYSICAL_MEM_INFO_DEVICE:
      return answer.handle<ur_device_handle_t>(&physical.device());
    case UR_PHYSICAL_MEM_INFO_SIZE:
      return answer.as<size_t>(physical.size());
    case UR_PHYSICAL_MEM_INFO_PROPERTIES:
      return answer.as<ur_physical_mem_properties_t>({.stype = UR_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES});
    case UR_PHYSICAL_MEM_INFO_REFERENCE_COUNT:
      return answer.references(physical);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}
