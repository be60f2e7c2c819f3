#pragma once

#include "mockdriver/api/simulation.h"

#include <gtest/gtest.h>
#include <level_zero/zes_api.h>
#include <level_zero/zet_api.h>

/// Level Zero on a machine inside the test's process. In this namespace each ze* name calls the simulator directly.
namespace zesim::test {

void* entryPoint(Function function);

template <Function function, class Signature>
struct Entry;
template <Function function, class Result, class... Arguments>
struct Entry<function, Result(Arguments...)> {
  Result operator()(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(entryPoint(function))(arguments...);
  }
};

#define ZESIM_FUNCTION(name) inline constexpr Entry<Function::name, decltype(::name)> name; // NOLINT(bugprone-macro-*)
#include "ze_functions.inc"
#undef ZESIM_FUNCTION

#define EXPECT_OK(call) EXPECT_EQ(resultName(call), "SUCCESS")
#define EXPECT_RESULT(call, name) EXPECT_EQ(resultName(call), #name)

inline constexpr uint64_t forever = UINT64_MAX;

/// A machine with one context over the devices of its first driver handle. Helpers fail the test if a call fails.
class Gpu : public api::Simulation {
public:
  /// `topology` is a ready name, or YAML if it has a colon. "version: 1" is implied.
  explicit Gpu(const std::string& topology, const report::Options& options = withoutGrace());
  Gpu(topology::Topology topology, const report::Options& options);

  std::vector<ze_device_handle_t> devicesOf(ze_driver_handle_t of);
  ze_context_handle_t newContext(ze_driver_handle_t of, std::vector<ze_device_handle_t> members = {});

  char* deviceMemory(size_t device, size_t size = 4096);
  char* hostMemory(size_t size = 4096);
  char* sharedMemory(size_t device, size_t size = 4096);

  ze_command_list_handle_t inOrderList(size_t device = 0, uint32_t ordinal = 0);
  ze_command_list_handle_t outOfOrderList(size_t device = 0);
  ze_command_list_handle_t immediateList(size_t device, ze_command_queue_desc_t desc);
  ze_command_list_handle_t regularList(size_t device = 0, uint32_t ordinal = 0, ze_command_list_flags_t flags = 0);
  ze_command_queue_handle_t queue(size_t device = 0, uint32_t ordinal = 0, uint32_t index = 0);
  ze_fence_handle_t fence(ze_command_queue_handle_t queue);

  ze_event_pool_handle_t eventPool(uint32_t count, ze_event_pool_flags_t flags = 0, uint32_t counterFlags = 0);
  ze_event_handle_t eventIn(ze_event_pool_handle_t pool, uint32_t index, ze_event_scope_flags_t signalScope = 0);
  ze_event_handle_t event(ze_event_scope_flags_t signalScope = 0) { return eventIn(eventPool(1), 0, signalScope); }
  ze_event_handle_t counterEvent(uint32_t flags = ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE) {
    return eventIn(eventPool(1, 0, flags), 0);
  }

  /// The bytes at a pointer, fetched through a list of the device.
  std::string read(const void* pointer, size_t size, size_t device = 0);

  /// The rules of the findings so far, in order: "race, leak".
  std::string rules() const;
  /// The findings as the user reads them.
  std::string text() const;

  std::vector<ze_driver_handle_t> drivers;
  std::vector<ze_device_handle_t> devices;
  ze_context_handle_t context = nullptr;
};

using Waits = std::vector<ze_event_handle_t>;

ze_result_t copy(ze_command_list_handle_t list, void* to, const void* from, size_t size,
                 ze_event_handle_t signal = nullptr, Waits waits = {});
ze_result_t fill(ze_command_list_handle_t list, void* to, char value, size_t size, ze_event_handle_t signal = nullptr,
                 Waits waits = {});
ze_result_t barrier(ze_command_list_handle_t list, ze_event_handle_t signal = nullptr, Waits waits = {});
ze_result_t finish(ze_command_list_handle_t list);
/// Executes one closed list.
ze_result_t execute(ze_command_queue_handle_t queue, ze_command_list_handle_t list, ze_fence_handle_t fence = nullptr);

/// For expectations on messages. On failure it shows the whole text.
testing::AssertionResult contains(const std::string& text, std::string_view part);

} // namespace zesim::test
