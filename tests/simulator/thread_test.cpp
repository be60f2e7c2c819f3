// Host threads beside each other and beside the simulator's own.

#include "support/text.h"
#include "tests/simulator/gpu.h"

#include <thread>

namespace zesim::test {
namespace {

using namespace std::chrono_literals;
using report::Schedule;

TEST(Threads, AWaitThatASleepingThreadLaterSatisfiesIsNoDeadlock) {
  Gpu gpu("single");
  ze_event_handle_t event = gpu.event();
  const std::jthread signaller([&] {
    std::this_thread::sleep_for(300ms);
    EXPECT_OK(zeEventHostSignal(event));
  });
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Threads, WorkThatNobodyWaitsForRunsAfterTheGracePeriod) {
  Gpu gpu("single", {.grace = 5ms});
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  const ze_memory_free_ext_desc_t deferred{.stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                           .freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE};
  EXPECT_OK(fill(list, memory, 1, 8));
  EXPECT_OK(zeMemFreeExt(gpu.context, &deferred, memory));
  while (gpu.bytesInUse(gpu.devices[0]) != 0)
    std::this_thread::sleep_for(1ms);
  EXPECT_EQ(gpu.rules(), "");
}

void passDataAround(Gpu& gpu, size_t device, char value, size_t size) {
  ze_command_list_handle_t here = gpu.outOfOrderList(device), there = gpu.inOrderList(1 - device);
  ze_event_handle_t filled = gpu.event();
  for (int round = 0; round < 8; ++round) {
    char *near = gpu.deviceMemory(device, size), *host = gpu.hostMemory(size);
    EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[1 - device], near, size));
    EXPECT_OK(fill(here, near, value, size, filled));
    EXPECT_OK(copy(there, host, near, size, nullptr, {filled}));
    while (zeCommandListHostSynchronize(there, round % 2 == 0 ? 0 : forever) == ZE_RESULT_NOT_READY)
      std::this_thread::yield();
    EXPECT_EQ(host[size - 1], value);
    EXPECT_OK(zeEventHostReset(filled));
    EXPECT_OK(zeMemFree(gpu.context, near));
    EXPECT_OK(zeMemFree(gpu.context, host));
  }
}

TEST(Threads, ShareAMachineUnderEverySchedule) {
  for (const Schedule schedule : {Schedule::Late, Schedule::Eager, Schedule::Random}) {
    Gpu gpu("dual-dgpu", {.schedule = schedule, .grace = 1ms});
    {
      std::vector<std::jthread> threads;
      for (const size_t size : {size_t{64}, size_t{64}, 100 * KiB, 5 * MiB})
        threads.emplace_back(passDataAround, std::ref(gpu), threads.size() % 2, static_cast<char>(1 + threads.size()),
                             size);
    }
    EXPECT_EQ(gpu.text(), "");
    EXPECT_TRUE(gpu.allocations().empty());
  }
}

} // namespace
} // namespace zesim::test
