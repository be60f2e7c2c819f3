// Races and deadlocks between processes. Machines that share a ledger stand for the processes of one run.

#include "tests/scratch_folder.h"
#include "tests/simulator/views.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace zesim::test {
namespace {

using report::Schedule;

constexpr uint32_t eventCount = 4;

/// The first rank makes memory and events, and the others open them.
struct Rank : Gpu {
  Rank(const ScratchFolder& folder, size_t device, Schedule schedule, const Rank* maker = nullptr)
      : Gpu("max1100x4", {.schedule = schedule, .seed = device, .grace = {}, .ledgerFile = folder.path() + "/ledger"}),
        list(inOrderList(device)) {
    ze_event_pool_handle_t pool = nullptr;
    if (maker) {
      EXPECT_OK(
          zeMemOpenIpcHandle(context, devices[device], maker->memoryHandle, 0, reinterpret_cast<void**>(&memory)));
      EXPECT_OK(zeEventPoolOpenIpcHandle(context, maker->poolHandle, &pool));
    } else {
      memoryHandle = exported(*this, memory = deviceMemory(device));
      pool = eventPool(eventCount, ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
      EXPECT_OK(zeEventPoolGetIpcHandle(pool, &poolHandle));
    }
    for (uint32_t index = 0; index < eventCount; ++index)
      events[index] = eventIn(pool, index);
  }

  void write(size_t offset = 0, ze_event_handle_t signal = nullptr, Waits waits = {}) const {
    EXPECT_OK(fill(list, memory + offset, 1, 64, signal, std::move(waits)));
  }
  void fetch(Waits waits = {}) { EXPECT_OK(copy(list, hostMemory(), memory, 64, nullptr, std::move(waits))); }
  void wait() const { EXPECT_OK(finish(list)); }

  ze_command_list_handle_t list;
  char* memory = nullptr;
  std::array<ze_event_handle_t, eventCount> events{};
  ze_ipc_mem_handle_t memoryHandle{};
  ze_ipc_event_pool_handle_t poolHandle{};
};

class RankRace : public testing::TestWithParam<Schedule> {
protected:
  std::string findings() const {
    receiver.wait();
    third.wait();
    sender.wait();
    return sender.rules() + receiver.rules() + third.rules();
  }

  void overwriteOnAnotherList(Waits waits = {}) {
    ze_command_list_handle_t second = sender.inOrderList(0);
    EXPECT_OK(fill(second, sender.memory, 2, 64, nullptr, std::move(waits)));
    EXPECT_OK(finish(second));
  }

