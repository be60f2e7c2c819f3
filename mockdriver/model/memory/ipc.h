#pragma once

#include "mockdriver/model/memory/virtual_memory.h"

/// Memory that is shared between processes. What a process opens of its own exports is a view of the same storage.
namespace zesim::model {

IpcHandle exportMemory(Memory& memory, Context& context, const void* pointer);
Allocation& openMemory(Memory& memory, Context& context, Device& device, const IpcHandle& handle);

/// A descriptor for the allocation's bytes, which the caller may close.
int exportDescriptor(Memory& memory, Allocation& allocation);
/// These map exported memory from a descriptor, which stays the caller's.
Allocation& importMemory(Memory& memory, Context& context, Device* device, int fd);
PhysicalMemory& importPhysicalMemory(Memory& memory, Context& context, Device* device, int fd, uint64_t size);

} // namespace zesim::model
