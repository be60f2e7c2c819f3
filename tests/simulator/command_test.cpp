// Lists, queues, events and fences: what runs when, and the rules about their states.

#include "support/text.h"
#include "tests/simulator/gpu.h"

#include <numeric>

namespace zesim::test {
namespace {

using report::Schedule;

TEST(Schedule, LateRunsOnlyWhatAWaitNeeds) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.outOfOrderList(), other = gpu.inOrderList();
  ze_event_handle_t second = gpu.event();
  EXPECT_OK(fill(other, host + 2, 'c', 1));
  EXPECT_OK(fill(list, host, 'a', 1));
  EXPECT_OK(fill(list, host + 1, 'b', 1, second));
  EXPECT_EQ(std::string(host, 3), std::string(3, '\0'));
  EXPECT_OK(zeEventQueryStatus(second));
  EXPECT_EQ(std::string(host, 3), std::string("\0b\0", 3));
  EXPECT_OK(finish(list));
  EXPECT_STREQ(host, "ab");
}

TEST(Schedule, EagerAndSynchronousRunAtAppend) {
  Gpu eager("single", {.schedule = Schedule::Eager, .grace = {}});
  char* host = eager.hostMemory();
  EXPECT_OK(fill(eager.inOrderList(), host, 'e', 1));
  EXPECT_STREQ(host, "e");

  Gpu late("single");
  host = late.hostMemory();
  EXPECT_OK(fill(late.immediateList(0, {.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS}), host, 's', 1));
  EXPECT_STREQ(host, "s");
}

/// Which of eight unordered fills of one byte came last.
char lastWriter(uint64_t seed) {
  Gpu gpu("single", {.schedule = Schedule::Random, .seed = seed, .grace = {}});
  char* host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.outOfOrderList();
  for (char value = 'a'; value < 'i'; ++value)
    EXPECT_OK(fill(list, host, value, 1));
  EXPECT_OK(finish(list));
  return *host;
}

TEST(Schedule, RandomIsFixedByItsSeed) {
  std::string winners;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    winners += lastWriter(seed);
    EXPECT_EQ(lastWriter(seed), winners.back());
  }
  EXPECT_NE(winners, std::string(12, winners[0]));
}

TEST(Schedule, PendingWorkIsBounded) {
  Gpu gpu("single");
  char *host = gpu.hostMemory(), *device = gpu.deviceMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, host, 'x', 1));
  for (int i = 0; i < 5000; ++i)
    ASSERT_EQ(fill(list, device, 0, 1), ZE_RESULT_SUCCESS);
  EXPECT_STREQ(host, "x");
}

