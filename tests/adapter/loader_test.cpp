// The adapter under the shipped loader. A loader starts once in a process, so each test runs in a child.

#include "adapter/ur/layout.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <ur_api.h>

#define LOADER(name) symbol<decltype(name)>(UR_LOADER, #name)

namespace zesim::adapter::ur {
namespace {

using Getter = int(unsigned, void*);

template <class Function>
Function* symbol(const char* library, const std::string& name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(library, RTLD_LAZY), name.c_str()));
}

void startLoader(const char* adapter, const char* intercept) {
  setenv("UR_ADAPTERS_FORCE_LOAD", adapter, 1);
  setenv("UR_ENABLE_LOADER_INTERCEPT", intercept, 1);
  LOADER(urLoaderInit)(0, nullptr);
}

/// Exits with the number of entry points that reach another's slot.
void probeSlots(const char* intercept) {
  startLoader(PROBE_ADAPTER, intercept);
  const void* object = symbol<const void*()>(PROBE_ADAPTER, "probeTable")();
  const void* handle = &object;
  using Any = const void*;
  int misrouted = 0;
  // urAdapterGet, the first, has no handle to go by.
  for (size_t position = 1; position < adapterFunctionCount; ++position) {
    const std::string name(functionNames[position]);
    const Any second = name == "urContextCreate" || name == "urEventWait" ? &handle : handle;
    // Handles come among the first four arguments. The loader itself writes through later ones of urProgramLink*.
    const int reached = symbol<int(Any, Any, Any, Any, Any, Any, Any)>(UR_LOADER, name)(handle, second, handle, handle,
                                                                                        nullptr, nullptr, nullptr);
    if (reached != static_cast<int>(position + 1) && ++misrouted)
      std::fprintf(stderr, "%s reached %d\n", name.c_str(), reached);
  }
  std::_Exit(misrouted);
}

/// Exits with zero if a value goes to a device and back, and a function that is not built says so.
void useAdapter(const char* intercept) {
  setenv("ZE_ENABLE_ALT_DRIVERS", SIMULATOR, 1);
  setenv("ZESIM_TOPOLOGY", "single", 1);
  startLoader(ADAPTER, intercept);
  ur_adapter_handle_t adapter = nullptr;
  ur_platform_handle_t platform = nullptr;
  ur_device_handle_t device = nullptr;
  ur_context_handle_t context = nullptr;
  ur_queue_handle_t queue = nullptr;
  void* memory = nullptr;
  const int sent = 42;
  int received = 0;
  LOADER(urAdapterGet)(1, &adapter, nullptr);
  LOADER(urPlatformGet)(adapter, 1, &platform, nullptr);
  LOADER(urDeviceGet)(platform, UR_DEVICE_TYPE_GPU, 1, &device, nullptr);
  LOADER(urContextCreate)(1, &device, nullptr, &context);
  LOADER(urQueueCreate)(context, device, nullptr, &queue);
  LOADER(urUSMDeviceAlloc)(context, device, nullptr, nullptr, sizeof sent, &memory);
  LOADER(urEnqueueUSMMemcpy)(queue, false, memory, &sent, sizeof sent, 0, nullptr, nullptr);
  LOADER(urEnqueueUSMMemcpy)(queue, false, &received, memory, sizeof sent, 0, nullptr, nullptr);
  LOADER(urQueueFinish)(queue);
  const ur_result_t notBuilt = LOADER(urSamplerCreate)(context, nullptr, nullptr);
  std::_Exit(received == sent && notBuilt == UR_RESULT_ERROR_UNSUPPORTED_FEATURE ? 0 : 1);
}

void exitIfRefused(int result) {
  std::_Exit(result == UR_RESULT_ERROR_UNSUPPORTED_VERSION ? 0 : 1);
}

void askAsLaterLoader() {
  int result = 0;
  symbol<void(Getter*, unsigned, int*)>(LATER_LOADER, "callGetter")(
      symbol<Getter>(ADAPTER, "urGetAdapterProcAddrTable"), UR_API_VERSION_CURRENT, &result);
  exitIfRefused(result);
}

TEST(UrLoader, ReachesEverySlotInDirectAndInterceptMode) {
  EXPECT_EXIT(probeSlots("0"), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(probeSlots("1"), testing::ExitedWithCode(0), "");
}

TEST(UrLoader, RunsTheAdapterInDirectAndInterceptMode) {
  EXPECT_EXIT(useAdapter("0"), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(useAdapter("1"), testing::ExitedWithCode(0), "");
}

TEST(UrLoader, OfAnotherReleaseIsRefusedWithTheReason) {
  std::array<void*, 16> table{};
  EXPECT_EXIT(askAsLaterLoader(), testing::ExitedWithCode(0),
              "DPC\\+\\+ 2025.1 to 2025.3, and .* also has urSomethingNewExp");
  EXPECT_EXIT(exitIfRefused(symbol<Getter>(ADAPTER, "urGetGlobalProcAddrTable")(UR_API_VERSION_CURRENT, &table)),
              testing::ExitedWithCode(0), "lacks urAdapter");
  EXPECT_EXIT(exitIfRefused(symbol<Getter>(ADAPTER, "urGetAdapterProcAddrTable")(UR_API_VERSION_0_10, &table)),
              testing::ExitedWithCode(0), "another API version");
}

} // namespace
} // namespace zesim::adapter::ur
