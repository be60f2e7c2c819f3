#include "adapter/core/kernel.h"
#include "adapter/ur/answer.h"
#include "adapter/ur/enqueue.h"

#include <algorithm>

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

bool isCooperative(std::span<const ur_kernel_launch_property_t> properties) {
  bool cooperative = false;
  for (const ur_kernel_launch_property_t& property : properties) {
    if (property.id == UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE)
      cooperative = property.value.cooperative != 0;
    else
      demand(property.id == UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE, UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "the only launch property is that for cooperative kernels");
  }
  return cooperative;
}

ze_cache_config_flags_t cacheFlagsOf(ur_kernel_cache_config_t config) {
  switch (config) {
  case UR_KERNEL_CACHE_CONFIG_DEFAULT:
    return 0;
  case UR_KERNEL_CACHE_CONFIG_LARGE_SLM:
    return ZE_CACHE_CONFIG_FLAG_LARGE_SLM;
  case UR_KERNEL_CACHE_CONFIG_LARGE_DATA:
    return ZE_CACHE_CONFIG_FLAG_LARGE_DATA;
  default:
    refuse(UR_RESULT_ERROR_INVALID_VALUE, "no such cache configuration");
  }
}

} // namespace

ur_result_t urKernelCreate(ur_program_handle_t hProgram, const char* pKernelName, ur_kernel_handle_t* phKernel) {
  return guard([&] { handOut(phKernel, make<Kernel>(object(hProgram), notNull(pKernelName))); });
}

ur_result_t urKernelCreateWithNativeHandle(ur_native_handle_t hNativeKernel, ur_context_handle_t /*hContext*/,
                                           ur_program_handle_t hProgram,
                                           const ur_kernel_native_properties_t* pProperties,
                                           ur_kernel_handle_t* phKernel) {
  return guard([&] {
    notNull(phKernel);
    handOut(phKernel, make<Kernel>(object(hProgram), fromNative<ze_kernel_handle_t>(hNativeKernel, pProperties)));
  });
}

ur_result_t urKernelGetNativeHandle(ur_kernel_handle_t hKernel, ur_native_handle_t* phNativeKernel) {
  return guard([&] { *notNull(phNativeKernel) = toNative(object(hKernel).exposeHandle()); });
}

ur_result_t urKernelRetain(ur_kernel_handle_t hKernel) {
  return retain(hKernel);
}

ur_result_t urKernelRelease(ur_kernel_handle_t hKernel) {
  return release(hKernel);
}

