#include "adapter/core/virtual_memory.h"

#include "adapter/core/error.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

/// Calls a driver function that ends the mappings in a range. They are forgotten first: another thread's enable or
/// disable must not meet a range that is gone, and another thread may map the same addresses at once.
ze_result_t endMappings(Context& context, ze_result_t (*function)(ze_context_handle_t, const void*, size_t),
                        const void* address, size_t size) {
  const std::vector<Allocation> removed = context.memory().removeMappings(address, size);
  const ze_result_t result = function(context.handle(), address, size);
  if (result != ZE_RESULT_SUCCESS)
    for (const Allocation& mapping : removed)
      context.memory().addMapping(mapping.base, mapping.size, *mapping.device);
  return result;
}

} // namespace

PhysicalMemory::PhysicalMemory(Context& context, Device& device, size_t size)
    : Object(context.dispatch()), context_(context), device_(device), size_(size) {
  require(size > 0 && size % pageSize(context, &device, size) == 0, Status::InvalidSize,
          "physical memory comes in whole pages");
  ze_physical_mem_desc_t description{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = size};
  ZESIM_CALL(context.ze(), zePhysicalMemCreate, context.handle(), device.handle(), &description, &handle_);
}

PhysicalMemory::~PhysicalMemory() {
  ZESIM_CALL_OR_WARN(context_->adapter(), zePhysicalMemDestroy, context_->handle(), handle_);
}

void PhysicalMemory::map(void* address, size_t size, size_t offset, ze_memory_access_attribute_t access) {
  ZESIM_CALL(context_->ze(), zeVirtualMemMap, context_->handle(), address, size, handle_, offset, access);
  try {
    context_->memory().addMapping(address, size, device_);
  } catch (...) {
    ZESIM_CALL_OR_WARN(context_->adapter(), zeVirtualMemUnmap, context_->handle(), address, size);
    throw;
  }
}

size_t pageSize(Context& context, Device* device, size_t size) {
  if (!device) {
    size_t largest = 0;
    for (Device* each : context.devices())
      largest = std::max(largest, pageSize(context, each, size));
    return largest;
  }
  context.requireDevice(*device);
  size_t page = 0;
  ZESIM_CALL(context.ze(), zeVirtualMemQueryPageSize, context.handle(), device->handle(), std::max<size_t>(size, 1),
             &page);
  return std::max<size_t>(page, 1);
}

void unmapVirtual(Context& context, const void* address, size_t size) {
  check(endMappings(context, context.ze().zeVirtualMemUnmap, address, size), "zeVirtualMemUnmap");
}

void freeVirtual(Context& context, const void* address, size_t size) {
  check(endMappings(context, context.ze().zeVirtualMemFree, address, size), "zeVirtualMemFree");
}

} // namespace zesim::adapter
