#pragma once

#include "mockdriver/model/memory/virtual_memory.h"

/// Memory that is shared between processes. What a process opens of its own exports is a view of the same storage.
namespace zesim::model {

/// Bytes in a file, ready for `Exports`.
struct Exportable {
  std::shared_ptr<host::SharedFile> file;
  std::string name;
  uint64_t offset = 0;
};

Exportable exportable(Memory& memory, Allocation& allocation);
Exportable exportable(const PhysicalMemory& physical);
/// `pointer` is in an allocation or a mapping, or is a handle of physical memory.
Exportable exportable(Memory& memory, const Context& context, const void* pointer);

/// Takes one handle, or one for each tile of the same memory.
Allocation& openMemory(Memory& memory, Context& context, Device& device, std::span<const IpcHandle> handles);

/// These map exported memory from a descriptor, which stays the caller's.
Allocation& importMemory(Memory& memory, Context& context, Device* device, int fd);
PhysicalMemory& importPhysicalMemory(Memory& memory, Context& context, Device* device, int fd, uint64_t size);

/// Reports `use-after-free` if the view is an opened IPC handle whose owner has freed the memory. The command goes on.
void checkOwnerKeeps(Core& core, const Allocation& view, uint64_t commandId, std::string_view commandName,
                     const Site& site);

} // namespace zesim::model
