// What Intel's driver orders and what it does not, and where it blocks the host.

#include "support/text.h"
#include "tests/simulator/gpu.h"

namespace zesim::test {
namespace {

constexpr uint32_t copyGroup = 1;
constexpr ze_event_scope_flags_t hostScope = ZE_EVENT_SCOPE_FLAG_HOST;

using Lists = std::vector<ze_command_list_handle_t>;

ze_result_t executeAll(ze_command_queue_handle_t queue, Lists lists) {
  for (ze_command_list_handle_t list : lists)
    EXPECT_OK(zeCommandListClose(list));
  return zeCommandQueueExecuteCommandLists(queue, static_cast<uint32_t>(lists.size()), lists.data(), nullptr);
}

/// One regular list writes memory, and another reads it.
struct WriterAndReader {
  explicit WriterAndReader(ze_command_list_flags_t flags)
      : writer(gpu.regularList(0, 0, flags)), reader(gpu.regularList(0, 0, flags)) {
    EXPECT_OK(fill(writer, memory, 'w', 1));
    EXPECT_OK(copy(reader, result, memory, 1));
  }

  std::string findings() {
    EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_STREQ(result, "w");
    return gpu.rules();
  }

  Gpu gpu{"single"};
  char *memory = gpu.deviceMemory(0), *result = gpu.hostMemory();
  ze_command_queue_handle_t queue = gpu.queue();
  ze_command_list_handle_t writer, reader;
};

TEST(ListsOfOneCall, AreOrderedOnlyByABarrierOrASecondCall) {
  for (const ze_command_list_flags_t flags : {0U, uint32_t{ZE_COMMAND_LIST_FLAG_IN_ORDER}}) {
    WriterAndReader together(flags), withBarrier(flags), apart(flags);
    EXPECT_OK(executeAll(together.queue, {together.writer, together.reader}));
    EXPECT_EQ(together.findings(), "race");

    EXPECT_OK(barrier(withBarrier.writer));
    EXPECT_OK(executeAll(withBarrier.queue, {withBarrier.writer, withBarrier.reader}));
    EXPECT_EQ(withBarrier.findings(), "");

    EXPECT_OK(executeAll(apart.queue, {apart.writer}));
    EXPECT_OK(executeAll(apart.queue, {apart.reader}));
    EXPECT_EQ(apart.findings(), "");
  }
}

TEST(ListsOfOneCall, AreNotOrderedOnAnImmediateListEither) {
  WriterAndReader work(0);
  Lists lists{work.writer, work.reader};
  for (ze_command_list_handle_t list : lists)
    EXPECT_OK(zeCommandListClose(list));
  ze_command_list_handle_t runner = work.gpu.inOrderList();
  EXPECT_OK(zeCommandListImmediateAppendCommandListsExp(runner, 2, lists.data(), nullptr, 0, nullptr));
  EXPECT_OK(finish(runner));
  EXPECT_EQ(work.findings(), "race");
}

TEST(ListExecutedAgain, IsInUseUntilTheDeviceHasReachedItsEnd) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  ze_event_handle_t last = gpu.event();
  ze_command_list_handle_t list = gpu.regularList();
  ze_command_queue_handle_t queue = gpu.queue();
  EXPECT_OK(fill(list, memory, 1, 1));
  EXPECT_OK(fill(list, memory + 1, 1, 1, last));
  EXPECT_OK(executeAll(queue, {list}));
  EXPECT_OK(zeEventHostSynchronize(last, forever));
  EXPECT_OK(execute(queue, list));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(execute(queue, list));
  EXPECT_EQ(gpu.rules(), "in-use");
  EXPECT_TRUE(contains(gpu.text(), "list#1 is executed again while pending work needs it"));
}

TEST(ListExecutedAgain, InTheSameCall) {
  WriterAndReader work(0);
  EXPECT_OK(barrier(work.writer));
  EXPECT_OK(executeAll(work.queue, {work.writer, work.writer}));
  EXPECT_EQ(work.gpu.rules(), "in-use");
}

using AppendEvent = ze_result_t (*)(ze_command_list_handle_t, ze_event_handle_t);

/// The findings of two fills of one byte in an out-of-order list, with a command between them.
std::string fillsAround(AppendEvent between, ze_event_scope_flags_t scope, ze_event_pool_flags_t poolFlags = 0,
                        uint32_t ordinal = 0) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t list = gpu.immediateList(0, {.ordinal = ordinal});
  EXPECT_OK(fill(list, memory, 1, 1));
  EXPECT_OK(between(list, gpu.eventIn(gpu.eventPool(1, poolFlags), 0, scope)));
  EXPECT_OK(fill(list, memory, 2, 1));
  EXPECT_OK(finish(list));
  return gpu.rules();
}

