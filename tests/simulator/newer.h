#pragma once

#include "tests/simulator/gpu.h"

/// For the tests that need the headers of specification 1.17.
namespace zesim::test {

/// One for immediate lists, with these further flags.
inline ze_event_handle_t newCounter(Gpu& gpu, ze_event_counter_based_flags_t flags = 0) {
  const ze_event_counter_based_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                           .flags = flags | ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE};
  ze_event_handle_t event = nullptr;
  EXPECT_OK(zeEventCounterBasedCreate(gpu.context, gpu.devices[0], &desc, &event));
  return event;
}

/// Null if the driver does not know the name.
template <class Signature = void()>
Signature* lookUp(Gpu& gpu, const char* name) {
  void* address = nullptr;
  zeDriverGetExtensionFunctionAddress(gpu.drivers[0], name, &address);
  return reinterpret_cast<Signature*>(address);
}

inline const std::string newestRelease = "driver_release: 26.31\ndevices: [{name: gpu, model: arc-b580}]";

} // namespace zesim::test
