// Lists and queues on one engine share a ring, which stops at a wait.

#include "tests/simulator/gpu.h"

namespace zesim::test {
namespace {

/// Whether a list can signal an event for which a list on the first compute engine is waiting already.
bool passesEarlierWait(const std::string& machine, ze_command_queue_desc_t signaller, size_t device = 0) {
  Gpu gpu(machine);
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t waiter = gpu.inOrderList();
  EXPECT_OK(fill(waiter, gpu.hostMemory(), 1, 1, nullptr, {event}));
  EXPECT_OK(barrier(gpu.immediateList(device, signaller), event));
  return zeCommandListHostSynchronize(waiter, 0) == ZE_RESULT_SUCCESS;
}

TEST(Ring, IsSharedOnlyByTheListsOfOneEngineAndPriority) {
  const std::string twoEngines = "devices: [{name: gpu, model: arc-a770, compute_engines: 2}]";
  EXPECT_FALSE(passesEarlierWait(twoEngines, {}));
  EXPECT_FALSE(passesEarlierWait(twoEngines, {.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH}));
  EXPECT_TRUE(passesEarlierWait(twoEngines, {.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW}));
  EXPECT_TRUE(passesEarlierWait(twoEngines, {.index = 1}));
  EXPECT_TRUE(passesEarlierWait(twoEngines, {.ordinal = 1}));
  EXPECT_TRUE(passesEarlierWait("dual-dgpu", {}, 1));
}

TEST(Ring, RelaxedOrderingIsOnlyForImmediateLists) {
  EXPECT_TRUE(passesEarlierWait("max1100x4", {}));

  Gpu gpu("max1100x4");
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t waiter = gpu.regularList(), signaller = gpu.inOrderList();
  EXPECT_OK(barrier(waiter, nullptr, {event}));
  EXPECT_OK(zeCommandListClose(waiter));
  EXPECT_OK(execute(gpu.queue(), waiter));
  EXPECT_OK(barrier(signaller, event));
  EXPECT_RESULT(finish(signaller), DEVICE_LOST);
  EXPECT_EQ(gpu.rules(), "deadlock");
  EXPECT_TRUE(contains(gpu.text(), "is queued behind a wait of queue#1"));
}

TEST(Ring, MovesOnOnceTheWaitPassesAndOrdersNothing) {
  for (const auto schedule : {report::Schedule::Late, report::Schedule::Eager, report::Schedule::Random}) {
    Gpu gpu("single", {.schedule = schedule, .grace = {}});
    char* host = gpu.hostMemory();
    ze_event_handle_t gate = gpu.event();
    ze_command_list_handle_t first = gpu.inOrderList(), second = gpu.inOrderList();
    EXPECT_OK(fill(first, host, 'a', 1, nullptr, {gate}));
    EXPECT_OK(fill(second, host, 'b', 1));
    EXPECT_RESULT(zeCommandListHostSynchronize(second, 0), NOT_READY);
    EXPECT_STREQ(host, "");
    EXPECT_OK(zeEventHostSignal(gate));
    EXPECT_OK(finish(second));
    EXPECT_OK(finish(first));
    EXPECT_EQ(gpu.rules(), "race");
  }
}

TEST(Ring, AWaitBehindAGateOfTheHostsWarnsAndEnds) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_event_handle_t gate = gpu.event();
  ze_command_list_handle_t held = gpu.inOrderList(), other = gpu.inOrderList();
  for (const char letter : {'a', 'b'}) {
    EXPECT_OK(fill(held, host + 1, letter, 1, nullptr, {gate}));
    EXPECT_OK(fill(other, host, letter, 1));
    EXPECT_OK(finish(other));
    EXPECT_EQ(std::string(host), std::string(1, letter));
  }
  EXPECT_TRUE(contains(gpu.text(), "warning[suspicious]: the host waits for work on list#2 that is queued behind"));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(finish(held));
  EXPECT_STREQ(host, "bb");
}

TEST(Ring, StopsAtAnEventThatAPendingCommandResets) {
  Gpu gpu("single");
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t first = gpu.inOrderList(), second = gpu.inOrderList();
  EXPECT_OK(zeEventHostSignal(event));
  EXPECT_OK(zeCommandListAppendEventReset(first, event));
  EXPECT_OK(barrier(first, nullptr, {event}));
  EXPECT_OK(barrier(second));
  EXPECT_RESULT(zeCommandListHostSynchronize(second, 0), NOT_READY);
}

TEST(Ring, LeavesWorkPendingBehindAWaitThatIsSureToPass) {
  Gpu gpu("single");
  char* host = gpu.hostMemory();
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t last = gpu.inOrderList();
  EXPECT_OK(fill(gpu.inOrderList(), host, 'a', 1, event));
  EXPECT_OK(barrier(gpu.inOrderList(), nullptr, {event}));
  EXPECT_OK(barrier(last));
  EXPECT_OK(finish(last));
  EXPECT_STREQ(host, "");
}

TEST(Ring, DoesNotHoldBackACopyOnTheCpu) {
  Gpu gpu("single");
  EXPECT_OK(barrier(gpu.inOrderList(), nullptr, {gpu.event()}));
  EXPECT_EQ(gpu.read(gpu.deviceMemory(0), 1).size(), 1U);
  EXPECT_EQ(gpu.rules(), "");
}

} // namespace
} // namespace zesim::test