TEST(AppendedSignalOrReset, IsABarrierOnlyWithAScopeOrTimestampsOrOnACopyEngine) {
  const AppendEvent signal = [](auto list, auto event) { return zeCommandListAppendSignalEvent(list, event); };
  const AppendEvent reset = [](auto list, auto event) { return zeCommandListAppendEventReset(list, event); };
  for (const AppendEvent between : {signal, reset}) {
    EXPECT_EQ(fillsAround(between, 0), "race");
    EXPECT_EQ(fillsAround(between, ZE_EVENT_SCOPE_FLAG_DEVICE), "");
    EXPECT_EQ(fillsAround(between, 0, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), "");
    EXPECT_EQ(fillsAround(between, 0, 0, copyGroup), "");
  }
}

TEST(AppendedSignalOrReset, KeepTheirOrderAmongThemselves) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Gpu gpu("single", {.schedule = report::Schedule::Random, .seed = seed, .grace = {}});
    ze_event_handle_t event = gpu.event();
    ze_command_list_handle_t list = gpu.outOfOrderList();
    EXPECT_OK(zeCommandListAppendSignalEvent(list, event));
    EXPECT_OK(zeCommandListAppendEventReset(list, event));
    EXPECT_OK(finish(list));
    EXPECT_RESULT(zeEventQueryStatus(event), NOT_READY);
  }
}

TEST(TimestampCommands, AWriteIsABarrierAndAQueryIsNot) {
  static ze_kernel_timestamp_result_t result;
  const AppendEvent write = [](auto list, auto) {
    return zeCommandListAppendWriteGlobalTimestamp(list, &result.global.kernelEnd, nullptr, 0, nullptr);
  };
  const AppendEvent query = [](auto list, auto event) {
    EXPECT_OK(zeEventHostSignal(event));
    return zeCommandListAppendQueryKernelTimestamps(list, 1, &event, &result, nullptr, nullptr, 0, nullptr);
  };
  EXPECT_EQ(fillsAround(write, hostScope, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), "");
  EXPECT_EQ(fillsAround(query, hostScope, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), "race");
}

/// Whether a copy between malloc memory and the first card's memory is over when its append returns.
bool endsInAppend(const std::string& machine, size_t size, bool toDevice, size_t listDevice = 0) {
  Gpu gpu(machine);
  std::vector<char> plain(size);
  char* memory = gpu.deviceMemory(0, size);
  ze_command_list_handle_t list = gpu.inOrderList(listDevice);
  ze_event_handle_t done = gpu.event();
  EXPECT_OK(toDevice ? copy(list, memory, plain.data(), size, done) : copy(list, plain.data(), memory, size, done));
  EXPECT_OK(zeEventDestroy(done));
  EXPECT_OK(finish(list));
  return gpu.rules() != "in-use";
}

TEST(CpuCopy, IsForSmallCopiesOfADiscreteCardsOwnMemory) {
  EXPECT_TRUE(endsInAppend("single", 4 * MiB, true));
  EXPECT_FALSE(endsInAppend("single", 4 * MiB + 1, true));
  EXPECT_TRUE(endsInAppend("single", KiB, false));
  EXPECT_FALSE(endsInAppend("single", KiB + 1, false));
  EXPECT_FALSE(endsInAppend("laptop", 1, true));
  EXPECT_FALSE(endsInAppend("dual-dgpu", 1, true, 1));
}

TEST(CpuCopy, WaitsForItsEventsInTheAppend) {
  Gpu gpu("single");
  const char source = 's';
  char *memory = gpu.deviceMemory(0), *host = gpu.hostMemory();
  ze_event_handle_t gate = gpu.event();
  EXPECT_OK(copy(gpu.regularList(), memory, &source, 1, nullptr, {gate}));
  EXPECT_OK(copy(gpu.outOfOrderList(), memory, host, 1, nullptr, {gate}));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(copy(gpu.outOfOrderList(), memory + 1, &source, 1, nullptr, {gate}), DEVICE_LOST);
  EXPECT_EQ(gpu.rules(), "deadlock");
}

TEST(CpuCopy, FollowsAnOutOfOrderListOnlyAfterABarrier) {
  for (const bool withBarrier : {true, false}) {
    Gpu gpu("single");
    char* memory = gpu.deviceMemory(0);
    char result = 0;
    ze_command_list_handle_t list = gpu.outOfOrderList();
    EXPECT_OK(fill(list, memory, 'f', 1));
    if (withBarrier) {
      EXPECT_OK(barrier(list));
    }
    EXPECT_OK(copy(list, &result, memory, 1));
    EXPECT_EQ(result, 'f');
    EXPECT_EQ(gpu.rules(), withBarrier ? "" : "race");
  }
}

