// The appends of specification 1.14 and later.

#include "mockdriver/api/arguments.h"
#include "mockdriver/api/kernel.h"
#include "mockdriver/model/kernels/kernel.h"
#include "mockdriver/model/work/host_function.h"

#include <fmt/core.h>

namespace zesim::api {
namespace {

using model::CommandList;
using model::Kernel;

void refuseAnyExtension(Machine& machine, const void* next) {
  if (next)
    refuseUnsupported(machine, "this pNext");
}

bool asksForCooperative(Machine& machine, const void* next) {
  requireChain(machine, next);
  const auto* desc = static_cast<const ze_command_list_append_launch_kernel_param_cooperative_desc_t*>(next);
  const bool isKnown = desc && typeOf(*desc) == ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC;
  refuseAnyExtension(machine, isKnown ? desc->pNext : next);
  return isKnown && desc->isCooperative != 0;
}

ze_result_t zeCommandListAppendLaunchKernelWithParameters(Machine& machine, ze_command_list_handle_t handle,
                                                          ze_kernel_handle_t kernel, const ze_group_count_t* groups,
                                                          const void* next, ze_event_handle_t signal,
                                                          uint32_t waitCount, ze_event_handle_t* waits) {
  return appendLaunch(machine, handle, kernel, groups, asksForCooperative(machine, next), signal, waitCount, waits);
}

void setArguments(Machine& machine, Kernel& kernel, void* const* values) {
  const std::vector<kernel::Parameter>& parameters = kernel.info().parameters;
  if (!parameters.empty())
    requirePointer(machine, values, "pArguments");
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    size_t size = parameters[i].size;
    if (parameters[i].kind == kernel::Parameter::Kind::Local) {
      if (!values[i])
        refuseNull(machine, fmt::format("pArguments[{}], which must point at a size of local memory,", i));
      std::memcpy(&size, values[i], sizeof size);
    }
    kernel.setArgument(i, size, values[i]);
  }
}

ze_result_t zeCommandListAppendLaunchKernelWithArguments(Machine& machine, ze_command_list_handle_t list,
                                                         ze_kernel_handle_t handle, ze_group_count_t groups,
                                                         ze_group_size_t size, void** values, const void* next,
                                                         ze_event_handle_t signal, uint32_t waitCount,
                                                         ze_event_handle_t* waits) {
  Kernel& kernel = machine.get<Kernel>(handle);
  kernel.setGroupSize({size.groupSizeX, size.groupSizeY, size.groupSizeZ});
  setArguments(machine, kernel, values);
  return zeCommandListAppendLaunchKernelWithParameters(machine, list, handle, &groups, next, signal, waitCount, waits);
}

/// The engine finishes its earlier work, and then stands still until the function returns.
ze_result_t zeCommandListAppendHostFunction(Machine& machine, ze_command_list_handle_t handle,
                                            ze_host_function_callback_t function, void* data, const void*,
                                            ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  if (!function)
    refuseNull(machine, "pfnHostFunction");
  return list.appendBarrier(eventsOf(machine, signal, waitCount, waits),
                            makeHostFunction(machine.scheduler, function, data));
}

ze_result_t zeCommandListImmediateAppendCommandListsWithParameters(Machine& machine, ze_command_list_handle_t handle,
                                                                   uint32_t count, ze_command_list_handle_t* lists,
                                                                   const void* next, ze_event_handle_t signal,
                                                                   uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  refuseAnyExtension(machine, next);
  return list.appendLists(getAll<CommandList>(machine, count, lists, "phCommandLists"),
                          eventsOf(machine, signal, waitCount, waits));
}

} // namespace

void addNewerAppendEntries(EntryTable& table) {
  ZESIM_ENTRY(zeCommandListAppendLaunchKernelWithParameters);
  ZESIM_ENTRY(zeCommandListAppendLaunchKernelWithArguments);
  ZESIM_ENTRY(zeCommandListAppendHostFunction);
  ZESIM_ENTRY(zeCommandListImmediateAppendCommandListsWithParameters);
}

} // namespace zesim::api
