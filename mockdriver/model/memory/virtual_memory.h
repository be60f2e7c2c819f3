#pragma once

#include "mockdriver/model/memory/memory.h"

namespace zesim::model {

/// Storage with no addresses of its own. Its mappings keep it after it is destroyed.
class PhysicalMemory : public ContextObject {
public:
  static constexpr Kind kind{"physical-memory"};

  PhysicalMemory(Context& context, Device* device, uint64_t size, std::shared_ptr<Storage> storage)
      : ContextObject(context), device(device), card(device ? &device->card : nullptr), size(size),
        storage(std::move(storage)) {}

  Device* const device; ///< null for host memory
  Card* card;           ///< as for an Allocation
  bool imported = false;
  const uint64_t size;
  const std::shared_ptr<Storage> storage;
};

PhysicalMemory& createPhysicalMemory(Memory& memory, Context& context, Device* device, uint64_t size);
void destroyPhysicalMemory(Memory& memory, Context& context, PhysicalMemory& physical);

Allocation& reserveAddresses(Memory& memory, Context& context, uint64_t size);
void freeAddresses(Memory& memory, Context& context, Range range);

void mapMemory(Memory& memory, Context& context, Range range, PhysicalMemory& physical, uint64_t offset,
               ze_memory_access_attribute_t access);
/// Unmaps the mappings that start in the range. Newer drivers leave one that reaches beyond it.
void unmapMemory(Memory& memory, Context& context, Range range);

/// Applies to the pages that the range touches. A mapping that reaches beyond them is split.
void setAccess(Memory& memory, Context& context, Range range, ze_memory_access_attribute_t access);
/// The access at the start of the range, and how many bytes from there have the same.
std::pair<ze_memory_access_attribute_t, uint64_t> getAccess(Memory& memory, Context& context, Range range);

} // namespace zesim::model
