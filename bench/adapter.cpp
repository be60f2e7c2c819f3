// Our adapter beside Intel's v2, both under the shipped loader in one process, on one simulated machine.

#include "bench/compare.h"
#include "support/text.h"
#include "support/ze_names.h"
#include "tests/adapter/put_kernel.h"

#include <fmt/core.h>
#include <ur_api.h>
#include <zesim/zesim.h>

#include <array>
#include <cstdlib>
#include <source_location>
#include <vector>

namespace zesim::bench {
namespace {

constexpr const char* peerName = "Intel's v2";

/// Ends the benchmark if a call failed: its time would mean nothing.
void check(ur_result_t result, std::source_location where = std::source_location::current()) {
  if (result == UR_RESULT_SUCCESS)
    return;
  fmt::print(stderr, "the call at line {} returned {}\n", where.line(), static_cast<int>(result));
  std::exit(1);
}

using Devices = std::vector<ur_device_handle_t>;

Devices devicesOf(ur_adapter_handle_t adapter) {
  ur_platform_handle_t platform = nullptr;
  uint32_t count = 0;
  check(urPlatformGet(adapter, 1, &platform, nullptr));
  check(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 0, nullptr, &count));
  Devices devices(count);
  check(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, count, devices.data(), nullptr));
  return devices;
}

ur_context_handle_t newContext(const Devices& devices) {
  ur_context_handle_t context = nullptr;
  check(urContextCreate(static_cast<uint32_t>(devices.size()), devices.data(), nullptr, &context));
  return context;
}

/// One adapter's context over all devices, with what the rows use on the first.
class Workbench {
public:
  explicit Workbench(ur_adapter_handle_t adapter) : devices_(devicesOf(adapter)), context_(newContext(devices_)) {
    check(urQueueCreate(context_, devices_[0], nullptr, &queue_));
    for (void*& block : memory_)
      check(urUSMDeviceAlloc(context_, devices_[0], nullptr, nullptr, 64, &block));
    const auto& code = adapter::test::putKernel;
    check(urProgramCreateWithIL(context_, code, sizeof code, nullptr, &program_));
    check(urProgramBuildExp(program_, 1, devices_.data(), nullptr));
    check(urKernelCreate(program_, "put", &kernel_));
    recordGraph();
  }
  Workbench(const Workbench&) = delete;
  ~Workbench() {
    check(urCommandBufferReleaseExp(graph_));
    check(urKernelRelease(kernel_));
    check(urProgramRelease(program_));
    check(urQueueRelease(queue_));
    for (void* block : memory_)
      check(urUSMFree(context_, block));
    check(urContextRelease(context_));
  }

  void context() { check(urContextRelease(newContext(devices_))); }
  void allocateSmall() { allocate(256); }
  void allocateLarge() { allocate(8 * MiB); }

  void copy() {
    ur_event_handle_t done = nullptr;
    check(urEnqueueUSMMemcpy(queue_, false, memory_[0], memory_[1], 64, 0, nullptr, &done));
    await(done);
  }

  void launch() {
    const size_t items = 1;
    const int value = 1;
    ur_event_handle_t done = nullptr;
    check(urKernelSetArgPointer(kernel_, 0, nullptr, memory_[0]));
    check(urKernelSetArgValue(kernel_, 1, sizeof value, nullptr, &value));
    const size_t offset = 0;
    check(urEnqueueKernelLaunch(queue_, kernel_, 1, &offset, &items, nullptr, 0, nullptr, 0, nullptr, &done));
    await(done);
  }

  void replay() {
    ur_event_handle_t done = nullptr;
    check(urEnqueueCommandBufferExp(queue_, graph_, 0, nullptr, &done));
    await(done);
  }

private:
  /// Ten copies, each after the one before.
  void recordGraph() {
    const ur_exp_command_buffer_desc_t inOrder{.stype = UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC, .isInOrder = true};
    check(urCommandBufferCreateExp(context_, devices_[0], &inOrder, &graph_));
    for (size_t copies = 0; copies < 10; ++copies)
      check(urCommandBufferAppendUSMMemcpyExp(graph_, memory_[copies % 2], memory_[1 - copies % 2], 64, 0, nullptr, 0,
                                              nullptr, nullptr, nullptr, nullptr));
    check(urCommandBufferFinalizeExp(graph_));
  }

  void allocate(size_t size) {
    void* block = nullptr;
    check(urUSMDeviceAlloc(context_, devices_[0], nullptr, nullptr, size, &block));
    check(urUSMFree(context_, block));
  }

  static void await(ur_event_handle_t event) {
    check(urEventWait(1, &event));
    check(urEventRelease(event));
  }

