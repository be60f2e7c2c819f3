// A wait and a queued reset of one event.

#include "tests/simulator/gpu.h"

namespace zesim::test {
namespace {

class WaitAndReset : public testing::TestWithParam<report::Schedule> {
protected:
  static report::Options options() {
    report::Options result;
    result.grace = {};
    result.schedule = GetParam();
    return result;
  }
  /// Clears the event, and sets it again after some work.
  void replay() {
    EXPECT_OK(zeCommandListAppendEventReset(worker, event));
    EXPECT_OK(fill(worker, gpu.hostMemory(), 1, 1, event));
  }
  std::string findings() {
    EXPECT_OK(finish(watcher));
    EXPECT_OK(finish(worker));
    return gpu.rules();
  }

  Gpu gpu{"devices: [{name: gpu, model: arc-a770, compute_engines: 2}]", options()};
  ze_command_list_handle_t worker = gpu.inOrderList();
  ze_command_list_handle_t watcher = gpu.immediateList(0, {.index = 1, .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER});
  ze_event_handle_t event = gpu.event();
};

TEST_P(WaitAndReset, RaceIfTheWaitMaySeeTheOldSignal) {
  EXPECT_OK(zeEventHostSignal(event));
  replay();
  EXPECT_OK(barrier(watcher, nullptr, {event}));
  EXPECT_EQ(findings(), "race");
}

TEST_P(WaitAndReset, RaceIfTheWaitMayMissItsSignal) {
  EXPECT_OK(zeEventHostSignal(event));
  EXPECT_OK(barrier(watcher, nullptr, {event}));
  replay();
  EXPECT_EQ(findings(), "race");
}

TEST_P(WaitAndReset, RaceIfTheHostWaits) {
  EXPECT_OK(zeEventHostSignal(event));
  EXPECT_OK(zeCommandListAppendEventReset(worker, event));
  EXPECT_OK(barrier(worker, event));
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_EQ(findings(), "race");
}

TEST_P(WaitAndReset, AreInnocentWithoutAnOldSignal) {
  replay();
  EXPECT_OK(barrier(watcher, nullptr, {event}));
  EXPECT_EQ(findings(), "");
}

TEST_P(WaitAndReset, AreInnocentIfEventsOrderThem) {
  ze_event_handle_t seen = gpu.event(), cleared = gpu.event(), gate = gpu.event();
  EXPECT_OK(zeEventHostSignal(event));
  EXPECT_OK(barrier(watcher, seen, {event}));
  EXPECT_OK(barrier(worker, nullptr, {seen, gate}));
  EXPECT_OK(zeCommandListAppendEventReset(worker, event));
  EXPECT_OK(barrier(worker, cleared));
  EXPECT_OK(barrier(worker, event));
  EXPECT_OK(barrier(watcher, nullptr, {cleared, event}));
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_EQ(findings(), "");
}

TEST_P(WaitAndReset, OnlyWarnIfOneEngineHasTakenThemInOrder) {
  watcher = gpu.inOrderList();
  EXPECT_OK(zeEventHostSignal(event));
  replay();
  EXPECT_OK(barrier(watcher, nullptr, {event}));
  EXPECT_OK(finish(worker));
  EXPECT_EQ(findings(), "suspicious");
}

INSTANTIATE_TEST_SUITE_P(Schedules, WaitAndReset, testing::Values(report::Schedule::Late, report::Schedule::Eager));

} // namespace
} // namespace zesim::test
