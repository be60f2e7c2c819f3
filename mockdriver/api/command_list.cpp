// The life of command lists. What is appended to them is in append.cpp.

#include "mockdriver/api/arguments.h"
#include "mockdriver/model/work/capture.h"
#include "ze_present.h"

#if ZESIM_SPECIFICATION_1_17
#include "mockdriver/model/kernels/mutable_list.h"
#endif

namespace zesim::api {
namespace {

using model::CommandList;

std::shared_ptr<CommandList> newRegularList(Machine& machine, model::Context& context, model::Device& device,
                                            const ze_command_list_desc_t& desc) {
  const uint32_t ordinal = desc.commandQueueGroupOrdinal;
#if ZESIM_SPECIFICATION_1_17
  if (findExtension<ze_base_desc_t>(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                    ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC))
    return std::make_shared<model::MutableList>(machine.memory, machine.scheduler, context, device, ordinal);
#endif
  return std::make_shared<CommandList>(machine.memory, machine.scheduler, context, device, ordinal);
}

void zeCommandListCreate(Machine& machine, ze_context_handle_t contextHandle, ze_device_handle_t deviceHandle,
                         const ze_command_list_desc_t* in, ze_command_list_handle_t* out) {
  auto& context = machine.get<model::Context>(contextHandle);
  auto& device = machine.get<model::Device>(deviceHandle);
  const ze_command_list_desc_t& desc = required(machine, in, "desc");
  ze_command_list_handle_t& handle = required(machine, out, "phCommandList");
  machine.checkMembership(context, device);
  requireOrdinal(machine, device, desc.commandQueueGroupOrdinal);
  CommandList& list = machine.handles.add(newRegularList(machine, context, device, desc));
  list.inOrder = (desc.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER) != 0;
  handle = list.as<ze_command_list_handle_t>();
}

void zeCommandListCreateImmediate(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                  const ze_command_queue_desc_t* desc, ze_command_list_handle_t* out) {
  ze_command_list_handle_t& handle = required(machine, out, "phCommandList");
  const std::shared_ptr<model::Stream> stream = streamFor(machine, context, device, desc);
  CommandList& list = machine.handles.add(std::make_shared<CommandList>(
      machine.memory, machine.scheduler, *stream->context, stream->device, stream->ordinal));
  list.inOrder = (desc->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0;
  list.stream = stream;
  stream->name = list.name();
  stream->relaxed = stream->device.properties().relaxedOrdering;
  handle = list.as<ze_command_list_handle_t>();
}

void zeCommandListDestroy(Machine& machine, ze_command_list_handle_t list) {
  machine.get<CommandList>(list).destroy();
}

void zeCommandListClose(Machine& machine, ze_command_list_handle_t list) {
  machine.get<CommandList>(list).close();
}

void zeCommandListReset(Machine& machine, ze_command_list_handle_t list) {
  machine.get<CommandList>(list).reset();
}

ze_result_t zeCommandListHostSynchronize(Machine& machine, ze_command_list_handle_t handle, uint64_t timeoutNs) {
  const CommandList& list = machine.get<CommandList>(handle);
  if (list.capture)
    list.capture->refuseCall(list);
  return machine.scheduler.waits.wait(list.requireStream(), timeoutNs);
}

void zeCommandListGetDeviceHandle(Machine& machine, ze_command_list_handle_t list, ze_device_handle_t* device) {
  required(machine, device, "phDevice") = machine.get<CommandList>(list).device.as<ze_device_handle_t>();
}

void zeCommandListGetContextHandle(Machine& machine, ze_command_list_handle_t list, ze_context_handle_t* context) {
  required(machine, context, "phContext") = machine.get<CommandList>(list).context->as<ze_context_handle_t>();
}

void zeCommandListGetOrdinal(Machine& machine, ze_command_list_handle_t list, uint32_t* ordinal) {
  required(machine, ordinal, "pOrdinal") = machine.get<CommandList>(list).ordinal;
}

void zeCommandListImmediateGetIndex(Machine& machine, ze_command_list_handle_t list, uint32_t* index) {
  required(machine, index, "pIndex") = machine.get<CommandList>(list).requireStream().index;
}

void zeCommandListIsImmediate(Machine& machine, ze_command_list_handle_t list, ze_bool_t* isImmediate) {
  required(machine, isImmediate, "pIsImmediate") = machine.get<CommandList>(list).isImmediate();
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(Machine& machine, ze_command_list_handle_t handle,
                                                        uint32_t count, ze_command_list_handle_t* lists,
                                                        ze_event_handle_t signal, uint32_t waitCount,
                                                        ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  return list.appendLists(getAll<CommandList>(machine, count, lists, "phCommandLists"),
                          eventsOf(machine, signal, waitCount, waits));
}

} // namespace

void addCommandListEntries(EntryTable& table) {
  ZESIM_ENTRY(zeCommandListCreate);
  ZESIM_ENTRY(zeCommandListCreateImmediate);
  ZESIM_ENTRY(zeCommandListDestroy);
  ZESIM_ENTRY(zeCommandListClose);
  ZESIM_ENTRY(zeCommandListReset);
  ZESIM_ENTRY(zeCommandListHostSynchronize);
  ZESIM_ENTRY(zeCommandListGetDeviceHandle);
  ZESIM_ENTRY(zeCommandListGetContextHandle);
  ZESIM_ENTRY(zeCommandListGetOrdinal);
  ZESIM_ENTRY(zeCommandListImmediateGetIndex);
  ZESIM_ENTRY(zeCommandListIsImmediate);
  ZESIM_ENTRY(zeCommandListImmediateAppendCommandListsExp);
}

} // namespace zesim::api
