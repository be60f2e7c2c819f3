#pragma once

#include "adapter/core/context.h"

namespace zesim::adapter {

/// Device memory that has no address until it is mapped.
class PhysicalMemory : public Object {
public:
  /// Throws InvalidSize unless the size is a whole number of pages.
  PhysicalMemory(Context& context, Device& device, size_t size);
  ~PhysicalMemory();

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  size_t size() const { return size_; }

  /// While it is mapped, the range is resident on peers like any other device memory.
  void map(void* address, size_t size, size_t offset, ze_memory_access_attribute_t access);

private:
  Ref<Context> context_;
  Device& device_;
  size_t size_;
  ze_physical_mem_handle_t handle_ = nullptr;
};

/// What the addresses, sizes and offsets of a mapping of `size` bytes must be multiples of. Without a device, what
/// suits all devices of the context.
size_t pageSize(Context& context, Device* device, size_t size);

void unmapVirtual(Context& context, const void* address, size_t size);
/// Ends a reservation of addresses.
void freeVirtual(Context& context, const void* address, size_t size);

} // namespace zesim::adapter
