// The `race` rule. Happens-before does not depend on the order of running, so each case runs under every schedule.

#include "tests/simulator/gpu.h"

#include <array>
#include <bitset>
#include <random>

namespace zesim::test {
namespace {

using report::Schedule;

class Race : public testing::TestWithParam<Schedule> {
protected:
  Gpu gpu{"dual-dgpu", {.schedule = GetParam(), .seed = 3, .grace = {}}};
  char* memory = gpu.deviceMemory(0);
  char* host = gpu.hostMemory();
  ze_command_list_handle_t first = gpu.outOfOrderList(0), second = gpu.outOfOrderList(1);

  std::string findings() {
    EXPECT_OK(finish(second));
    EXPECT_OK(finish(first));
    return gpu.rules();
  }
};

std::string nameOf(const testing::TestParamInfo<Schedule>& info) {
  return std::array{"late", "eager", "random"}[info.index];
}

INSTANTIATE_TEST_SUITE_P(Schedules, Race, testing::Values(Schedule::Late, Schedule::Eager, Schedule::Random), nameOf);

TEST_P(Race, BarrierCoversOnlyItsOwnList) {
  EXPECT_OK(fill(first, memory, 1, 64));
  EXPECT_OK(barrier(first));
  EXPECT_OK(copy(second, host, memory + 63, 8));
  EXPECT_EQ(findings(), "race");
  EXPECT_TRUE(contains(gpu.text(), "gpu1 reads bytes of memory#1 that another command on gpu0 writes"));
  EXPECT_TRUE(contains(gpu.text(), "from offset 63"));
  EXPECT_TRUE(contains(gpu.text(), "zeCommandListAppendMemoryCopy at "));
  EXPECT_TRUE(contains(gpu.text(), "zeCommandListAppendMemoryFill at "));
}

TEST_P(Race, OneOutOfOrderListOrdersNothing) {
  EXPECT_OK(fill(first, memory, 1, 64));
  EXPECT_OK(fill(first, memory, 2, 64));
  EXPECT_EQ(findings(), "race");
}

TEST_P(Race, BarriersEventsAndHostWaitsOrder) {
  ze_event_handle_t event = gpu.event();
  EXPECT_OK(fill(first, memory, 1, 64));
  EXPECT_OK(barrier(first));
  EXPECT_OK(fill(first, memory, 2, 64, event));
  EXPECT_OK(fill(second, memory, 3, 64, nullptr, {event}));
  EXPECT_OK(finish(second));
  EXPECT_OK(copy(first, host, memory, 64));
  EXPECT_EQ(findings(), "");
  EXPECT_EQ(*host, 3);
}

TEST_P(Race, AHostWaitAfterBothSubmissionsOrdersNothing) {
  EXPECT_OK(fill(first, memory, 1, 64));
  EXPECT_OK(copy(second, host, memory, 64));
  EXPECT_OK(finish(first));
  EXPECT_EQ(findings(), "race");
}

TEST_P(Race, AHostSignalPassesOnWhatTheHostHasSeen) {
  ze_event_handle_t gate = gpu.event();
  EXPECT_OK(copy(second, host, memory, 64, nullptr, {gate}));
  EXPECT_OK(fill(first, memory, 1, 64));
  EXPECT_OK(finish(first));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_EQ(findings(), "");
}

TEST_P(Race, NeighboursReadersAndInterleavedRowsAreInnocent) {
  const ze_copy_region_t left{0, 0, 0, 8, 16, 0}, right{8, 0, 0, 8, 16, 0};
  EXPECT_OK(zeCommandListAppendMemoryCopyRegion(first, memory, &left, 16, 0, host, &left, 16, 0, nullptr, 0, nullptr));
  EXPECT_OK(
      zeCommandListAppendMemoryCopyRegion(second, memory, &right, 16, 0, host, &left, 16, 0, nullptr, 0, nullptr));
  EXPECT_OK(fill(first, memory + 256, 1, 64));
  EXPECT_OK(fill(second, memory + 320, 1, 64));
  EXPECT_OK(fill(gpu.inOrderList(), memory + 1000, 1, 1));
  EXPECT_EQ(findings(), "");
}

TEST_P(Race, AStaleSignalOrdersNothing) {
  ze_event_handle_t event = gpu.event(), gate = gpu.event();
  EXPECT_OK(zeEventHostSignal(event)); // and never reset
  EXPECT_OK(fill(first, memory, 1, 64, event, {gate}));
  EXPECT_OK(copy(second, host, memory, 64, nullptr, {event}));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_EQ(findings(), "race");
}

/// Random programs over three out-of-order lists, judged by a transitive closure that knows nothing of the simulator.
class RandomProgram {
public:
  RandomProgram(Schedule schedule, uint64_t seed)
      : gpu_("single", {.schedule = schedule, .seed = seed, .grace = {}}), random_(seed) {
    for (List& list : lists_)
      list.handle = gpu_.outOfOrderList();
  }