TEST(Ordering, AWaitHoldsLaterCommandsAndASignalFollowsEarlierOnes) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.outOfOrderList();
  ze_event_handle_t gate = gpu.event(), done = gpu.event(ZE_EVENT_SCOPE_FLAG_HOST);
  EXPECT_OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
  EXPECT_OK(fill(list, host, 'a', 1));
  EXPECT_OK(zeCommandListAppendSignalEvent(list, done));
  EXPECT_RESULT(zeEventHostSynchronize(done, 1000), NOT_READY);
  EXPECT_STREQ(host, "");
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(zeEventHostSynchronize(done, forever));
  EXPECT_STREQ(host, "a");
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Ordering, TwoQueuesPlayPingPongWithResets) {
  Gpu gpu("dual-dgpu");
  char* host = gpu.hostMemory();
  ze_event_handle_t ping = gpu.event(), pong = gpu.event();
  *host = 'x';
  ze_command_queue_handle_t first = gpu.queue(0), second = gpu.queue(1);
  for (int round = 0; round < 3; ++round) {
    ze_command_list_handle_t left = gpu.regularList(0), right = gpu.regularList(1);
    EXPECT_OK(copy(left, host + 9, host, 8, ping));
    EXPECT_OK(zeCommandListAppendWaitOnEvents(left, 1, &pong));
    EXPECT_OK(zeCommandListAppendEventReset(left, pong));
    EXPECT_OK(zeCommandListAppendWaitOnEvents(right, 1, &ping));
    EXPECT_OK(zeCommandListAppendEventReset(right, ping));
    EXPECT_OK(copy(right, host + 1, host + 9, 7, pong));
    EXPECT_OK(zeCommandListClose(left));
    EXPECT_OK(zeCommandListClose(right));
    EXPECT_OK(execute(first, left));
    EXPECT_OK(execute(second, right));
  }
  EXPECT_OK(zeCommandQueueSynchronize(first, forever));
  EXPECT_STREQ(host, "xxxx");
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Transfers, PatternIsCopiedAtAppendAndRepeats) {
  Gpu gpu("single");
  constexpr size_t size = 5 * MiB + 2;
  char* memory = gpu.deviceMemory(0, size + 1);
  std::string pattern = "abcd";
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeCommandListAppendMemoryFill(list, memory, pattern.data(), 4, size, nullptr, 0, nullptr));
  pattern = "zzzz";
  EXPECT_OK(finish(list));
  std::string expected;
  while (expected.size() < size - 2)
    expected += "abcd";
  EXPECT_TRUE(gpu.read(memory, size + 1) == expected + std::string("ab\0", 3));
}

TEST(Transfers, RegionsInTwoAndThreeDimensions) {
  Gpu gpu("single");
  char *source = gpu.hostMemory(), *target = gpu.hostMemory();
  std::iota(source, source + 24, 'a'); // 4 wide, 3 high, 2 deep
  ze_command_list_handle_t list = gpu.inOrderList();
  const ze_copy_region_t box{1, 1, 0, 2, 2, 2}, packedBox{0, 0, 0, 2, 2, 2}, column{3, 0, 0, 1, 3, 0},
      row{8, 0, 0, 1, 3, 0};
  EXPECT_OK(
      zeCommandListAppendMemoryCopyRegion(list, target, &packedBox, 2, 4, source, &box, 4, 12, nullptr, 0, nullptr));
  EXPECT_OK(zeCommandListAppendMemoryCopyRegion(list, target, &row, 1, 0, source, &column, 4, 0, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_STREQ(target, "fgjkrsvwdhl");
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Transfers, CopyEnginesLimitThePattern) {
  Gpu gpu("aurora");
  const uint32_t pattern = 0;
  char* memory = gpu.deviceMemory(0);
  EXPECT_OK(zeCommandListAppendMemoryFill(gpu.regularList(0, 0), memory, &pattern, 4, 64, nullptr, 0, nullptr));
  EXPECT_RESULT(zeCommandListAppendMemoryFill(gpu.regularList(0, 1), memory, &pattern, 4, 64, nullptr, 0, nullptr),
                INVALID_SIZE);
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

TEST(Fences, FollowTheirSubmission) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.regularList();
  ze_command_queue_handle_t queue = gpu.queue();
  ze_fence_handle_t fence = gpu.fence(queue);
  EXPECT_OK(fill(list, host, 'f', 1));
  EXPECT_OK(zeCommandListClose(list));
  for (int round = 0; round < 2; ++round) {
    *host = 0;
    EXPECT_RESULT(zeFenceQueryStatus(fence), NOT_READY);
    EXPECT_OK(execute(queue, list, fence));
    EXPECT_OK(zeFenceHostSynchronize(fence, forever));
    EXPECT_STREQ(host, "f");
    EXPECT_OK(zeFenceReset(fence));
  }
  EXPECT_EQ(gpu.rules(), "");
}

TEST(CounterEvents, StartCompleteAndBindWaitsAtAppend) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_event_handle_t counter = gpu.counterEvent(), gate = gpu.event();
  EXPECT_OK(zeEventQueryStatus(counter));
  ze_command_list_handle_t producer = gpu.inOrderList(), consumer = gpu.inOrderList();
  EXPECT_OK(fill(producer, host, 'a', 1, counter));
  EXPECT_OK(copy(consumer, host + 1, host, 1, nullptr, {counter}));
  EXPECT_OK(barrier(producer, counter, {gate}));
  EXPECT_RESULT(zeEventQueryStatus(counter), NOT_READY);
  EXPECT_OK(zeEventDestroy(counter));
  EXPECT_OK(finish(consumer));
  EXPECT_STREQ(host, "aa");
  EXPECT_EQ(gpu.rules(), "");
}

TEST(CounterEvents, FollowEachExecutionOfARegularList) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_event_handle_t counter = gpu.counterEvent(ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_NON_IMMEDIATE);
  ze_command_list_handle_t list = gpu.regularList(0, 0, ZE_COMMAND_LIST_FLAG_IN_ORDER), runner = gpu.inOrderList();
  EXPECT_OK(fill(list, host, 'r', 1, counter));
  EXPECT_OK(zeCommandListClose(list));
  for (int round = 0; round < 2; ++round) {
    *host = 0;
    EXPECT_OK(zeCommandListImmediateAppendCommandListsExp(runner, 1, &list, nullptr, 0, nullptr));
    EXPECT_OK(zeEventHostSynchronize(counter, forever));
    EXPECT_STREQ(host, "r");
  }
  EXPECT_EQ(gpu.rules(), "");
}

