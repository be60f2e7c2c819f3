// Inside a test's process a deadlock fails the wait; in a real one it ends the run.

#include "mockdriver/host/threads.h"
#include "tests/simulator/gpu.h"

#include <unistd.h>

#include <thread>

namespace zesim::test {
namespace {

TEST(Deadlock, EventThatNothingSignals) {
  Gpu gpu("single");
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t list = gpu.inOrderList();
  gpu.failCall(Function::zeCommandListAppendMemoryFill, 1, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  fill(list, gpu.hostMemory(), 0, 8, event); // the error is dropped
  EXPECT_RESULT(zeEventHostSynchronize(event, 120'000'000), NOT_READY);
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(zeEventHostSynchronize(event, forever), DEVICE_LOST);
  EXPECT_EQ(gpu.rules(), "deadlock");
  EXPECT_TRUE(contains(gpu.text(), "waits for event#1, which no submitted work signals"));
}

TEST(Deadlock, CycleBetweenListsWhileTheMainThreadJoins) {
  Gpu gpu("dual-dgpu");
  ze_event_handle_t a = gpu.event(), b = gpu.event();
  ze_command_list_handle_t left = gpu.inOrderList(0), right = gpu.inOrderList(1);
  EXPECT_OK(barrier(left, a, {b}));
  EXPECT_OK(barrier(right, b, {a}));
  std::thread([&] { EXPECT_RESULT(finish(left), DEVICE_LOST); }).join();
  EXPECT_EQ(gpu.rules(), "deadlock");
  EXPECT_TRUE(contains(gpu.text(), "waits for event#2, which a barrier on list#2 is to signal"));
  EXPECT_TRUE(contains(gpu.text(), "waits for event#1, which a barrier on list#1 is to signal"));
}

TEST(Deadlock, WorkThatAFaultHangs) {
  Gpu gpu("devices: [{name: a, model: arc-a770}]\nfaults: {devices: [{device: a, effect: hangs, after: 0}]}");
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, gpu.hostMemory(), 0, 8));
  EXPECT_RESULT(zeCommandListHostSynchronize(list, 0), NOT_READY);
  EXPECT_RESULT(finish(list), DEVICE_LOST);
  EXPECT_TRUE(contains(gpu.text(), "never completes"));
}

TEST(Deadlock, AThreadThatWaitsToEnterTheDriverCanStillAct) {
  std::mutex driver, unrelated;
  std::unique_lock held(driver);
  const std::jthread caller([&] { const std::lock_guard lock(driver); });
  const pid_t self[] = {gettid()};
  while (!host::sleepingThreadsStamp(self, unrelated))
    std::this_thread::yield();
  EXPECT_EQ(host::sleepingThreadsStamp(self, driver), std::nullopt);
  held.unlock();
}

} // namespace
} // namespace zesim::test