/// Two cards with no link. The first signals a pool event, and the second waits for it.
struct EventAcrossCards {
  explicit EventAcrossCards(const std::string& model = "arc-b580", ze_event_pool_flags_t poolFlags = 0)
      : gpu("devices: [{name: gpu, count: 2, model: " + model + "}]"),
        event(gpu.eventIn(gpu.eventPool(1, poolFlags), 0)) {}

  void signalInOrder() { EXPECT_OK(barrier(gpu.inOrderList(0), event)); }
  std::string findingsOfWait() {
    ze_command_list_handle_t waiter = gpu.inOrderList(1);
    if (barrier(waiter, nullptr, {event}) == ZE_RESULT_SUCCESS) {
      EXPECT_OK(finish(waiter));
    }
    return gpu.rules();
  }

  Gpu gpu;
  ze_event_handle_t event;
};

TEST(ConvertedEvent, NeedsALinkOnTheModelsThatConvert) {
  for (const auto& [model, rules] :
       {std::pair{"arc-b580", "peer-unreachable"}, {"max-1100", "peer-unreachable"}, {"arc-a770", ""}}) {
    EventAcrossCards cards(model);
    cards.signalInOrder();
    EXPECT_EQ(cards.findingsOfWait(), rules) << model;
  }
}

TEST(ConvertedEvent, NeedsNoneOnceTheHostHasSeenItOrResetIt) {
  EventAcrossCards cards;
  cards.signalInOrder();
  EXPECT_OK(zeEventHostSynchronize(cards.event, forever));
  EXPECT_EQ(cards.findingsOfWait(), "");
  EXPECT_OK(zeEventHostReset(cards.event));
  ze_command_list_handle_t early = cards.gpu.inOrderList(1);
  EXPECT_OK(barrier(early, nullptr, {cards.event}));
  cards.signalInOrder();
  EXPECT_OK(finish(early));
  EXPECT_EQ(cards.gpu.rules(), "");
}

TEST(ConvertedEvent, AnyOtherUsePreventsItForGood) {
  const auto after = [](void (*use)(Gpu&, ze_event_handle_t), ze_event_pool_flags_t poolFlags = 0) {
    EventAcrossCards cards("arc-b580", poolFlags);
    use(cards.gpu, cards.event);
    EXPECT_OK(zeEventHostReset(cards.event));
    cards.signalInOrder();
    return cards.findingsOfWait();
  };
  EXPECT_EQ(after([](Gpu&, auto) {}), "peer-unreachable");
  EXPECT_EQ(after([](Gpu&, auto) {}, ZE_EVENT_POOL_FLAG_IPC), "");
  EXPECT_EQ(after([](Gpu& gpu, auto event) { barrier(gpu.regularList(), event); }), "");
  EXPECT_EQ(after([](Gpu& gpu, auto event) { barrier(gpu.regularList(), nullptr, {event}); }), "");
  EXPECT_EQ(after([](Gpu& gpu, auto event) { zeCommandListAppendEventReset(gpu.regularList(), event); }), "");
}

TEST(ConvertedEvent, FollowsItsLatestSignallerAndRefusesTheHosts) {
  Gpu gpu("devices: [{name: gpu, model: arc-b580}]");
  char* host = gpu.hostMemory();
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t list = gpu.inOrderList();
  for (const char value : {'a', 'b'}) {
    EXPECT_OK(fill(list, host, value, 1, event));
    EXPECT_OK(zeEventHostSynchronize(event, forever));
    EXPECT_EQ(*host, value);
  }
  EXPECT_RESULT(zeEventHostSignal(event), UNSUPPORTED_FEATURE);
  EXPECT_OK(zeEventHostReset(event));
  EXPECT_OK(zeEventHostSignal(event));
  EXPECT_EQ(gpu.rules(), "invalid-state");
}

TEST(Fences, ThatAreNotSubmittedAreNotReadyAtOnce) {
  WriterAndReader work(0);
  ze_fence_handle_t fence = work.gpu.fence(work.queue);
  EXPECT_RESULT(zeFenceHostSynchronize(fence, forever / 2), NOT_READY);
  EXPECT_EQ(work.gpu.rules(), "");
  EXPECT_OK(zeCommandListClose(work.writer));
  EXPECT_OK(execute(work.queue, work.writer, fence));
  EXPECT_OK(zeFenceHostSynchronize(fence, forever));
  EXPECT_OK(zeFenceReset(fence));
  EXPECT_RESULT(zeFenceHostSynchronize(fence, forever), NOT_READY);
  EXPECT_EQ(work.gpu.rules(), "suspicious");
}

} // namespace
} // namespace zesim::test
