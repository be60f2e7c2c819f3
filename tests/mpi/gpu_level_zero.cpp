#include "tests/mpi/gpu.h"

#include <level_zero/ze_api.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace gpu {
namespace {

ze_context_handle_t context = nullptr;
ze_device_handle_t device = nullptr;
ze_command_list_handle_t list = nullptr;
ze_event_pool_handle_t pool = nullptr;
ze_event_handle_t done = nullptr;

void check(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS)
    return;
  std::fprintf(stderr, "a Level Zero call gave %#x\n", static_cast<unsigned>(result));
  std::exit(2);
}

} // namespace

void open(int position) {
  uint32_t count = 1;
  ze_driver_handle_t driver = nullptr;
  check(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  check(zeDriverGet(&count, &driver));
  count = 0;
  check(zeDeviceGet(driver, &count, nullptr));
  std::vector<ze_device_handle_t> devices(count);
  check(zeDeviceGet(driver, &count, devices.data()));
  device = devices.at(static_cast<size_t>(position) % devices.size());

  const ze_context_desc_t contextDescription{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  check(zeContextCreate(driver, &contextDescription, &context));
  const ze_command_queue_desc_t queueDescription{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  check(zeCommandListCreateImmediate(context, device, &queueDescription, &list));
  const ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                             ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
  check(zeEventPoolCreate(context, &poolDescription, 0, nullptr, &pool));
  const ze_event_desc_t eventDescription{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .signal = ZE_EVENT_SCOPE_FLAG_HOST};
  check(zeEventCreate(pool, &eventDescription, &done));
}

void close() {
  wait();
  check(zeEventDestroy(done));
  check(zeEventPoolDestroy(pool));
  check(zeCommandListDestroy(list));
  check(zeContextDestroy(context));
}

int* allocate(size_t count) {
  const ze_device_mem_alloc_desc_t description{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* memory = nullptr;
  check(zeMemAllocDevice(context, &description, count * sizeof(int), 0, device, &memory));
  return static_cast<int*>(memory);
}

void release(int* values) {
  check(zeMemFree(context, values));
}

void fill(int* values, int value, size_t count) {
  check(zeCommandListAppendMemoryFill(list, values, &value, sizeof value, count * sizeof value, nullptr, 0, nullptr));
  check(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
}

void copy(int* target, const int* source, size_t count) {
  check(zeCommandListAppendMemoryCopy(list, target, source, count * sizeof(int), nullptr, 0, nullptr));
  check(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
}

void wait() {
  check(zeCommandListAppendBarrier(list, done, 0, nullptr));
  check(zeEventHostSynchronize(done, UINT64_MAX));
  check(zeEventHostReset(done));
}

} // namespace gpu
