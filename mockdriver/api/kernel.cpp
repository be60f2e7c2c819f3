// Kernels and their launches.

#include "mockdriver/api/kernel.h"

#include "mockdriver/api/arguments.h"
#include "mockdriver/model/kernels/launch.h"

#include <fmt/core.h>

namespace zesim::api {
namespace {

using model::CommandList;
using model::Kernel;

ze_result_t zeKernelCreate(Machine& machine, ze_module_handle_t handle, const ze_kernel_desc_t* descriptor,
                           ze_kernel_handle_t* out) {
  auto& module = machine.get<model::Module>(handle);
  const ze_kernel_desc_t& desc = required(machine, descriptor, "desc");
  requirePointer(machine, desc.pKernelName, "pKernelName");
  requirePointer(machine, out, "phKernel");
  requireAtMost(machine, desc.flags, ZE_KERNEL_FLAG_FORCE_RESIDENCY | ZE_KERNEL_FLAG_EXPLICIT_RESIDENCY, "flags");
  std::shared_ptr<kernel::Kernel> code;
  try {
    code = module.code->kernel(desc.pKernelName);
  } catch (const kernel::BuildError& error) {
    model::reportBuildError(machine, error);
    return error.kind() == kernel::BuildError::Kind::Unlinked ? ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED
                                                              : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  if (!code) // only a warning, since runtimes look for a kernel in one module after another
    machine.refuse(ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
                   {.rule = Rule::Suspicious,
                    .message = fmt::format("{} has no kernel named {}", module.name(), desc.pKernelName),
                    .object = &module});
  *out = machine.handles.add(std::make_shared<Kernel>(machine, module, std::move(code))).as<ze_kernel_handle_t>();
  return ZE_RESULT_SUCCESS;
}

/// Pending launches do not need the kernel, only its module.
void zeKernelDestroy(Machine& machine, ze_kernel_handle_t kernel) {
  machine.handles.remove(machine.get<Kernel>(kernel));
}

void zeKernelSetGroupSize(Machine& machine, ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  machine.get<Kernel>(kernel).setGroupSize({x, y, z});
}

void zeKernelSuggestGroupSize(Machine& machine, ze_kernel_handle_t handle, uint32_t globalX, uint32_t globalY,
                              uint32_t globalZ, uint32_t* x, uint32_t* y, uint32_t* z) {
  const Kernel& kernel = machine.get<Kernel>(handle);
  if (globalX == 0 || globalY == 0 || globalZ == 0)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, "a global size is 0");
  const kernel::Extent size = kernel.suggestGroupSize({globalX, globalY, globalZ});
  required(machine, x, "groupSizeX") = size[0];
  required(machine, y, "groupSizeY") = size[1];
  required(machine, z, "groupSizeZ") = size[2];
}

void zeKernelSuggestMaxCooperativeGroupCount(Machine& machine, ze_kernel_handle_t kernel, uint32_t* count) {
  required(machine, count, "totalGroupCount") = machine.get<Kernel>(kernel).maxCooperativeGroups();
}

void zeKernelSetArgumentValue(Machine& machine, ze_kernel_handle_t kernel, uint32_t index, size_t size,
                              const void* value) {
  machine.get<Kernel>(kernel).setArgument(index, size, value);
}

void zeKernelSetIndirectAccess(Machine& machine, ze_kernel_handle_t handle, ze_kernel_indirect_access_flags_t flags) {
  Kernel& kernel = machine.get<Kernel>(handle);
  requireAtMost(machine, flags,
                ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                    ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
                "flags");
  kernel.settings.indirectAccess |= flags; // Intel's driver never clears one
}

void zeKernelGetIndirectAccess(Machine& machine, ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t* flags) {
  required(machine, flags, "pFlags") = machine.get<Kernel>(kernel).settings.indirectAccess;
}

void zeKernelSetGlobalOffsetExp(Machine& machine, ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  machine.get<Kernel>(kernel).settings.globalOffset = {x, y, z};
}

/// The caller's buffer is what `*out` points at.
void zeKernelGetSourceAttributes(Machine& machine, ze_kernel_handle_t kernel, uint32_t* size, char** out) {
  size_t room = required(machine, size, "pSize");
  giveString(machine, machine.get<Kernel>(kernel).info().attributes, &room, out ? *out : nullptr);
  *size = static_cast<uint32_t>(room);
}

// These two tune a GPU's speed, and change no result.

void zeKernelSetCacheConfig(Machine& machine, ze_kernel_handle_t kernel, ze_cache_config_flags_t flags) {
  machine.get<Kernel>(kernel);
  requireAtMost(machine, flags, ZE_CACHE_CONFIG_FLAG_LARGE_SLM | ZE_CACHE_CONFIG_FLAG_LARGE_DATA, "flags");
}

void zeKernelSchedulingHintExp(Machine& machine, ze_kernel_handle_t kernel, ze_scheduling_hint_exp_desc_t* hint) {
  machine.get<Kernel>(kernel);
  requirePointer(machine, hint, "pHint");
}

void zeKernelGetProperties(Machine& machine, ze_kernel_handle_t handle, ze_kernel_properties_t* out) {
  const Kernel& kernel = machine.get<Kernel>(handle);
  const kernel::KernelInfo& info = kernel.info();
  ze_kernel_properties_t& properties = required(machine, out, "pKernelProperties");
  answer(properties, {.numKernelArgs = static_cast<uint32_t>(info.parameters.size()),
                      .requiredGroupSizeX = info.requiredGroupSize[0],
                      .requiredGroupSizeY = info.requiredGroupSize[1],
                      .requiredGroupSizeZ = info.requiredGroupSize[2],
                      .requiredSubgroupSize = info.requiredSubGroupSize,
                      .maxSubgroupSize = info.subGroupSize,
                      .maxNumSubgroups = kernel.maxGroupSize() / info.subGroupSize,
                      .localMemSize = static_cast<uint32_t>(std::min<uint64_t>(kernel.localBytes(), UINT32_MAX))});
  constexpr uint32_t own = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES;
  if (auto* preferred = findExtension<ze_kernel_preferred_group_size_properties_t>(
          properties, own, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES))
    preferred->preferredMultiple = info.subGroupSize;
  if (auto* largest = findExtension<ze_kernel_max_group_size_properties_ext_t>(
          properties, own, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES))
    largest->maxGroupSize = kernel.maxGroupSize();
}

void zeKernelGetName(Machine& machine, ze_kernel_handle_t kernel, size_t* size, char* name) {
  const std::string& text = machine.get<Kernel>(kernel).info().name;
  const bool asksForSize = required(machine, size, "pSize") == 0; // to Intel's driver, even beside a buffer
  giveString(machine, text, size, asksForSize ? nullptr : name);
}

ze_result_t zeCommandListAppendLaunchKernel(Machine& machine, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                            const ze_group_count_t* groups, ze_event_handle_t signal,
                                            uint32_t waitCount, ze_event_handle_t* waits) {
  return appendLaunch(machine, list, kernel, groups, false, signal, waitCount, waits);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(Machine& machine, ze_command_list_handle_t list,
                                                       ze_kernel_handle_t kernel, const ze_group_count_t* groups,
                                                       ze_event_handle_t signal, uint32_t waitCount,
                                                       ze_event_handle_t* waits) {
  return appendLaunch(machine, list, kernel, groups, true, signal, waitCount, waits);
}

ze_result_t zeCommandListAppendLaunchKernelIndirect(Machine& machine, ze_command_list_handle_t listHandle,
                                                    ze_kernel_handle_t handle, const ze_group_count_t* groups,
                                                    ze_event_handle_t signal, uint32_t waitCount,
                                                    ze_event_handle_t* waits) {
  machine.get<Kernel>(handle).compile();
  CommandList& list = machine.get<CommandList>(listHandle);
  const Kernel* kernel = &machine.get<Kernel>(handle);
  requirePointer(machine, groups, "pLaunchArgumentsBuffer");
  return list.append(makeIndirectLaunch(list, {&kernel, 1}, groups, nullptr),
                     eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendLaunchMultipleKernelsIndirect(Machine& machine, ze_command_list_handle_t listHandle,
                                                             uint32_t count, ze_kernel_handle_t* handles,
                                                             const uint32_t* launched, const ze_group_count_t* groups,
                                                             ze_event_handle_t signal, uint32_t waitCount,
                                                             ze_event_handle_t* waits) {
  requirePointer(machine, handles, "phKernels");
  for (ze_kernel_handle_t handle : std::span(handles, count))
    machine.get<Kernel>(handle).compile();
  CommandList& list = machine.get<CommandList>(listHandle);
  requirePointer(machine, launched, "pCountBuffer");
  requirePointer(machine, groups, "pLaunchArgumentsBuffer");
  const std::vector<Kernel*> kernels = getAll<Kernel>(machine, count, handles, "phKernels");
  return list.append(makeIndirectLaunch(list, kernels, groups, launched), eventsOf(machine, signal, waitCount, waits));
}

} // namespace

ze_result_t appendLaunch(Machine& machine, ze_command_list_handle_t listHandle, ze_kernel_handle_t kernel,
                         const ze_group_count_t* groups, bool cooperative, ze_event_handle_t signal, uint32_t waitCount,
                         ze_event_handle_t* waits) {
  machine.get<Kernel>(kernel).compile(); // first, since other threads may run meanwhile
  CommandList& list = machine.get<CommandList>(listHandle);
  const auto [x, y, z] = required(machine, groups, "pLaunchFuncArgs");
  return list.append(makeLaunch(list, machine.get<Kernel>(kernel), {{x, y, z}, cooperative}),
                     eventsOf(machine, signal, waitCount, waits));
}

void addKernelEntries(EntryTable& table) {
  ZESIM_ENTRY(zeKernelCreate);
  ZESIM_ENTRY(zeKernelDestroy);
  ZESIM_ENTRY(zeKernelSetGroupSize);
  ZESIM_ENTRY(zeKernelSuggestGroupSize);
  ZESIM_ENTRY(zeKernelSuggestMaxCooperativeGroupCount);
  ZESIM_ENTRY(zeKernelSetArgumentValue);
  ZESIM_ENTRY(zeKernelSetIndirectAccess);
  ZESIM_ENTRY(zeKernelGetIndirectAccess);
  ZESIM_ENTRY(zeKernelSetGlobalOffsetExp);
  ZESIM_ENTRY(zeKernelGetSourceAttributes);
  ZESIM_ENTRY(zeKernelSetCacheConfig);
  ZESIM_ENTRY(zeKernelSchedulingHintExp);
  ZESIM_ENTRY(zeKernelGetProperties);
  ZESIM_ENTRY(zeKernelGetName);
  ZESIM_ENTRY(zeCommandListAppendLaunchKernel);
  ZESIM_ENTRY(zeCommandListAppendLaunchCooperativeKernel);
  ZESIM_ENTRY(zeCommandListAppendLaunchKernelIndirect);
  ZESIM_ENTRY(zeCommandListAppendLaunchMultipleKernelsIndirect);
}

} // namespace zesim::api
