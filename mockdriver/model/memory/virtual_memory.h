#pragma once

#include "mockdriver/model/memory/allocation.h"

namespace zesim::model {

class Machine;

class PhysicalMemory : public ContextObject {
public:
  static constexpr Kind kind{"physical-memory"};

  PhysicalMemory(Context& context, Device* device, uint64_t size)
      : ContextObject(context), device(device), size(size) {}

  Device* device; ///< null for host memory
  uint64_t size;
  std::shared_ptr<SharedFile> file;
  uint32_t mappings = 0;
  bool imported = false; ///< its bytes count against the exporter
};

/// The granularity of physical memory and mappings of that size.
uint64_t virtualPageSize(uint64_t size);

PhysicalMemory& createPhysicalMemory(Machine& machine, Context& context, Device* device, uint64_t size);
void destroyPhysicalMemory(Machine& machine, Context& context, PhysicalMemory& memory);

Allocation& reserveAddresses(Machine& machine, Context& context, uint64_t size);
void freeAddresses(Machine& machine, Context& context, Range range);

void mapMemory(Machine& machine, Context& context, Range range, PhysicalMemory& memory, uint64_t offset,
               ze_memory_access_attribute_t access);
/// Unmaps every mapping that starts in the range.
void unmapMemory(Machine& machine, Context& context, Range range);

/// Applies to the pages that the range touches. A mapping that reaches beyond them is split.
void setAccess(Machine& machine, Context& context, Range range, ze_memory_access_attribute_t access);
/// The access at the start of the range, and how many bytes from there have the same.
std::pair<ze_memory_access_attribute_t, uint64_t> getAccess(Machine& machine, Context& context, Range range);

} // namespace zesim::model