  ScratchFolder folder;
  Rank sender{folder, 0, GetParam()}, receiver{folder, 1, GetParam(), &sender}, third{folder, 2, GetParam(), &sender};
};
constexpr std::array scheduleNames{"late", "eager", "random"};
INSTANTIATE_TEST_SUITE_P(Schedules, RankRace, testing::Values(Schedule::Late, Schedule::Eager, Schedule::Random),
                         [](const auto& parameter) { return scheduleNames[parameter.index]; });

TEST_P(RankRace, AMessageBeforeTheWaitOrdersNothing) {
  sender.write();
  receiver.fetch();
  EXPECT_EQ(findings(), "race");
  EXPECT_TRUE(contains(sender.text() + receiver.text(), "that a command of another process"));
  EXPECT_TRUE(contains(sender.text() + receiver.text(), "zeCommandListAppendMemoryCopy at zesim::test::"));
  EXPECT_TRUE(contains(sender.text() + receiver.text(), "zeCommandListAppendMemoryFill at zesim::test::"));
}

TEST_P(RankRace, AWaitAfterBothSubmissionsOrdersNothing) {
  sender.write();
  receiver.fetch();
  sender.wait();
  EXPECT_EQ(findings(), "race");
}

TEST_P(RankRace, AWaitThatAMessageMayHaveFollowedOrders) {
  for (int round = 0; round < 300; ++round) {
    sender.write();
    sender.wait();
    receiver.fetch();
    receiver.wait();
  }
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, ReadersAndNeighboursAreInnocent) {
  sender.write(64);
  receiver.fetch();
  third.fetch();
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, EventsOrderAlsoThroughAThirdRank) {
  receiver.fetch({receiver.events[1]});
  EXPECT_OK(barrier(third.list, third.events[1], {third.events[0]}));
  sender.write();
  EXPECT_OK(barrier(sender.list, sender.events[0]));
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, AnEventOrdersWorkThatItsHostHasSeenAlready) {
  receiver.write(0, nullptr, {receiver.events[0]});
  sender.fetch();
  sender.wait();
  EXPECT_OK(barrier(sender.list, sender.events[0]));
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, AHostThatSawTheEventMayTellAnother) {
  sender.write(0, sender.events[0]);
  EXPECT_OK(zeEventHostSynchronize(third.events[0], 60'000'000'000));
  receiver.fetch();
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, AHostSignalPassesOnWhatAnyHostKnew) {
  receiver.fetch({receiver.events[0]});
  sender.write();
  sender.wait();
  EXPECT_OK(zeEventHostSignal(third.events[0]));
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, OrderComesBackFromAnotherRankToAnotherList) {
  sender.write(0, sender.events[0]);
  EXPECT_OK(copy(receiver.list, receiver.hostMemory(), receiver.memory, 64, receiver.events[1], {receiver.events[0]}));
  overwriteOnAnotherList({sender.events[1]});
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, OrderComesBackInAMessage) {
  sender.write(0, sender.events[0]);
  EXPECT_OK(zeEventHostSynchronize(receiver.events[0], 60'000'000'000));
  overwriteOnAnotherList();
  EXPECT_EQ(findings(), "");
}

TEST_P(RankRace, ASignalThatNoRankHasSeenOrdersNoOtherList) {
  sender.write(0, sender.events[0]);
  overwriteOnAnotherList();
  EXPECT_EQ(findings(), "race");
}

TEST_P(RankRace, AnEventThatNobodyWaitsForOrdersNothing) {
  sender.write(0, sender.events[0]);
  receiver.fetch();
  EXPECT_EQ(findings().substr(0, 4), "race");
}

TEST_P(RankRace, WorkFromBeforeTheExportCounts) {
  char* memory = sender.deviceMemory(0);
  EXPECT_OK(fill(sender.list, memory, 1, 64));
  EXPECT_OK(zeMemOpenIpcHandle(receiver.context, receiver.devices[1], exported(sender, memory), 0,
                               reinterpret_cast<void**>(&receiver.memory)));
  receiver.fetch();
  EXPECT_EQ(findings(), "race");
}

/// Rank r signals event r once event r + 1 is set. `rescue` runs beside the last rank. Gives each rank's rules.
std::vector<std::string> runRing(size_t count, const std::function<void(const Rank&)>& rescue) {
  const ScratchFolder folder;
  const Rank maker(folder, 0, Schedule::Late);
  std::vector<pid_t> children;
  for (size_t number = 0; number < count; ++number)
    if (children.emplace_back(fork()) == 0) {
      alarm(60);
      const Rank rank(folder, number, Schedule::Late, &maker);
      EXPECT_OK(barrier(rank.list, rank.events[number], {rank.events[(number + 1) % count]}));
      const std::jthread helper([&] { number + 1 == count ? rescue(rank) : void(); });
      finish(rank.list);
      folder.write(std::to_string(number), rank.text());
      _exit(0);
    }
  std::vector<std::string> texts;
  for (const pid_t child : children) {
    int status = -1;
    EXPECT_TRUE(waitpid(child, &status, 0) == child && status == 0);
    texts.push_back(folder.read(std::to_string(texts.size())));
  }
  return texts;
}

TEST(RankDeadlock, EveryRankOfACycleIsTold) {
  for (const size_t count : {1U, 2U, 3U})
    for (const std::string& text : runRing(count, [](const Rank&) {}))
      EXPECT_TRUE(contains(text, "error[deadlock]: a wait can never end: each event"));
}

TEST(RankDeadlock, IsNoneWhileAThreadOfOneRankCanStillAct) {
  const auto signalLate = [](const Rank& rank) {
    usleep(600'000);
    EXPECT_OK(zeEventHostSignal(rank.events[0]));
  };
  EXPECT_EQ(runRing(2, signalLate), std::vector<std::string>(2));
}

} // namespace
} // namespace zesim::test