ur_result_t urKernelGetInfo(ur_kernel_handle_t hKernel, ur_kernel_info_t propName, size_t propSize, void* pPropValue,
                            size_t* pPropSizeRet) {
  return guard([&] {
    Kernel& kernel = object(hKernel);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_KERNEL_INFO_FUNCTION_NAME:
      return answer.text(kernel.name());
    case UR_KERNEL_INFO_NUM_ARGS:
      return answer.as<uint32_t>(kernel.properties().numKernelArgs);
    case UR_KERNEL_INFO_REFERENCE_COUNT:
      return answer.references(kernel);
    case UR_KERNEL_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&kernel.program().context());
    case UR_KERNEL_INFO_PROGRAM:
      return answer.handle<ur_program_handle_t>(&kernel.program());
    case UR_KERNEL_INFO_ATTRIBUTES:
      return answer.text(kernel.attributes());
    case UR_KERNEL_INFO_SPILL_MEM_SIZE:
      return answer.list(std::vector(kernel.program().devices().size(), kernel.properties().spillMemSize));
    case UR_KERNEL_INFO_NUM_REGS:
      return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urKernelGetGroupInfo(ur_kernel_handle_t hKernel, ur_device_handle_t hDevice,
                                 ur_kernel_group_info_t propName, size_t propSize, void* pPropValue,
                                 size_t* pPropSizeRet) {
  return guard([&] {
    Device& device = object(hDevice);
    const Kernel::Properties kernel = object(hKernel).properties(&device);
    const ze_device_compute_properties_t& limits = device.compute();
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_KERNEL_GROUP_INFO_GLOBAL_WORK_SIZE:
      return answer.list(Size3{size_t{limits.maxGroupSizeX} * limits.maxGroupCountX,
                               size_t{limits.maxGroupSizeY} * limits.maxGroupCountY,
                               size_t{limits.maxGroupSizeZ} * limits.maxGroupCountZ});
    case UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE:
      return answer.as<size_t>(kernel.maxGroupSize);
    case UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE:
      return answer.list(Size3{kernel.requiredGroupSizeX, kernel.requiredGroupSizeY, kernel.requiredGroupSizeZ});
    case UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE:
      return answer.as<size_t>(kernel.localMemSize);
    case UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return answer.as<size_t>(kernel.maxSubgroupSize);
    case UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE:
      return answer.as<size_t>(kernel.privateMemSize);
    case UR_KERNEL_GROUP_INFO_COMPILE_MAX_WORK_GROUP_SIZE:
    case UR_KERNEL_GROUP_INFO_COMPILE_MAX_LINEAR_WORK_GROUP_SIZE:
      return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urKernelGetSubGroupInfo(ur_kernel_handle_t hKernel, ur_device_handle_t hDevice,
                                    ur_kernel_sub_group_info_t propName, size_t propSize, void* pPropValue,
                                    size_t* pPropSizeRet) {
  return guard([&] {
    const Kernel::Properties kernel = object(hKernel).properties(&object(hDevice));
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE:
      return answer.as<uint32_t>(kernel.maxSubgroupSize);
    case UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS:
      return answer.as<uint32_t>(kernel.maxNumSubgroups);
    case UR_KERNEL_SUB_GROUP_INFO_COMPILE_NUM_SUB_GROUPS:
      return answer.as<uint32_t>(kernel.requiredNumSubGroups);
    case UR_KERNEL_SUB_GROUP_INFO_SUB_GROUP_SIZE_INTEL:
      return answer.as<uint32_t>(kernel.requiredSubgroupSize);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urKernelSetArgValue(ur_kernel_handle_t hKernel, uint32_t argIndex, size_t argSize,
                                const ur_kernel_arg_value_properties_t* /*pProperties*/, const void* pArgValue) {
  return guard([&] { object(hKernel).setValue(argIndex, notNull(pArgValue), argSize); });
}

ur_result_t urKernelSetArgLocal(ur_kernel_handle_t hKernel, uint32_t argIndex, size_t argSize,
                                const ur_kernel_arg_local_properties_t* /*pProperties*/) {
  return guard([&] { object(hKernel).setLocal(argIndex, argSize); });
}

ur_result_t urKernelSetArgPointer(ur_kernel_handle_t hKernel, uint32_t argIndex,
                                  const ur_kernel_arg_pointer_properties_t* /*pProperties*/, const void* pArgValue) {
  return guard([&] { object(hKernel).setPointer(argIndex, pArgValue); });
}

ur_result_t urKernelSetArgMemObj(ur_kernel_handle_t hKernel, uint32_t argIndex,
                                 const ur_kernel_arg_mem_obj_properties_t* pProperties, ur_mem_handle_t hArgValue) {
  return guard([&] { object(hKernel).setBuffer(argIndex, objectOrNull(hArgValue), accessOf(pProperties)); });
}

ur_result_t urKernelSetExecInfo(ur_kernel_handle_t hKernel, ur_kernel_exec_info_t propName, size_t /*propSize*/,
                                const ur_kernel_exec_info_properties_t* /*pProperties*/, const void* pPropValue) {
  return guard([&] {
    Kernel& kernel = object(hKernel);
    notNull(pPropValue);
    switch (propName) {
    case UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS:
      if (*static_cast<const ur_bool_t*>(pPropValue) != 0)
        kernel.allowIndirectAccess();
      break;
    case UR_KERNEL_EXEC_INFO_USM_PTRS:
      kernel.allowIndirectAccess();
      break;
    case UR_KERNEL_EXEC_INFO_CACHE_CONFIG:
      kernel.setCacheConfig(cacheFlagsOf(*static_cast<const ur_kernel_cache_config_t*>(pPropValue)));
      break;
    default:
      refuse(UR_RESULT_ERROR_INVALID_ENUMERATION, "no such execution setting");
    }
  });
}

ur_result_t urKernelGetSuggestedLocalWorkSize(ur_kernel_handle_t hKernel, ur_queue_handle_t hQueue, uint32_t numWorkDim,
                                              const size_t* /*pGlobalWorkOffset*/, const size_t* pGlobalWorkSize,
                                              size_t* pSuggestedLocalWorkSize) {
  return guard([&] {
    const Size3 local =
        object(hKernel).suggestGroupSize(object(hQueue).device(), widen(pGlobalWorkSize, numWorkDim, 1));
    std::copy_n(local.begin(), numWorkDim, notNull(pSuggestedLocalWorkSize));
  });
}

ur_result_t urKernelSuggestMaxCooperativeGroupCount(ur_kernel_handle_t hKernel, ur_device_handle_t hDevice,
                                                    uint32_t workDim, const size_t* pLocalWorkSize,
                                                    size_t /*dynamicSharedMemorySize*/, uint32_t* pGroupCountRet) {
  return guard([&] {
    *notNull(pGroupCountRet) = object(hKernel).maxCooperativeGroups(object(hDevice), widen(pLocalWorkSize, workDim, 1));
  });
}

ur_result_t urEnqueueKernelLaunch(ur_queue_handle_t hQueue, ur_kernel_handle_t hKernel, uint32_t workDim,
                                  const size_t* pGlobalWorkOffset, const size_t* pGlobalWorkSize,
                                  const size_t* pLocalWorkSize, uint32_t numPropsInLaunchPropList,
                                  const ur_kernel_launch_property_t* launchPropList, uint32_t numEventsInWaitList,
                                  const ur_event_handle_t* phEventWaitList, ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_KERNEL_LAUNCH, false, {numEventsInWaitList, phEventWaitList, phEvent},
                 [&](Queue& queue, const SubmitOptions& options) {
                   Launch launch = launchOf(workDim, pGlobalWorkOffset, pGlobalWorkSize, pLocalWorkSize);
                   if (numPropsInLaunchPropList > 0)
                     launch.cooperative = isCooperative({notNull(launchPropList), numPropsInLaunchPropList});
                   return object(hKernel).launch(queue, launch, options);
                 });
}
