#include "mockdriver/api/arguments.h"

namespace zesim::api {
namespace {

using model::Context;
using model::EventPool;
using model::Ipc;

model::IpcHandle bytesOf(const auto& handle) {
  return std::to_array(handle.data);
}

void store(const model::IpcHandle& bytes, auto& handle) {
  std::ranges::copy(bytes, handle.data);
}

void zeMemGetIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer, ze_ipc_mem_handle_t* out) {
  ze_ipc_mem_handle_t& handle = required(machine, out, "pIpcHandle");
  requirePointer(machine, pointer, "ptr");
  store(machine.ipc.exportMemory(machine.get<Context>(context), pointer), handle);
}

void zeMemPutIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_mem_handle_t handle) {
  machine.get<Context>(context);
  machine.ipc.put(bytesOf(handle));
}

void zeMemOpenIpcHandle(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                        ze_ipc_mem_handle_t handle, ze_ipc_memory_flags_t flags, void** out) {
  requireAtMost(machine, flags, 3, "flags");
  void*& pointer = required(machine, out, "pptr");
  pointer = machine.ipc.openMemory(machine.get<Context>(context), machine.get<model::Device>(device), bytesOf(handle))
                .pointer();
}

void zeMemCloseIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer) {
  requirePointer(machine, pointer, "ptr");
  machine.memory.free(machine.get<Context>(context), pointer, model::Allocation::Origin::Opened,
                      model::FreePolicy::Now);
}

void zeMemGetFileDescriptorFromIpcHandleExp(Machine& machine, ze_context_handle_t context, ze_ipc_mem_handle_t handle,
                                            uint64_t* fd) {
  machine.get<Context>(context);
  required(machine, fd, "pHandle") = static_cast<uint64_t>(Ipc::descriptorOf(bytesOf(handle)));
}

void zeMemGetIpcHandleFromFileDescriptorExp(Machine& machine, ze_context_handle_t context, uint64_t fd,
                                            ze_ipc_mem_handle_t* out) {
  machine.get<Context>(context);
  store(Ipc::handleFor(static_cast<int>(fd)), required(machine, out, "pIpcHandle"));
}

void zeEventPoolGetIpcHandle(Machine& machine, ze_event_pool_handle_t pool, ze_ipc_event_pool_handle_t* out) {
  ze_ipc_event_pool_handle_t& handle = required(machine, out, "phIpc");
  store(machine.ipc.exportEvents(machine.get<EventPool>(pool)), handle);
}

void zeEventPoolPutIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_event_pool_handle_t handle) {
  machine.get<Context>(context);
  machine.ipc.put(bytesOf(handle));
}

void zeEventPoolOpenIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_event_pool_handle_t handle,
                              ze_event_pool_handle_t* out) {
  ze_event_pool_handle_t& pool = required(machine, out, "phEventPool");
  pool = machine.ipc.openEvents(machine.get<Context>(context), bytesOf(handle)).as<ze_event_pool_handle_t>();
}

void zeEventPoolCloseIpcHandle(Machine& machine, ze_event_pool_handle_t handle) {
  EventPool& pool = machine.get<EventPool>(handle);
  if (!pool.opened)
    machine.report(
        {.rule = Rule::InvalidState,
         .message = pool.name() + " was not opened from an IPC handle, so zeEventPoolDestroy must release it",
         .object = &pool});
  destroyEventPool(machine, pool);
}

} // namespace

void addIpcEntries(EntryTable& table) {
  ZESIM_ENTRY(zeMemGetIpcHandle);
  ZESIM_ENTRY(zeMemPutIpcHandle);
  ZESIM_ENTRY(zeMemOpenIpcHandle);
  ZESIM_ENTRY(zeMemCloseIpcHandle);
  ZESIM_ENTRY(zeMemGetFileDescriptorFromIpcHandleExp);
  ZESIM_ENTRY(zeMemGetIpcHandleFromFileDescriptorExp);
  ZESIM_ENTRY(zeEventPoolGetIpcHandle);
  ZESIM_ENTRY(zeEventPoolPutIpcHandle);
  ZESIM_ENTRY(zeEventPoolOpenIpcHandle);
  ZESIM_ENTRY(zeEventPoolCloseIpcHandle);
}

} // namespace zesim::api
