// What the examples of docs/rules.md take for granted.
#pragma once

#include <level_zero/ze_api.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

inline ze_driver_handle_t driver;
inline ze_device_handle_t igpu, dgpu;
inline ze_context_handle_t context, contextOfIgpu; ///< the same, unless the devices are of two drivers
inline ze_command_list_handle_t list, other, listOfIgpu, regular;
inline ze_command_queue_handle_t queue;
inline ze_event_pool_handle_t pool;
inline ze_event_handle_t event;
inline ze_module_handle_t lastModule;
inline ze_kernel_handle_t lastKernel;

inline void* deviceMemory(ze_device_handle_t device, size_t bytes) {
  const ze_device_mem_alloc_desc_t description{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* memory = nullptr;
  zeMemAllocDevice(device == igpu ? contextOfIgpu : context, &description, bytes, 0, device, &memory);
  return memory;
}

inline void* hostMemory(size_t bytes) {
  const ze_host_mem_alloc_desc_t description{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  zeMemAllocHost(context, &description, bytes, 0, &memory);
  return memory;
}

inline void copy(ze_command_list_handle_t on, void* to, const void* from, size_t bytes) {
  zeCommandListAppendMemoryCopy(on, to, from, bytes, nullptr, 0, nullptr);
}

inline void fill(ze_command_list_handle_t on, void* to, size_t bytes) {
  const char zero = 0;
  zeCommandListAppendMemoryFill(on, to, &zero, 1, bytes, nullptr, 0, nullptr);
}

/// Debian 12's loader has no zeCommandListHostSynchronize.
inline void finish(ze_command_list_handle_t on) {
  const ze_event_pool_desc_t poolDescription{
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 1};
  const ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC};
  ze_event_pool_handle_t own = nullptr;
  ze_event_handle_t done = nullptr;
  zeEventPoolCreate(on == listOfIgpu ? contextOfIgpu : context, &poolDescription, 0, nullptr, &own);
  zeEventCreate(own, &description, &done);
  zeCommandListAppendBarrier(on, done, 0, nullptr);
  zeEventHostSynchronize(done, UINT64_MAX);
  zeEventDestroy(done);
  zeEventPoolDestroy(own);
}

inline ze_event_handle_t newEvent() {
  static uint32_t made = 0;
  const ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = made++};
  ze_event_handle_t created = nullptr;
  zeEventCreate(pool, &description, &created);
  return created;
}

/// The one kernel of some OpenCL C, or null.
inline ze_kernel_handle_t kernelOf(const std::string& source) {
  ze_module_desc_t module{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                          .inputSize = source.size(),
                          .pInputModule = reinterpret_cast<const uint8_t*>(source.c_str())};
  constexpr uint32_t openClC = 3; // which is no enumerator
  std::memcpy(&module.format, &openClC, sizeof openClC);
  if (zeModuleCreate(context, dgpu, &module, &lastModule, nullptr) != ZE_RESULT_SUCCESS)
    return nullptr;
  ze_kernel_desc_t kernel{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC};
  uint32_t count = 1;
  zeModuleGetKernelNames(lastModule, &count, &kernel.pKernelName);
  zeKernelCreate(lastModule, &kernel, &lastKernel);
  return lastKernel;
}

/// As one work-group.
inline void launch(ze_command_list_handle_t on, ze_kernel_handle_t kernel, uint32_t items, void* argument) {
  const ze_group_count_t groups{1, 1, 1};
  zeKernelSetGroupSize(kernel, items, 1, 1);
  zeKernelSetArgumentValue(kernel, 0, sizeof argument, static_cast<void*>(&argument));
  zeCommandListAppendLaunchKernel(on, kernel, &groups, nullptr, 0, nullptr);
}

inline bool hasExtension(const std::string& name) {
  uint32_t count = 0;
  zeDriverGetExtensionProperties(driver, &count, nullptr);
  std::vector<ze_driver_extension_properties_t> all(count);
  zeDriverGetExtensionProperties(driver, &count, all.data());
  return std::ranges::any_of(all, [&](const auto& extension) { return name == extension.name; });
}

/// Makes the objects above, runs the example, and destroys them.
inline int runExample(void (*example)()) {
  zeInit(0);
  ze_driver_handle_t drivers[2]{};
  ze_device_handle_t devices[2]{};
  uint32_t count = 2;
  zeDriverGet(&count, drivers);
  const bool split = count == 2;
  driver = drivers[0];
  const ze_context_desc_t contextDescription{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  zeContextCreate(driver, &contextDescription, &context);
  contextOfIgpu = context;
  count = 2;
  zeDeviceGet(driver, &count, devices);
  if (split) {
    zeContextCreate(drivers[1], &contextDescription, &contextOfIgpu);
    zeDeviceGet(drivers[1], &count, &devices[1]);
  }
  igpu = devices[split ? 1 : 0];
  dgpu = devices[split ? 0 : 1];

  const ze_command_queue_desc_t inOrder{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  zeCommandListCreateImmediate(context, dgpu, &inOrder, &list);
  zeCommandListCreateImmediate(context, dgpu, &inOrder, &other);
  zeCommandListCreateImmediate(contextOfIgpu, igpu, &inOrder, &listOfIgpu);
  zeCommandQueueCreate(context, dgpu, &inOrder, &queue);
  const ze_command_list_desc_t listDescription{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  zeCommandListCreate(context, dgpu, &listDescription, &regular);
  const ze_event_pool_desc_t poolDescription{
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 2};
  zeEventPoolCreate(context, &poolDescription, 0, nullptr, &pool);
  event = newEvent();

  example();

  if (lastKernel != nullptr)
    zeKernelDestroy(lastKernel);
  if (lastModule != nullptr)
    zeModuleDestroy(lastModule);
  zeEventDestroy(event);
  zeEventPoolDestroy(pool);
  for (ze_command_list_handle_t made : {list, other, listOfIgpu, regular})
    zeCommandListDestroy(made);
  zeCommandQueueDestroy(queue);
  if (split)
    zeContextDestroy(contextOfIgpu);
  zeContextDestroy(context);
  return 0;
}
