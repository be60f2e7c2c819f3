// What waits for what: threads, wait lists, frees, and memory that is allocated by commands.

#include "adapter/core/command_buffer.h"
#include "adapter/core/usm.h"
#include "support/text.h"
#include "tests/adapter/rig.h"

#include <set>
#include <thread>

namespace zesim::adapter::test {
namespace {

constexpr std::byte one{1}, two{2};

Ref<Event> set(Queue& queue, void* memory, const std::byte& value, std::span<Event* const> after = {}) {
  return fill(queue, Place(memory), {&value, 1}, {64}, {.after = after, .wantEvent = true});
}

/// An event of the program's, which the host signals.
class Gate {
public:
  explicit Gate(Context& context) : context_(context), handle_(context.events().take(EventKind::Plain)) {}

  void open() const {
    const auto signal = reinterpret_cast<decltype(&zeEventHostSignal)>(api::findEntryPoint("zeEventHostSignal"));
    EXPECT_EQ(signal(handle_), ZE_RESULT_SUCCESS);
  }
  Ref<Event> event() const { return make<Event>(context_, Native<ze_event_handle_t>{handle_}); }

private:
  Context& context_;
  ze_event_handle_t handle_;
};

TEST(Finish, LetsOtherThreadsUseTheQueue) {
  for (const bool inOrder : {false, true}) {
    Rig rig("single");
    const auto queue = rig.queue(0, {.inOrder = inOrder});
    char* memory = rig.allocate(0, 128);
    const Gate gate(*rig.context);
    set(*queue, memory, one, std::array{gate.event().get()});
    std::jthread waiter([&] { queue->finish(); });
    while (rig.simulation.calls(Function::zeCommandListHostSynchronize) == 0)
      std::this_thread::yield();
    EXPECT_FALSE(queue->isIdle());
    const Ref<Event> later = set(*queue, memory + 64, two);
    gate.open();
    waiter.join();
    EXPECT_EQ(rig.read(*queue, Place(memory + 63), 2, std::array{later.get()}), "\1\2");
  }
}

TEST(WaitList, OrdersOnlyWhatItNames) {
  for (const bool isPrefetch : {false, true}) {
    for (const bool namesBoth : {false, true}) {
      Rig rig("single");
      const auto queue = rig.queue(0, {.inOrder = false});
      auto* memory = static_cast<char*>(allocateUsm(*rig.context, {MemoryKind::Shared, rig.devices[0], 256}));
      const Ref<Event> first = set(*queue, memory, one), second = set(*queue, memory + 64, two);
      const std::array both{second.get(), first.get()};
      const SubmitOptions options{.after = std::span(both).first(namesBoth ? 2 : 1), .wantEvent = true};
      const Ref<Event> joined = isPrefetch ? prefetch(*queue, memory, 256, options) : barrier(*queue, options);
      copy(*queue, Place(memory + 128), Place(memory), {64}, {.after = std::array{joined.get()}});
      queue->finish();
      rig.tolerated = report::Rule::Race;
      EXPECT_EQ(rig.simulation.findings().size(), namesBoth ? 0U : 1U) << "prefetch: " << isPrefetch;
    }
  }
}

TEST(Free, KeepsAPooledPieceUntilEarlierCommandsAreComplete) {
  for (const bool inOrder : {false, true}) {
    Rig rig("single");
    const auto queue = rig.queue(0, {.inOrder = inOrder});
    char* piece = rig.allocate(0, 64);
    const Ref<Event> filled = set(*queue, piece, one);
    freeUsm(*rig.context, piece);
    EXPECT_EQ(errorOf([&] { freeUsm(*rig.context, piece); }).status(), Status::InvalidValue);
    char* other = rig.allocate(0, 64);
    EXPECT_NE(other, piece);
    filled->wait();
    freeUsm(*rig.context, other);
    EXPECT_EQ((std::set{rig.allocate(0, 64), rig.allocate(0, 64)}), (std::set{piece, other}));
  }
}

TEST(Free, UnderQueuedWorkNeverExhaustsTheDevice) {
  Rig rig("devices: [{name: gpu, model: arc-a770, memory: 8 MiB}]");
  const auto queue = rig.queue(0);
  for (int round = 0; round < 20; ++round) {
    void* memory = allocateUsm(*rig.context, {MemoryKind::Device, rig.devices[0], MiB});
    set(*queue, memory, one);
    freeUsm(*rig.context, memory);
    allocateInOrder(*rig.queue(0), MemoryKind::Device, 3 * MiB, nullptr, memory);
    set(*queue, memory, two);
    freeInOrder(*queue, memory);
  }
}

TEST(Allocation, FailsAtOnceWhereTheDriverDefersBacking) {
  Rig rig("devices: [{name: gpu, model: arc-a770, memory: 8 MiB}]\nquirks: {deferred_backing: true}");
  rig.tolerated = report::Rule::Suspicious;
  rig.allocate(0, 5 * MiB);
  EXPECT_EQ(errorOf([&] { rig.allocate(0, 5 * MiB); }).driverResult(), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST(PoolCache, GivesUpIdleMemoryForABuffer) {
  Rig rig("devices: [{name: gpu, model: arc-a770, memory: 8 MiB}]");
  const auto queue = rig.queue(0);
  PoolCache& cache = rig.context->poolCache();
  cache.setUsage(cache.defaultPool(*rig.devices[0]), &PoolUsage::releaseThreshold, SIZE_MAX);
  void* memory = nullptr;
  allocateInOrder(*queue, MemoryKind::Device, 6 * MiB, nullptr, memory, {});
  freeInOrder(*queue, memory);
  queue->finish();
  const auto buffer = make<Buffer>(*rig.context, 3 * MiB);
  fill(*queue, Place(*buffer), {&one, 1}, {1});
  EXPECT_EQ(rig.read(*queue, Place(*buffer), 1), "\1");
}

TEST(PoolCache, ReusesMemoryOnlyForWhatFollowsItsFree) {
  Rig rig("single");
  const auto queue = rig.queue(0), other = rig.queue(0);
  const auto allocateOn = [](Queue& on, std::span<Event* const> after = {}) {
    void* memory = nullptr;
    allocateInOrder(on, MemoryKind::Device, 3 * MiB, nullptr, memory, {.after = after});
    set(on, memory, one);
    return memory;
  };
  void* memory = allocateOn(*queue);
  freeInOrder(*queue, memory);
  EXPECT_EQ(errorOf([&] { freeUsm(*rig.context, memory); }).status(), Status::InvalidValue);
  EXPECT_EQ(allocateOn(*queue), memory);
  const Ref<Event> freed = freeInOrder(*queue, memory, {.wantEvent = true});
  EXPECT_NE(allocateOn(*other), memory);
  EXPECT_EQ(allocateOn(*other, std::array{freed.get()}), memory);

  PoolCache& cache = rig.context->poolCache();
  const UsmPool& pool = cache.defaultPool(*rig.devices[0]);
  cache.setUsage(pool, &PoolUsage::releaseThreshold, 6 * MiB);
  freeInOrder(*other, memory);
  other->finish();
  cache.releaseSurplus();
  EXPECT_EQ(std::pair(cache.usage(pool).used, cache.usage(pool).reserved()), std::pair(3 * MiB, 6 * MiB));
  cache.trim(pool, 0);
  EXPECT_EQ(std::pair(cache.usage(pool).reserved(), cache.usage(pool).mostUsed), std::pair(3 * MiB, 6 * MiB));
}

TEST(CommandBuffer, OrdersOnlyItsEdgesAndItsSubmissions) {
  for (const bool hasEdge : {false, true}) {
    Rig rig("dual-dgpu-no-p2p");
    char *near = rig.allocate(0, 64), *far = rig.allocate(1, 64);
    const auto graph = make<CommandBuffer>(*rig.context, *rig.devices[0], CommandBuffer::Settings{});
    const uint32_t filled = graph->fill({}, Place(near), {&two, 1}, {64}).position;
    graph->copy({&filled, hasEdge ? 1U : 0U}, Place(far), Place(near), {64});
    const auto first = rig.queue(0), second = rig.queue(0);
    EXPECT_EQ(errorOf([&] { graph->submit(*first); }).status(), Status::InvalidOperation);
    graph->finalize();
    graph->submit(*first);
    graph->submit(*second);
    const std::string bytes = rig.read(*second, Place(far), 64);
    rig.tolerated = report::Rule::Race;
    EXPECT_EQ(rig.simulation.findings().empty(), hasEdge);
    EXPECT_TRUE(!hasEdge || bytes == std::string(64, 2));
  }
}

} // namespace
} // namespace zesim::adapter::test
