#include "mockdriver/model/memory/ipc.h"
#include "mockdriver/api/arguments.h"
#include "mockdriver/model/work/ipc_events.h"
#include "mockdriver/model/work/release.h"

namespace zesim::api {
namespace {

using model::Context;
using model::EventPool;

model::IpcHandle bytesOf(const auto& handle) {
  return std::to_array(handle.data);
}

void store(const model::IpcHandle& bytes, auto& handle) {
  std::ranges::copy(bytes, handle.data);
}

void zeMemGetIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer, ze_ipc_mem_handle_t* out) {
  ze_ipc_mem_handle_t& handle = required(machine, out, "pIpcHandle");
  requirePointer(machine, pointer, "ptr");
  store(exportMemory(machine.memory, machine.get<Context>(context), pointer), handle);
}

void zeMemPutIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_mem_handle_t handle) {
  machine.get<Context>(context);
  machine.memory.exports.put(bytesOf(handle));
}

void zeMemOpenIpcHandle(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                        ze_ipc_mem_handle_t handle, ze_ipc_memory_flags_t flags, void** out) {
  requireAtMost(machine, flags, 3, "flags");
  void*& pointer = required(machine, out, "pptr");
  pointer =
      openMemory(machine.memory, machine.get<Context>(context), machine.get<model::Device>(device), bytesOf(handle))
          .pointer();
}

void zeMemCloseIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer) {
  requirePointer(machine, pointer, "ptr");
  freeMemory(machine.memory, machine.scheduler, machine.get<Context>(context), pointer, model::origins::opened,
             model::FreePolicy::Now);
}

void zeMemGetFileDescriptorFromIpcHandleExp(Machine& machine, ze_context_handle_t context, ze_ipc_mem_handle_t handle,
                                            uint64_t* fd) {
  machine.get<Context>(context);
  required(machine, fd, "pHandle") = static_cast<uint64_t>(model::descriptorOf(bytesOf(handle)));
}

void zeMemGetIpcHandleFromFileDescriptorExp(Machine& machine, ze_context_handle_t context, uint64_t fd,
                                            ze_ipc_mem_handle_t* out) {
  machine.get<Context>(context);
  store(model::ipcHandleFor(static_cast<int>(fd)), required(machine, out, "pIpcHandle"));
}

void zeEventPoolGetIpcHandle(Machine& machine, ze_event_pool_handle_t pool, ze_ipc_event_pool_handle_t* out) {
  ze_ipc_event_pool_handle_t& handle = required(machine, out, "phIpc");
  store(exportEvents(machine, machine.memory.exports, machine.get<EventPool>(pool)), handle);
}

void zeEventPoolPutIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_event_pool_handle_t handle) {
  machine.get<Context>(context);
  machine.memory.exports.put(bytesOf(handle));
}

void zeEventPoolOpenIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_event_pool_handle_t handle,
                              ze_event_pool_handle_t* out) {
  ze_event_pool_handle_t& pool = required(machine, out, "phEventPool");
  pool = openEvents(machine, machine.get<Context>(context), bytesOf(handle)).as<ze_event_pool_handle_t>();
}

void zeEventPoolCloseIpcHandle(Machine& machine, ze_event_pool_handle_t handle) {
  EventPool& pool = machine.get<EventPool>(handle);
  if (!pool.opened)
    machine.report(
        {.rule = Rule::InvalidState,
         .message = pool.name() + " was not opened from an IPC handle, so zeEventPoolDestroy must release it",
         .object = &pool});
  destroyEventPool(machine, machine.memory.exports, pool);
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
