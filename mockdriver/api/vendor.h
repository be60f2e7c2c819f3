#pragma once

#include "ze_present.h"

#include <level_zero/ze_api.h>

// Extension functions of Intel's driver that runtimes look up by name. They are in no Level Zero header; these
// declarations only give their types.

namespace zesim::api {

#if ZESIM_SPECIFICATION_1_17
using CounterEventDescriptor = ze_event_counter_based_desc_t;
#else
struct CounterEventDescriptor {
  uint32_t stype;
  const void* pNext;
  uint32_t flags;
  ze_event_scope_flags_t signal, wait;
};
#endif

/// ze_device_readonly_memory_ext_properties_t, which is newer than the headers.
struct ReadOnlyMemoryProperties {
  static constexpr uint32_t type = 0x10015, enforced = 2;
  uint32_t stype;
  void* pNext;
  uint32_t capability;
};

/// ze_custom_pitch_exp_desc_t and ze_pitched_alloc_2dimage_linear_pitch_exp_info_t, which older headers lack.
struct CustomPitch {
  static constexpr uint32_t type = 0x20042;
  uint32_t stype;
  const void* pNext;
  size_t rowPitch, slicePitch;
};
struct PitchLimits {
  static constexpr uint32_t type = 0x20038;
  uint32_t stype;
  void* pNext;
  size_t alignment, largest;
};

/// ze_intel_device_module_dp_exp_properties_t.
struct DotProductProperties {
  static constexpr uint32_t type = 0x30013, dp4a = 1, dpas = 2;
  uint32_t stype;
  void* pNext;
  uint32_t flags;
};

} // namespace zesim::api

ze_result_t zeIntelGetDriverVersionString(ze_driver_handle_t driver, char* text, size_t* size);
ze_result_t zexCounterBasedEventCreate2(ze_context_handle_t context, ze_device_handle_t device,
                                        const zesim::api::CounterEventDescriptor* desc, ze_event_handle_t* event);
ze_result_t zexDriverGetHostPointerBaseAddress(ze_driver_handle_t driver, void* pointer, void** base);
ze_result_t zexDriverImportExternalPointer(ze_driver_handle_t driver, void* pointer, size_t size);
ze_result_t zexDriverReleaseImportedPointer(ze_driver_handle_t driver, void* pointer);
ze_result_t zexMemGetIpcHandles(ze_context_handle_t context, const void* pointer, uint32_t* count,
                                ze_ipc_mem_handle_t* handles);
ze_result_t zexMemOpenIpcHandles(ze_context_handle_t context, ze_device_handle_t device, uint32_t count,
                                 ze_ipc_mem_handle_t* handles, ze_ipc_memory_flags_t flags, void** pointer);
