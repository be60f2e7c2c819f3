#include "mockdriver/model/kernels/mutable_list.h"
#include "mockdriver/api/arguments.h"

namespace zesim::api {
namespace {

using model::CommandList;
using model::Event;
using model::Kernel;
using model::MutableList;

MutableList& mutableList(Machine& machine, ze_command_list_handle_t handle) {
  CommandList& list = machine.get<CommandList>(handle);
  auto* found = dynamic_cast<MutableList*>(&list);
  if (!found)
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   {.rule = Rule::InvalidState,
                    .message = list.name() + " is not a mutable list",
                    .object = &list,
                    .hint = "create it with a ze_mutable_command_list_exp_desc_t in pNext"});
  return *found;
}

void zeCommandListIsMutableExp(Machine& machine, ze_command_list_handle_t list, ze_bool_t* isMutable) {
  required(machine, isMutable, "pIsMutable") = dynamic_cast<MutableList*>(&machine.get<CommandList>(list)) != nullptr;
}

void zeCommandListGetNextCommandIdWithKernelsExp(Machine& machine, ze_command_list_handle_t handle,
                                                 const ze_mutable_command_id_exp_desc_t* desc, uint32_t count,
                                                 ze_kernel_handle_t* kernels, uint64_t* out) {
  MutableList& list = mutableList(machine, handle);
  requireAtMost(machine, required(machine, desc, "desc").flags, 0xff, "desc->flags");
  uint64_t& id = required(machine, out, "pCommandId");
  id = list.nextCommandId(desc->flags, getAll<Kernel>(machine, count, kernels, "phKernels"));
}

void zeCommandListGetNextCommandIdExp(Machine& machine, ze_command_list_handle_t list,
                                      const ze_mutable_command_id_exp_desc_t* desc, uint64_t* id) {
  zeCommandListGetNextCommandIdWithKernelsExp(machine, list, desc, 0, nullptr, id);
}

template <class Change>
const Change* as(const ze_base_desc_t& link, ze_structure_type_t type) {
  return typeOf(link) == type ? reinterpret_cast<const Change*>(&link) : nullptr;
}

void applyChange(Machine& machine, MutableList& list, const ze_base_desc_t& link) {
  if (const auto* argument =
          as<ze_mutable_kernel_argument_exp_desc_t>(link, ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC)) {
    list.setArgument(argument->commandId, argument->argIndex, argument->argSize, argument->pArgValue);
  } else if (const auto* count =
                 as<ze_mutable_group_count_exp_desc_t>(link, ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC)) {
    const auto [x, y, z] = required(machine, count->pGroupCount, "pGroupCount");
    list.setGroupCount(count->commandId, {x, y, z});
  } else if (const auto* size =
                 as<ze_mutable_group_size_exp_desc_t>(link, ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC)) {
    list.setGroupSize(size->commandId, {size->groupSizeX, size->groupSizeY, size->groupSizeZ});
  } else if (const auto* offset =
                 as<ze_mutable_global_offset_exp_desc_t>(link, ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC)) {
    list.setGlobalOffset(offset->commandId, {offset->offsetX, offset->offsetY, offset->offsetZ});
  } else {
    machine.report({.rule = Rule::Suspicious,
                    .message = "a change to " + list.name() + " has an stype that the driver passes over",
                    .object = &list});
  }
}

void zeCommandListUpdateMutableCommandsExp(Machine& machine, ze_command_list_handle_t handle,
                                           const ze_mutable_commands_exp_desc_t* desc) {
  MutableList& list = mutableList(machine, handle);
  for (const void* next = required(machine, desc, "desc").pNext; next;) {
    const auto& link = *static_cast<const ze_base_desc_t*>(next);
    applyChange(machine, list, link);
    next = link.pNext;
  }
}

void zeCommandListUpdateMutableCommandSignalEventExp(Machine& machine, ze_command_list_handle_t list, uint64_t id,
                                                     ze_event_handle_t event) {
  mutableList(machine, list).setSignal(id, machine.get<Event>(event));
}

void zeCommandListUpdateMutableCommandWaitEventsExp(Machine& machine, ze_command_list_handle_t handle, uint64_t id,
                                                    uint32_t count, ze_event_handle_t* handles) {
  MutableList& list = mutableList(machine, handle);
  if (count != 0)
    requirePointer(machine, handles, "phWaitEvents");
  std::vector<Event*> events;
  for (ze_event_handle_t event : std::span(handles, count))
    events.push_back(machine.getOptional<Event>(event));
  list.setWaits(id, events);
}

void zeCommandListUpdateMutableCommandKernelsExp(Machine& machine, ze_command_list_handle_t handle, uint32_t count,
                                                 uint64_t* ids, ze_kernel_handle_t* kernels) {
  MutableList& list = mutableList(machine, handle);
  requirePointer(machine, ids, "pCommandId");
  requirePointer(machine, kernels, "phKernels");
  for (uint32_t i = 0; i < count; ++i)
    list.setKernel(ids[i], machine.get<Kernel>(kernels[i]));
}

} // namespace

void addMutableListEntries(EntryTable& table) {
  ZESIM_ENTRY(zeCommandListIsMutableExp);
  ZESIM_ENTRY(zeCommandListGetNextCommandIdExp);
  ZESIM_ENTRY(zeCommandListGetNextCommandIdWithKernelsExp);
  ZESIM_ENTRY(zeCommandListUpdateMutableCommandsExp);
  ZESIM_ENTRY(zeCommandListUpdateMutableCommandSignalEventExp);
  ZESIM_ENTRY(zeCommandListUpdateMutableCommandWaitEventsExp);
  ZESIM_ENTRY(zeCommandListUpdateMutableCommandKernelsExp);
}

} // namespace zesim::api
