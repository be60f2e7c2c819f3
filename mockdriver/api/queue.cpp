#include "mockdriver/model/work/queue.h"
#include "mockdriver/api/arguments.h"

namespace zesim::api {
namespace {

using model::Fence;
using model::Queue;

void zeCommandQueueCreate(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                          const ze_command_queue_desc_t* desc, ze_command_queue_handle_t* out) {
  ze_command_queue_handle_t& handle = required(machine, out, "phCommandQueue");
  Queue& queue = machine.handles.add(std::make_shared<Queue>(streamFor(machine, context, device, desc)));
  queue.stream->name = queue.name();
  handle = queue.as<ze_command_queue_handle_t>();
}

void zeCommandQueueDestroy(Machine& machine, ze_command_queue_handle_t handle) {
  Queue& queue = machine.get<Queue>(handle);
  checkStreamIdle(machine.scheduler, *queue.stream, queue, "destroyed");
  machine.scheduler.work.close(*queue.stream);
  machine.handles.remove(queue);
}

ze_result_t zeCommandQueueExecuteCommandLists(Machine& machine, ze_command_queue_handle_t handle, uint32_t count,
                                              ze_command_list_handle_t* lists, ze_fence_handle_t fence) {
  Queue& queue = machine.get<Queue>(handle);
  requirePointer(machine, lists, "phCommandLists");
  if (count == 0)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_SIZE, "numCommandLists is 0");
  return execute(machine.scheduler, queue, getAll<model::CommandList>(machine, count, lists, "phCommandLists"),
                 machine.getOptional<Fence>(fence));
}

ze_result_t zeCommandQueueSynchronize(Machine& machine, ze_command_queue_handle_t queue, uint64_t timeoutNs) {
  return machine.scheduler.waits.wait(*machine.get<Queue>(queue).stream, timeoutNs);
}

void zeCommandQueueGetOrdinal(Machine& machine, ze_command_queue_handle_t queue, uint32_t* ordinal) {
  required(machine, ordinal, "pOrdinal") = machine.get<Queue>(queue).stream->ordinal;
}

void zeCommandQueueGetIndex(Machine& machine, ze_command_queue_handle_t queue, uint32_t* index) {
  required(machine, index, "pIndex") = machine.get<Queue>(queue).stream->index;
}

void zeFenceCreate(Machine& machine, ze_command_queue_handle_t queue, const ze_fence_desc_t* desc,
                   ze_fence_handle_t* out) {
  auto fence = std::make_shared<Fence>(machine.get<Queue>(queue));
  requireAtMost(machine, required(machine, desc, "desc").flags, ZE_FENCE_FLAG_SIGNALED, "desc->flags");
  ze_fence_handle_t& handle = required(machine, out, "phFence");
  fence->signal->state().isSet = desc->flags;
  handle = machine.handles.add(std::move(fence)).as<ze_fence_handle_t>();
}

void zeFenceDestroy(Machine& machine, ze_fence_handle_t handle) {
  Fence& fence = machine.get<Fence>(handle);
  checkFenceIdle(machine.scheduler, fence, "destroyed");
  machine.handles.remove(fence);
}

ze_result_t zeFenceHostSynchronize(Machine& machine, ze_fence_handle_t handle, uint64_t timeoutNs) {
  return waitFor(machine.scheduler, machine.get<Fence>(handle), timeoutNs);
}

ze_result_t zeFenceQueryStatus(Machine& machine, ze_fence_handle_t fence) {
  return zeFenceHostSynchronize(machine, fence, 0);
}

void zeFenceReset(Machine& machine, ze_fence_handle_t handle) {
  Fence& fence = machine.get<Fence>(handle);
  checkFenceIdle(machine.scheduler, fence, "reset");
  fence.signal->reset();
}

} // namespace

void addQueueEntries(EntryTable& table) {
  ZESIM_ENTRY(zeCommandQueueCreate);
  ZESIM_ENTRY(zeCommandQueueDestroy);
  ZESIM_ENTRY(zeCommandQueueExecuteCommandLists);
  ZESIM_ENTRY(zeCommandQueueSynchronize);
  ZESIM_ENTRY(zeCommandQueueGetOrdinal);
  ZESIM_ENTRY(zeCommandQueueGetIndex);
  ZESIM_ENTRY(zeFenceCreate);
  ZESIM_ENTRY(zeFenceDestroy);
  ZESIM_ENTRY(zeFenceHostSynchronize);
  ZESIM_ENTRY(zeFenceQueryStatus);
  ZESIM_ENTRY(zeFenceReset);
}

} // namespace zesim::api
