#include "mockdriver/api/ipc.h"

#include "mockdriver/api/vendor.h"
#include "mockdriver/model/work/ipc_events.h"
#include "mockdriver/model/work/release.h"
#include "ze_present.h"

#include <bit>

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
  getIpcHandle(machine, context, pointer, out);
}

/// Intel's driver has a handle for each tile under the memory. Here they are all equal.
void zexMemGetIpcHandles(Machine& machine, ze_context_handle_t context, const void* pointer, uint32_t* count,
                         ze_ipc_mem_handle_t* out) {
  requirePointer(machine, pointer, "ptr");
  const auto [file, name, offset] = exportable(machine.memory, machine.get<Context>(context), pointer);
  const auto tiles = static_cast<uint32_t>(std::max(std::popcount(file->header().tiles), 1));
  uint32_t& wanted = required(machine, count, "numIpcHandles");
  if (wanted == 0 || wanted > tiles)
    wanted = tiles;
  if (!out)
    return;
  const model::IpcHandle handle = machine.memory.exports.issue(file, name, offset, wanted);
  for (ze_ipc_mem_handle_t& each : std::span(out, wanted))
    store(handle, each);
}

void zeMemPutIpcHandle(Machine& machine, ze_context_handle_t context, ze_ipc_mem_handle_t handle) {
  machine.get<Context>(context);
  machine.memory.exports.put(bytesOf(handle));
}

void zexMemOpenIpcHandles(Machine& machine, ze_context_handle_t context, ze_device_handle_t device, uint32_t count,
                          ze_ipc_mem_handle_t* handles, ze_ipc_memory_flags_t flags, void** out) {
  requireAtMost(machine, flags, 3, "flags");
  requirePointer(machine, handles, "pIpcHandles");
  if (count == 0 || count > node::maxTiles)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "numIpcHandles is 0, or more than a card has tiles");
  void*& pointer = required(machine, out, "pptr");
  std::vector<model::IpcHandle> bytes;
  for (const ze_ipc_mem_handle_t& handle : std::span(handles, count))
    bytes.push_back(bytesOf(handle));
  pointer =
      openMemory(machine.memory, machine.get<Context>(context), machine.get<model::Device>(device), bytes).pointer();
}

void zeMemOpenIpcHandle(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                        ze_ipc_mem_handle_t handle, ze_ipc_memory_flags_t flags, void** out) {
  zexMemOpenIpcHandles(machine, context, device, 1, &handle, flags, out);
}

void zeMemCloseIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer) {
  requirePointer(machine, pointer, "ptr");
  freeMemory(machine.memory, machine.scheduler, machine.get<Context>(context), pointer, model::origins::opened,
             model::FreePolicy::Now);
}

template <class T>
T requireExported(Machine& machine, const std::optional<T>& found) {
  if (!found)
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   {.rule = Rule::InvalidHandle,
                    .message = "only what this process has exported converts between an IPC handle and a descriptor",
                    .hint = "put a received descriptor in the first bytes of the received handle"});
  return *found;
}

void zeMemGetFileDescriptorFromIpcHandleExp(Machine& machine, ze_context_handle_t context, ze_ipc_mem_handle_t handle,
                                            uint64_t* fd) {
  machine.get<Context>(context);
  required(machine, fd, "pHandle") =
      static_cast<uint64_t>(requireExported(machine, machine.memory.exports.descriptorOf(bytesOf(handle))));
}

void zeMemGetIpcHandleFromFileDescriptorExp(Machine& machine, ze_context_handle_t context, uint64_t fd,
                                            ze_ipc_mem_handle_t* out) {
  machine.get<Context>(context);
  store(requireExported(machine, machine.memory.exports.handleFor(static_cast<int>(fd))),
        required(machine, out, "pIpcHandle"));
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

void getIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer, ze_ipc_mem_handle_t* out) {
  ze_ipc_mem_handle_t& handle = required(machine, out, "pIpcHandle");
  requirePointer(machine, pointer, "ptr");
  const auto [file, name, offset] = exportable(machine.memory, machine.get<Context>(context), pointer);
  store(machine.memory.exports.issue(file, name, offset), handle);
}

void addIpcEntries(EntryTable& table) {
  ZESIM_ENTRY(zeMemGetIpcHandle);
  ZESIM_ENTRY(zeMemPutIpcHandle);
  ZESIM_ENTRY(zeMemOpenIpcHandle);
  ZESIM_ENTRY(zeMemCloseIpcHandle);
  ZESIM_ENTRY(zexMemGetIpcHandles);
  ZESIM_ENTRY(zexMemOpenIpcHandles);
  ZESIM_ENTRY(zeMemGetFileDescriptorFromIpcHandleExp);
  ZESIM_ENTRY(zeMemGetIpcHandleFromFileDescriptorExp);
  ZESIM_ENTRY(zeEventPoolGetIpcHandle);
  ZESIM_ENTRY(zeEventPoolPutIpcHandle);
  ZESIM_ENTRY(zeEventPoolOpenIpcHandle);
  ZESIM_ENTRY(zeEventPoolCloseIpcHandle);
#if ZESIM_SPECIFICATION_1_17
  addNewerMemoryEntries(table);
#endif
}

} // namespace zesim::api
