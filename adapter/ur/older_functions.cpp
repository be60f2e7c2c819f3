// Entry points as older loaders call them, in terms of the pinned release's.

#include "adapter/ur/older_functions.h"

#include "adapter/ur/answer.h"
#include "adapter/ur/command_buffer.h"
#include "adapter/ur/process.h"

#include <cstring>

namespace zesim::adapter::ur {
namespace {

// Up to 2025.2

/// In intercept mode the adapters are the loader's own wrappers, so they are not looked at.
ur_result_t getPlatforms(ur_adapter_handle_t* /*adapters*/, uint32_t /*adapterCount*/, uint32_t capacity,
                         ur_platform_handle_t* platforms, uint32_t* count) {
  return urPlatformGet(processAdapter(), capacity, platforms, count);
}

template <bool cooperative>
ur_result_t launch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t dimensions, const size_t* offset,
                   const size_t* global, const size_t* local, uint32_t waitCount, const ur_event_handle_t* waitList,
                   ur_event_handle_t* event) {
  const ur_kernel_launch_property_t property{UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE, {.cooperative = cooperative}};
  return urEnqueueKernelLaunch(queue, kernel, dimensions, offset, global, local, 1, &property, waitCount, waitList,
                               event);
}

ur_result_t getGranularity(ur_context_handle_t context, ur_device_handle_t device,
                           ur_virtual_mem_granularity_info_t name, size_t capacity, void* value, size_t* size) {
  return urVirtualMemGranularityGetInfo(context, device, 1, name, capacity, value, size);
}

ur_result_t setThreshold(ur_context_handle_t /*context*/, ur_device_handle_t /*device*/, ur_usm_pool_handle_t pool,
                         size_t threshold) {
  return urUSMPoolSetInfoExp(pool, UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP, &threshold, sizeof threshold);
}

ur_result_t getDeviceInfo(ur_device_handle_t device, uint32_t name, size_t capacity, void* value, size_t* size) {
  constexpr uint32_t clusterLaunch = 0x1111, launchProperties = 0x3000, cooperativeKernels = 0x5000;
  if (name != clusterLaunch && name != launchProperties && name != cooperativeKernels)
    return urDeviceGetInfo(device, static_cast<ur_device_info_t>(name), capacity, value, size);
  return guard([&] {
    return Answer(capacity, value, size).flag(name == cooperativeKernels && object(device).computeGroup().cooperative);
  });
}

// Up to 2025.1

ur_result_t getContextInfo(ur_context_handle_t context, uint32_t name, size_t capacity, void* value, size_t* size) {
  constexpr uint32_t firstOfAtomics = 5;
  constexpr ur_device_info_t atomics[] = {
      UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES, UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES,
      UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES, UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES};
  if (!context || name - firstOfAtomics >= std::size(atomics))
    return urContextGetInfo(context, static_cast<ur_context_info_t>(name), capacity, value, size);
  return urDeviceGetInfo(handleOf<ur_device_handle_t>(object(context).devices().front()),
                         atomics[name - firstOfAtomics], capacity, value, size);
}

ur_result_t suggestGroupCount(ur_kernel_handle_t kernel, uint32_t dimensions, const size_t* local, size_t localBytes,
                              uint32_t* count) {
  ur_device_handle_t device = nullptr;
  const ur_result_t found = guard([&] { device = handleOf<ur_device_handle_t>(&object(kernel).program().anyBuilt()); });
  return found != UR_RESULT_SUCCESS
             ? found
             : urKernelSuggestMaxCooperativeGroupCount(kernel, device, dimensions, local, localBytes, count);
}

ur_result_t enqueueCommandBuffer(ur_exp_command_buffer_handle_t buffer, ur_queue_handle_t queue, uint32_t waitCount,
                                 const ur_event_handle_t* waitList, ur_event_handle_t* event) {
  return urEnqueueCommandBufferExp(queue, buffer, waitCount, waitList, event);
}

/// A command lives as long as its buffer. SYCL releases it after that, so it must not be touched.
ur_result_t countReference(ur_exp_command_buffer_command_handle_t command) {
  return command ? UR_RESULT_SUCCESS : UR_RESULT_ERROR_INVALID_NULL_HANDLE;
}

/// The description lacks the command, and is otherwise the same.
ur_result_t updateLaunch(ur_exp_command_buffer_command_handle_t command, const std::byte* description) {
  using Update = ur_exp_command_buffer_update_kernel_launch_desc_t;
  Update update{.hCommand = command};
  ur_exp_command_buffer_handle_t buffer = nullptr;
  const ur_result_t read = guard([&] {
    std::memcpy(reinterpret_cast<std::byte*>(&update) + offsetof(Update, hNewKernel),
                notNull(description) + offsetof(Update, hCommand), sizeof update - offsetof(Update, hNewKernel));
    buffer = handleOf<ur_exp_command_buffer_handle_t>(&commandOf(command).buffer);
  });
  return read != UR_RESULT_SUCCESS ? read : urCommandBufferUpdateKernelLaunchExp(buffer, 1, &update);
}

template <class Function>
Slot slot(Function* function) {
  return reinterpret_cast<Slot>(function);
}

} // namespace

Slot olderForm(std::string_view release, std::string_view function) {
  struct Form {
    std::string_view lastRelease, function;
    Slot slot;
  };
  const Form forms[] = {
      {"2025.1", "urContextGetInfo", slot(getContextInfo)},
      {"2025.1", "urKernelSuggestMaxCooperativeGroupCountExp", slot(suggestGroupCount)},
      {"2025.1", "urCommandBufferEnqueueExp", slot(enqueueCommandBuffer)},
      {"2025.1", "urCommandBufferRetainCommandExp", slot(countReference)},
      {"2025.1", "urCommandBufferReleaseCommandExp", slot(countReference)},
      {"2025.1", "urCommandBufferUpdateKernelLaunchExp", slot(updateLaunch)},
      {"2025.2", "urPlatformGet", slot(getPlatforms)},
      {"2025.2", "urDeviceGetInfo", slot(getDeviceInfo)},
      {"2025.2", "urEnqueueKernelLaunch", slot(launch<false>)},
      {"2025.2", "urEnqueueCooperativeKernelLaunchExp", slot(launch<true>)},
      {"2025.2", "urKernelSuggestMaxCooperativeGroupCountExp", slot(urKernelSuggestMaxCooperativeGroupCount)},
      {"2025.2", "urVirtualMemGranularityGetInfo", slot(getGranularity)},
      {"2025.2", "urUSMPoolSetThresholdExp", slot(setThreshold)}};
  for (const Form& form : forms) // oldest first
    if (form.function == function && release <= form.lastRelease)
      return form.slot;
  return nullptr;
}

} // namespace zesim::adapter::ur
