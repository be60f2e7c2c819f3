// A time-out counts the device's time, whether the simulation is slower than that or faster.

#include "support/text.h"
#include "tests/simulator/gpu.h"

namespace zesim::test {
namespace {

constexpr uint64_t microsecond = 1000, millisecond = 1000 * microsecond;

TEST(TimeOut, IsEnoughForWhatTheDeviceDoesFasterThanTheHost) {
  Gpu gpu("devices: [{name: gpu, model: arc-a770, memory_bandwidth: 100000 GB/s}]");
  constexpr size_t size = 32 * MiB;
  char* memory = gpu.deviceMemory(0, size);
  ze_command_list_handle_t list = gpu.inOrderList();
  for (char value = 0; value < 4; ++value)
    EXPECT_OK(fill(list, memory, value, size));
  EXPECT_OK(zeCommandListHostSynchronize(list, 100 * microsecond));
}

TEST(TimeOut, IsTooShortForWhatTheDeviceDoesSlowly) {
  Gpu gpu("devices: [{name: gpu, model: arc-a770, host_bandwidth: 1 MB/s}]");
  char* host = gpu.hostMemory(32 * MiB);
  ze_event_handle_t first = gpu.event();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, host, 1, 100, first));
  for (int i = 0; i < 100; ++i)
    EXPECT_OK(fill(list, host, 2, MiB)); // a second each
  EXPECT_OK(zeEventHostSynchronize(first, millisecond));
  EXPECT_RESULT(zeCommandListHostSynchronize(list, millisecond), NOT_READY);
  EXPECT_OK(zeCommandListHostSynchronize(list, 200'000 * millisecond));
}

TEST(TimeOut, ShortWaitsAddUp) {
  Gpu gpu("devices: [{name: gpu, model: arc-a770, host_bandwidth: 1 MB/s}]");
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, gpu.hostMemory(10'000), 1, 10'000)); // 10 ms
  int waits = 1;
  while (waits < 100 && zeCommandListHostSynchronize(list, millisecond) == ZE_RESULT_NOT_READY)
    ++waits;
  EXPECT_LE(waits, 13);
}

} // namespace
} // namespace zesim::test