TEST(CounterEvents, RefuseHostSignalsResetsAndOutOfOrderLists) {
  Gpu gpu("single");
  ze_event_handle_t counter = gpu.counterEvent();
  EXPECT_RESULT(zeEventHostSignal(counter), UNSUPPORTED_FEATURE);
  EXPECT_RESULT(zeEventHostReset(counter), UNSUPPORTED_FEATURE);
  EXPECT_RESULT(zeCommandListAppendEventReset(gpu.inOrderList(), counter), INVALID_ARGUMENT);
  EXPECT_RESULT(barrier(gpu.outOfOrderList(), counter), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-state, invalid-state, invalid-state, invalid-state");
}

TEST(TimedWait, DoesNotExpireOnLongWorkThatItDoesNotNeed) {
  Gpu gpu("devices: [{name: gpu, model: arc-a770, host_bandwidth: 1 MB/s}]");
  ze_command_list_handle_t one = gpu.inOrderList();
  ze_command_list_handle_t two = gpu.inOrderList(0, 1);
  ze_event_handle_t filled = gpu.event();
  char* memory = gpu.deviceMemory(0);
  EXPECT_OK(copy(one, gpu.deviceMemory(0, MiB), gpu.hostMemory(MiB), MiB));
  EXPECT_OK(copy(one, gpu.hostMemory(), memory, 1, nullptr, {filled}));
  EXPECT_OK(fill(two, memory, 7, 1, filled));
  EXPECT_OK(zeEventHostSynchronize(filled, 1'000'000));
  EXPECT_OK(finish(one));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Timestamps, FollowTheLinksBandwidthAndLatency) {
  Gpu gpu("devices: [{name: a, model: max-1100}, {name: b, model: max-1100}]\n"
          "links: [{between: [a, b], bandwidth: 1 GB/s, latency: 80 us}]");
  ze_event_handle_t event = gpu.eventIn(gpu.eventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), 0);
  auto* queried = reinterpret_cast<ze_kernel_timestamp_result_t*>(gpu.hostMemory());
  ze_command_list_handle_t list = gpu.inOrderList();
  uint64_t host = 0, before = 0, after = 0;
  EXPECT_OK(zeDeviceGetGlobalTimestamps(gpu.devices[0], &host, &before));
  EXPECT_OK(copy(list, gpu.deviceMemory(0, MiB), gpu.deviceMemory(1, MiB), 800'000, event));
  EXPECT_OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &event, queried, nullptr, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_OK(zeDeviceGetGlobalTimestamps(gpu.devices[0], &host, &after));

  ze_kernel_timestamp_result_t times{};
  EXPECT_OK(zeEventQueryKernelTimestamp(event, &times));
  EXPECT_EQ(times.global.kernelEnd - times.global.kernelStart, 880'000 / 80); // ticks of 80 ns
  EXPECT_LT(before, times.global.kernelStart);
  EXPECT_GT(after, times.global.kernelEnd);
  EXPECT_EQ(queried->context.kernelEnd, times.context.kernelEnd);
}

TEST(Timestamps, AreInTheTicksOfTheDeviceThatSignalled) {
  Gpu gpu("devices: [{name: a, model: max-1100}, {name: b, model: arc-a770}]");
  ze_event_handle_t event = gpu.eventIn(gpu.eventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), 0);
  auto* queried = reinterpret_cast<ze_kernel_timestamp_result_t*>(gpu.hostMemory());
  EXPECT_OK(fill(gpu.outOfOrderList(0), gpu.deviceMemory(0), 1, 4096, event));
  ze_command_list_handle_t list = gpu.inOrderList(1);
  EXPECT_OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &event, queried, nullptr, nullptr, 1, &event));
  EXPECT_OK(finish(list));
  ze_kernel_timestamp_result_t times{};
  EXPECT_OK(zeEventQueryKernelTimestamp(event, &times));
  EXPECT_EQ(queried->global.kernelEnd, times.global.kernelEnd);
}

