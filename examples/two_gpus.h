// The set-up that both peer examples share: two GPUs in one context, and a pool of memory on each.
#pragma once

#include <level_zero/ze_api.h>

#include <cstdio>
#include <cstdlib>

inline void check(ze_result_t result, const char* what) {
  if (result != ZE_RESULT_SUCCESS) {
    std::fprintf(stderr, "%s failed with 0x%x\n", what, static_cast<unsigned>(result));
    std::exit(1);
  }
}

struct TwoGpus {
  static constexpr size_t poolSize = 2 << 20;

  TwoGpus() {
    check(zeInit(ZE_INIT_FLAG_GPU_ONLY), "zeInit");
    ze_driver_handle_t driver = nullptr;
    uint32_t count = 1;
    check(zeDriverGet(&count, &driver), "zeDriverGet");
    count = 2;
    check(zeDeviceGet(driver, &count, devices), "zeDeviceGet");
    if (count < 2) {
      std::fprintf(stderr, "this program needs two GPUs under one driver\n");
      std::exit(77); // to `zesim fuzz`: this machine does not suit
    }

    const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    check(zeContextCreate(driver, &contextDesc, &context), "zeContextCreate");
    const ze_device_mem_alloc_desc_t memoryDesc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    for (int i = 0; i < 2; ++i)
      check(zeMemAllocDevice(context, &memoryDesc, poolSize, 0, devices[i], &pools[i]), "zeMemAllocDevice");
  }

  ~TwoGpus() {
    for (void* pool : pools)
      zeMemFree(context, pool);
    zeContextDestroy(context);
  }

  ze_context_handle_t context = nullptr;
  ze_device_handle_t devices[2] = {};
  void* pools[2] = {};
};
