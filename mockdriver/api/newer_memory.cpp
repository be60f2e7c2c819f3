// Memory functions of specification 1.15.

#include "mockdriver/api/ipc.h"

namespace zesim::api {
namespace {

void zePhysicalMemGetProperties(Machine& machine, ze_context_handle_t context, ze_physical_mem_handle_t handle,
                                ze_physical_mem_properties_t* out) {
  const auto& physical = machine.get<model::PhysicalMemory>(handle);
  if (!machine.checkMembership(machine.get<model::Context>(context), physical))
    throw model::Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
  ze_physical_mem_properties_t& properties = required(machine, out, "pMemProperties");
  answer(properties, {.id = physical.serial, .size = physical.size});
  if (auto* query = findExtension<ze_external_memory_export_fd_t>(properties, ZE_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES,
                                                                  ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD))
    lendDescriptor(machine, exportable(physical), *query);
}

/// A run is one node, so a handle that works across a fabric is like any other.
void zeMemGetIpcHandleWithProperties(Machine& machine, ze_context_handle_t context, const void* pointer, void* next,
                                     ze_ipc_mem_handle_t* out) {
  requireChain(machine, next);
  if (next && typeOf(*static_cast<const ze_base_desc_t*>(next)) != ZE_STRUCTURE_TYPE_IPC_MEM_HANDLE_TYPE_EXT_DESC)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "pNext is not a ze_ipc_mem_handle_type_ext_desc_t");
  getIpcHandle(machine, context, pointer, out);
}

} // namespace

void addNewerMemoryEntries(EntryTable& table) {
  ZESIM_ENTRY(zePhysicalMemGetProperties);
  ZESIM_ENTRY(zeMemGetIpcHandleWithProperties);
}

} // namespace zesim::api