TEST(InvalidState, AppendingWhenClosedOrExecutingWhenOpen) {
  Gpu gpu("single");
  ze_command_list_handle_t list = gpu.regularList();
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(zeCommandListReset(list));
  EXPECT_OK(barrier(list));
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(barrier(list));
  EXPECT_RESULT(execute(gpu.queue(), gpu.regularList()), INVALID_ARGUMENT);
  EXPECT_RESULT(finish(list), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-state, invalid-state, invalid-state");
}

TEST(InvalidArgument, OrdinalsIndicesAndNullPointers) {
  Gpu gpu("single");
  ze_command_list_handle_t list = gpu.regularList(0, 1);
  EXPECT_OK(zeCommandListClose(list));
  ze_event_pool_handle_t pool = gpu.eventPool(2);
  EXPECT_OK(zeEventDestroy(gpu.eventIn(pool, 1)));
  gpu.eventIn(pool, 1);
  EXPECT_OK(execute(gpu.queue(0, 1), list));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(execute(gpu.queue(0, 0), list), INVALID_COMMAND_LIST_TYPE);
  gpu.eventIn(pool, 1);
  EXPECT_RESULT(zeDeviceGetProperties(gpu.devices[0], nullptr), INVALID_NULL_POINTER);
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-argument, invalid-argument");
}

TEST(InvalidHandle, NullStaleMistypedOrMadeUp) {
  Gpu gpu("single");
  ze_event_handle_t stale = gpu.event();
  EXPECT_OK(zeEventDestroy(stale));
  EXPECT_OK(zeEventHostSignal(gpu.event()));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(zeEventHostSignal(nullptr), INVALID_NULL_HANDLE);
  EXPECT_RESULT(zeEventHostSignal(stale), INVALID_ARGUMENT);
  EXPECT_RESULT(zeEventHostSignal(reinterpret_cast<ze_event_handle_t>(gpu.context)), INVALID_ARGUMENT);
  EXPECT_RESULT(zeEventHostSignal(reinterpret_cast<ze_event_handle_t>(&gpu)), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-handle, invalid-handle, invalid-handle, invalid-handle");
  EXPECT_TRUE(contains(gpu.text(), "event#1 is used after it was destroyed"));
  EXPECT_TRUE(contains(gpu.text(), "context#1 is passed as the event handle"));
}

/// Releases everything that one submission uses, with or without waiting for it.
std::string releaseAll(bool waitFirst) {
  Gpu gpu("single");
  ze_event_pool_handle_t pool = gpu.eventPool(1);
  ze_event_handle_t event = gpu.eventIn(pool, 0);
  ze_command_list_handle_t list = gpu.regularList();
  ze_command_queue_handle_t queue = gpu.queue();
  ze_fence_handle_t fence = gpu.fence(queue);
  EXPECT_OK(fill(list, gpu.deviceMemory(0), 0, 8, event));
  EXPECT_OK(barrier(list));
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(execute(queue, list, fence));
  if (waitFirst) {
    EXPECT_OK(zeEventHostSynchronize(event, forever));
  }
  EXPECT_OK(zeFenceDestroy(fence));
  EXPECT_OK(zeCommandListReset(list));
  EXPECT_OK(zeCommandQueueDestroy(queue));
  EXPECT_OK(zeEventDestroy(event));
  return gpu.rules();
}

TEST(InUse, ObjectsOfUnfinishedWork) {
  EXPECT_EQ(releaseAll(true), "");
  EXPECT_EQ(releaseAll(false), "in-use, in-use, in-use, in-use");
}

TEST(InUse, PoolOrContextWithWorkIsAnErrorAndWithIdleChildrenAWarning) {
  for (const bool waitFirst : {true, false}) {
    Gpu gpu("single");
    ze_event_pool_handle_t pool = gpu.eventPool(1);
    ze_event_handle_t event = gpu.eventIn(pool, 0);
    ze_command_list_handle_t list = gpu.inOrderList();
    EXPECT_OK(fill(list, gpu.hostMemory(), 0, 8, event));
    if (waitFirst) {
      EXPECT_OK(finish(list));
    }
    EXPECT_OK(zeEventPoolDestroy(pool));
    EXPECT_OK(zeContextDestroy(gpu.context));
    EXPECT_OK(finish(list));
    EXPECT_OK(zeEventDestroy(event));
    EXPECT_OK(zeCommandListDestroy(list));
    EXPECT_EQ(gpu.rules(), waitFirst ? "suspicious, suspicious" : "in-use, in-use");
  }
}

TEST(InUse, ResetIsInnocentOnlyWhileTheHostHoldsTheWorkBack) {
  Gpu gpu("single");
  ze_event_handle_t gate = gpu.event(), event = gpu.event();
  EXPECT_OK(fill(gpu.inOrderList(), gpu.hostMemory(), 0, 8, event, {gate}));
  EXPECT_OK(zeEventHostReset(event));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeEventHostReset(event));
  EXPECT_EQ(gpu.rules(), "in-use");
}

TEST(DeviceFaults, ALostDeviceStaysLostAndCanBeCleanedUp) {
  Gpu gpu("devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}]\n"
          "faults: {devices: [{device: a, effect: lost, after: 1}]}");
  char* host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.inOrderList(0), healthy = gpu.inOrderList(1);
  ze_event_handle_t event = gpu.event();
  EXPECT_OK(fill(list, host, 'a', 1));
  EXPECT_OK(fill(list, host + 1, 'b', 1, event));
  EXPECT_OK(fill(list, host + 2, 'c', 1));
  EXPECT_RESULT(zeEventHostSynchronize(event, forever), DEVICE_LOST);
  EXPECT_RESULT(zeEventQueryStatus(event), NOT_READY);
  EXPECT_RESULT(zeDeviceGetStatus(gpu.devices[0]), DEVICE_LOST);
  EXPECT_RESULT(fill(list, host, 'd', 1), DEVICE_LOST);
  EXPECT_STREQ(host, "a");
  EXPECT_OK(fill(healthy, host + 8, 'e', 1));
  EXPECT_OK(finish(healthy));
  EXPECT_OK(zeMemFree(gpu.context, host));
  EXPECT_OK(zeCommandListDestroy(list));
  EXPECT_EQ(gpu.rules(), "");
}

} // namespace
} // namespace zesim::test