  /// Returns whether it had a race.
  bool runAndCompare() {
    for (size_t step = 0; step < steps; ++step)
      append(step, lists_[random_() % std::size(lists_)]);
    for (const List& list : lists_)
      EXPECT_OK(finish(list.handle));
    EXPECT_EQ(!gpu_.findings().empty(), racy_) << gpu_.text();
    return racy_;
  }

private:
  static constexpr size_t steps = 14;
  using Steps = std::bitset<steps>;
  struct List {
    ze_command_list_handle_t handle = nullptr;
    Steps gate, all;
  };

  void append(size_t step, List& list) {
    Waits waits;
    for (size_t count = step == 0 ? 0 : random_() % 3; count > 0; --count) {
      const size_t other = random_() % step;
      waits.push_back(events_[other]);
      list.gate |= upTo_[other];
    }
    Steps before = list.gate | seenByHost_;
    events_[step] = gpu_.event();
    if (random_() % 4 == 0) {
      EXPECT_OK(barrier(list.handle, events_[step], waits));
      list.gate = before |= list.all;
    } else {
      const size_t cell = random_() % std::size(writers_);
      EXPECT_OK(fill(list.handle, memory_ + cell, 0, 1, events_[step], waits));
      racy_ |= (writers_[cell] & ~before).any();
      writers_[cell].set(step);
    }
    list.all |= upTo_[step] = before.set(step);
    if (random_() % 5 == 0) {
      const size_t other = random_() % (step + 1);
      EXPECT_OK(zeEventHostSynchronize(events_[other], forever));
      seenByHost_ |= upTo_[other];
    }
  }

  Gpu gpu_;
  std::mt19937_64 random_;
  char* memory_ = gpu_.deviceMemory(0);
  List lists_[3];
  ze_event_handle_t events_[steps] = {};
  Steps upTo_[steps], writers_[12], seenByHost_;
  bool racy_ = false;
};

TEST_P(Race, AgreesWithAReferenceOnRandomPrograms) {
  constexpr int programs = 300;
  int racy = 0;
  for (uint64_t seed = 0; seed < programs; ++seed) {
    SCOPED_TRACE(seed);
    racy += RandomProgram(GetParam(), seed).runAndCompare();
  }
  EXPECT_GT(racy, programs / 10);
  EXPECT_LT(racy, programs * 9 / 10);
}

TEST(LateRace, RunsInOrderOfSubmissionSoThatDataIsAsMeant) {
  Gpu gpu("single");
  char *memory = gpu.deviceMemory(0), *host = gpu.hostMemory();
  ze_command_list_handle_t reader = gpu.inOrderList();
  EXPECT_OK(fill(gpu.inOrderList(), memory, 'w', 1));
  EXPECT_OK(copy(reader, host, memory, 1));
  EXPECT_OK(finish(reader));
  EXPECT_STREQ(host, "w");
  EXPECT_EQ(gpu.rules(), "race");
}

TEST(HostSource, ChangedUnderAQueuedCopy) {
  for (const size_t size : {size_t{16}, size_t{3} << 20}) {
    Gpu gpu("single");
    std::vector<char> source(size);
    ze_command_list_handle_t list = gpu.inOrderList();
    EXPECT_OK(copy(list, gpu.sharedMemory(0, size), source.data(), size));
    source.back() = 1;
    EXPECT_OK(finish(list));
    EXPECT_EQ(gpu.rules(), "race");
  }
}

TEST(HostSource, MayBeWrittenByACommandOrBeforeAHostSignal) {
  Gpu gpu("single");
  char *source = gpu.hostMemory(), *device = gpu.deviceMemory(0);
  ze_event_handle_t gate = gpu.event();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, source, 'c', 1));
  EXPECT_OK(copy(list, device, source, 1));
  EXPECT_OK(barrier(list, nullptr, {gate}));
  EXPECT_OK(copy(list, device + 1, source + 1, 1));
  source[1] = 'h';
  source[2] = 'x';
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.read(device, 2), "ch");
  EXPECT_EQ(gpu.rules(), "");
}

} // namespace
} // namespace zesim::test
