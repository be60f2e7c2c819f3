#include "tests/simulator/newer.h"

#include <functional>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

namespace zesim::test {
namespace {

using Body = std::function<void()>;

/// `body` must outlive its runs.
ze_result_t call(ze_command_list_handle_t list, Body& body, ze_event_handle_t signal = nullptr) {
  return zeCommandListAppendHostFunction(
      list, [](void* data) { (*static_cast<Body*>(data))(); }, &body, nullptr, signal, 0, nullptr);
}

TEST(HostFunction, RunsBetweenItsNeighboursOnAnyListAndMayChangeTheSourceOfALaterCopy) {
  for (const bool inOrder : {true, false}) {
    Gpu gpu("single");
    char *staging = gpu.hostMemory(), *target = gpu.deviceMemory(0);
    ze_command_list_handle_t list = inOrder ? gpu.inOrderList() : gpu.outOfOrderList();
    Body next = [&] { ++*staging; };
    EXPECT_OK(fill(list, staging, 'a', 8));
    EXPECT_OK(call(list, next));
    EXPECT_OK(copy(list, target, staging, 8));
    EXPECT_OK(finish(list));
    EXPECT_EQ(gpu.read(target, 2), "ba");
    EXPECT_EQ(gpu.rules(), "");
  }
}

TEST(HostFunction, RunsAtEachExecutionOfARegularList) {
  Gpu gpu("single");
  int runs = 0;
  Body count = [&] { ++runs; };
  ze_command_list_handle_t list = gpu.regularList();
  ze_command_queue_handle_t queue = gpu.queue();
  EXPECT_OK(call(list, count));
  EXPECT_OK(zeCommandListClose(list));
  for (int expected = 1; expected <= 2; ++expected) {
    EXPECT_OK(execute(queue, list));
    EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(runs, expected);
  }
}

TEST(HostFunction, LetsOtherThreadsCallAndOrdersWhatTheySubmit) {
  Gpu gpu("single", {.schedule = report::Schedule::Eager});
  char* memory = gpu.deviceMemory(0);
  std::promise<void> started, release;
  Body block = [&] {
    started.set_value();
    release.get_future().wait();
  };
  ze_event_handle_t done = gpu.event();
  ze_command_list_handle_t list = gpu.inOrderList();
  ze_command_list_handle_t other = gpu.immediateList(0, {.ordinal = 1});
  EXPECT_OK(fill(list, memory, 'a', 8));
  EXPECT_OK(call(list, block, done));
  started.get_future().wait();
  EXPECT_RESULT(zeEventQueryStatus(done), NOT_READY);
  EXPECT_OK(fill(other, memory, 'b', 8));
  EXPECT_OK(finish(other));
  release.set_value();
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(HostFunction, ThatWouldWakeAThreadIsNoDeadlock) {
  Gpu gpu("single");
  std::promise<void> ran;
  Body wake = [&] { ran.set_value(); };
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(call(list, wake));
  std::jthread signaller([&] {
    ran.get_future().wait();
    EXPECT_OK(zeEventHostSignal(event));
  });
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(HostFunction, MayStartAThreadThatSignalsLater) {
  Gpu gpu("single");
  ze_event_handle_t event = gpu.event();
  std::jthread signaller;
  Body start = [&] {
    signaller = std::jthread([event] {
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
      EXPECT_OK(zeEventHostSignal(event));
    });
  };
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(call(list, start));
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(HostFunction, BehindAnotherProcesssSignalMayStillWakeAThread) {
  Gpu gpu("single");
  ze_event_handle_t shared = gpu.eventIn(gpu.eventPool(1, ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_HOST_VISIBLE), 0);
  ze_event_handle_t event = gpu.event();
  ze_event_pool_handle_t pool = nullptr;
  ze_ipc_event_pool_handle_t handle{};
  EXPECT_OK(zeEventGetEventPool(shared, &pool));
  EXPECT_OK(zeEventPoolGetIpcHandle(pool, &handle));
  const pid_t other = fork();
  if (other == 0) {
    usleep(400'000);
    _exit(zeEventHostSignal(shared) == ZE_RESULT_SUCCESS ? 0 : 1);
  }
  sem_t ran;
  sem_init(&ran, 0, 0);
  Body wake = [&] { sem_post(&ran); };
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(barrier(list, nullptr, {shared}));
  EXPECT_OK(call(list, wake));
  const std::jthread signaller([&] {
    sem_wait(&ran);
    EXPECT_OK(zeEventHostSignal(event));
  });
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_OK(finish(list));
  EXPECT_EQ(waitpid(other, nullptr, 0), other);
  EXPECT_EQ(gpu.rules(), "");
}

TEST(HostFunction, ThatCallsLevelZeroIsServedWithAWarning) {
  Gpu gpu("single");
  ze_event_handle_t event = gpu.event();
  Body signal = [&] { EXPECT_OK(zeEventHostSignal(event)); };
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(call(list, signal));
  EXPECT_OK(finish(list));
  EXPECT_OK(zeEventQueryStatus(event));
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST(HostFunction, ThatWaitsForItsOwnListIsADeadlockAndNoHang) {
  Gpu gpu("single");
  ze_command_list_handle_t list = gpu.inOrderList();
  Body wait = [&] { EXPECT_RESULT(finish(list), DEVICE_LOST); };
  EXPECT_OK(call(list, wait));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "suspicious, deadlock");
}

} // namespace
} // namespace zesim::test
