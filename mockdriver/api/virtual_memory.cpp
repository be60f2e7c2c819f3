#include "mockdriver/api/arguments.h"
#include "mockdriver/model/memory/ipc.h"

namespace zesim::api {
namespace {

using model::Context;
using model::PhysicalMemory;

/// ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST, which older headers lack.
constexpr ze_physical_mem_flags_t onHost = 2;

model::Range rangeOf(Machine& machine, const void* pointer, size_t size) {
  requirePointer(machine, pointer, "ptr");
  return model::rangeAt(pointer, size);
}

void zePhysicalMemCreate(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                         ze_physical_mem_desc_t* in, ze_physical_mem_handle_t* out) {
  const ze_physical_mem_desc_t& desc = required(machine, in, "desc");
  requireAtMost(machine, desc.flags, 3, "desc->flags");
  ze_physical_mem_handle_t& memory = required(machine, out, "phPhysicalMemory");
  model::Device* owner = (desc.flags & onHost) != 0 ? nullptr : &machine.get<model::Device>(device);
  Context& within = machine.get<Context>(context);
  const auto* file = findExtension<ze_external_memory_import_fd_t>(desc, ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC,
                                                                   ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  const PhysicalMemory& made = file ? importPhysicalMemory(machine.memory, within, owner, file->fd, desc.size)
                                    : createPhysicalMemory(machine.memory, within, owner, desc.size);
  memory = made.as<ze_physical_mem_handle_t>();
}

void zePhysicalMemDestroy(Machine& machine, ze_context_handle_t context, ze_physical_mem_handle_t memory) {
  destroyPhysicalMemory(machine.memory, machine.get<Context>(context), machine.get<PhysicalMemory>(memory));
}

/// The start address is a hint that the driver may ignore, and this one does.
void zeVirtualMemReserve(Machine& machine, ze_context_handle_t context, const void*, size_t size, void** out) {
  void*& pointer = required(machine, out, "pptr");
  pointer = reserveAddresses(machine.memory, machine.get<Context>(context), size).pointer();
}

void zeVirtualMemFree(Machine& machine, ze_context_handle_t context, const void* pointer, size_t size) {
  freeAddresses(machine.memory, machine.get<Context>(context), rangeOf(machine, pointer, size));
}

void zeVirtualMemQueryPageSize(Machine& machine, ze_context_handle_t context, ze_device_handle_t device, size_t size,
                               size_t* pageSize) {
  machine.get<Context>(context);
  machine.getOptional<model::Device>(device);
  required(machine, pageSize, "pagesize") = model::virtualPageSize(size);
}

void zeVirtualMemMap(Machine& machine, ze_context_handle_t context, const void* pointer, size_t size,
                     ze_physical_mem_handle_t memory, size_t offset, ze_memory_access_attribute_t access) {
  requireAtMost(machine, access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, "access");
  mapMemory(machine.memory, machine.get<Context>(context), rangeOf(machine, pointer, size),
            machine.get<PhysicalMemory>(memory), offset, access);
}

void zeVirtualMemUnmap(Machine& machine, ze_context_handle_t context, const void* pointer, size_t size) {
  unmapMemory(machine.memory, machine.get<Context>(context), rangeOf(machine, pointer, size));
}

void zeVirtualMemSetAccessAttribute(Machine& machine, ze_context_handle_t context, const void* pointer, size_t size,
                                    ze_memory_access_attribute_t access) {
  requireAtMost(machine, access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, "access");
  setAccess(machine.memory, machine.get<Context>(context), rangeOf(machine, pointer, size), access);
}

void zeVirtualMemGetAccessAttribute(Machine& machine, ze_context_handle_t context, const void* pointer, size_t size,
                                    ze_memory_access_attribute_t* access, size_t* sameSize) {
  std::tie(required(machine, access, "access"), required(machine, sameSize, "outSize")) =
      getAccess(machine.memory, machine.get<Context>(context), rangeOf(machine, pointer, size));
}

} // namespace

void addVirtualMemoryEntries(EntryTable& table) {
  ZESIM_ENTRY(zePhysicalMemCreate);
  ZESIM_ENTRY(zePhysicalMemDestroy);
  ZESIM_ENTRY(zeVirtualMemReserve);
  ZESIM_ENTRY(zeVirtualMemFree);
  ZESIM_ENTRY(zeVirtualMemQueryPageSize);
  ZESIM_ENTRY(zeVirtualMemMap);
  ZESIM_ENTRY(zeVirtualMemUnmap);
  ZESIM_ENTRY(zeVirtualMemSetAccessAttribute);
  ZESIM_ENTRY(zeVirtualMemGetAccessAttribute);
}

} // namespace zesim::api