  Devices devices_;
  ur_context_handle_t context_;
  ur_queue_handle_t queue_ = nullptr;
  std::array<void*, 2> memory_{};
  ur_program_handle_t program_ = nullptr;
  ur_kernel_handle_t kernel_ = nullptr;
  ur_exp_command_buffer_handle_t graph_ = nullptr;
};

using Work = void (Workbench::*)();

int64_t driverCalls() {
  int64_t total = 0;
  for (size_t index = 0; index < functionCount; ++index)
    total += zesimCallCount(std::string(functionName(static_cast<Function>(index))).c_str());
  return total;
}

/// The mean over many rounds, after some that fill the pools.
double callsFor(Workbench& bench, Work work) {
  constexpr int rounds = 100;
  int64_t before = 0;
  for (int round = -rounds; round < rounds; ++round) {
    if (round == 0)
      before = driverCalls();
    (bench.*work)();
  }
  return static_cast<double>(driverCalls() - before) / rounds;
}

void addRow(const std::string& name, Workbench& ours, Workbench& intels, Work work) {
  const double ourCalls = callsFor(ours, work);
  const double theirCalls = callsFor(intels, work);
  fmt::print("{:<44} {:>4.1f} calls   {:<16} {:>4.1f} calls   goal no more: {}\n", name, ourCalls, peerName, theirCalls,
             ourCalls <= theirCalls ? "met" : "MISSED");
  const auto timed = [work](Workbench& bench) {
    return [&bench, work](benchmark::State& state) {
      for ([[maybe_unused]] auto round : state)
        (bench.*work)();
    };
  };
  compare(name, timed(ours), peerName, timed(intels), 1);
}

/// Calls of the two peer functions for 10 contexts over 8 devices, with 1,000 allocations among them.
std::array<int64_t, 2> peerQueries(ur_adapter_handle_t adapter) {
  const auto counts = [] {
    return std::array{zesimCallCount("zeDeviceCanAccessPeer"), zesimCallCount("zeDeviceGetP2PProperties")};
  };
  Devices devices = devicesOf(adapter);
  devices.resize(8);
  const auto before = counts();
  for (int round = 0; round < 10; ++round) {
    ur_context_handle_t context = newContext(devices);
    for (size_t index = 0; index < 100; ++index) {
      void* block = nullptr;
      check(urUSMDeviceAlloc(context, devices[index % devices.size()], nullptr, nullptr, 8 * MiB, &block));
      check(urUSMFree(context, block));
    }
    check(urContextRelease(context));
  }
  return {counts()[0] - before[0], counts()[1] - before[1]};
}

int run(int argc, char** argv) {
  setenv("ZE_ENABLE_ALT_DRIVERS", ZESIM_LIBRARY, 1);
  setenv("ZESIM_TOPOLOGY", "aurora", 1);
  setenv("UR_ADAPTERS_FORCE_LOAD", OUR_ADAPTER "," ONEAPI_LIBRARIES "/libur_adapter_level_zero_v2.so.0", 1);
  setenv("UR_LOADER_USE_LEVEL_ZERO_V2", "1", 1);
  // Both adapters are to use this Level Zero loader, and not the system's.
  dlopen(ONEAPI_LIBRARIES "/libze_loader.so.1", RTLD_LAZY);
  std::array<ur_adapter_handle_t, 2> adapters{};
  check(urLoaderInit(0, nullptr));
  check(urAdapterGet(2, adapters.data(), nullptr));

  const auto ourQueries = peerQueries(adapters[0]);
  const auto theirQueries = peerQueries(adapters[1]);
  fmt::print("{:<44} {} and {}   {:<16} {} and {}   goal 56 each: {}\n", "Peer queries: 8 devices, 10 contexts",
             ourQueries[0], ourQueries[1], peerName, theirQueries[0], theirQueries[1],
             std::max(ourQueries[0], ourQueries[1]) <= 56 ? "met" : "MISSED");

  Workbench ours(adapters[0]);
  Workbench intels(adapters[1]);
  addRow("Adapter: context on aurora", ours, intels, &Workbench::context);
  addRow("Adapter: allocate and free 256 bytes", ours, intels, &Workbench::allocateSmall);
  addRow("Adapter: allocate and free 8 MiB", ours, intels, &Workbench::allocateLarge);
  addRow("Adapter: copy 64 bytes and wait", ours, intels, &Workbench::copy);
  addRow("Adapter: launch and wait", ours, intels, &Workbench::launch);
  addRow("Adapter: replay ten copies and wait", ours, intels, &Workbench::replay);
  return runComparisons(argc, argv);
}

} // namespace
} // namespace zesim::bench

int main(int argc, char** argv) {
  return zesim::bench::run(argc, argv);
}
