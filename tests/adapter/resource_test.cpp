// Pools, events, tiles, virtual memory and options, on the simulator.

#include "adapter/core/virtual_memory.h"
#include "tests/adapter/rig.h"

namespace zesim::adapter::test {
namespace {

TEST(Pools, ServeSmallRequestsFromOneSlabUnlessTurnedOff) {
  for (const bool pooling : {true, false}) {
    Rig rig("single", {.pooling = pooling});
    for (int count = 0; count < 10; ++count)
      rig.allocate(0, 100);
    EXPECT_EQ(rig.simulation.calls(Function::zeMemAllocDevice), pooling ? 1U : 10U);
  }
}

TEST(Pools, KnowEachPieceAndRefuseBadFrees) {
  Rig rig("single");
  Memory& memory = rig.context->memory();
  rig.allocate(0, 100);
  char* piece = rig.allocate(0, 100);
  EXPECT_EQ(memory.find(piece + 99)->base, piece);
  EXPECT_EQ(memory.find(piece)->size, 100U);
  EXPECT_EQ(errorOf([&] { memory.free(piece + 1); }).status(), Status::InvalidValue);
  memory.free(piece);
  EXPECT_EQ(errorOf([&] { memory.free(piece); }).status(), Status::InvalidValue);
  EXPECT_EQ(errorOf([&] { memory.free(&rig); }).status(), Status::InvalidValue);
  EXPECT_EQ(errorOf([&] { rig.allocate(0, SIZE_MAX); }).status(), Status::InvalidUsmSize);
}

TEST(Pools, KeepABoundedAmountAndGiveItUpWhenMemoryRunsOut) {
  Rig rig("devices: [{name: gpu, model: arc-a770, memory: 64 MiB}]");
  std::vector<char*> pieces(30);
  for (char*& piece : pieces)
    piece = rig.allocate(0, 2 * MiB);
  for (char* piece : pieces)
    rig.context->memory().free(piece);
  EXPECT_EQ(rig.simulation.bytesInUse(rig.devices[0]->handle()), Memory::keptBytesLimit);
  for (int count = 0; count < 12; ++count)
    rig.allocate(0, 4 * MiB);
  EXPECT_EQ(rig.simulation.bytesInUse(rig.devices[0]->handle()), 48 * MiB);
}

TEST(Events, AreRecycledOnAQueueThatIsNeverFinished) {
  for (const bool inOrder : {true, false}) {
    Rig rig("single");
    const auto queue = rig.queue(0, {.inOrder = inOrder});
    for (int count = 0; count < 5000; ++count)
      barrier(*queue, {.wantEvent = true});
    EXPECT_LE(rig.simulation.calls(Function::zeEventCreate), 2100U);
  }
}

TEST(Events, TimeAStagedCopyFromItsFirstStep) {
  Rig rig("dual-dgpu-no-p2p");
  const auto queue = rig.queue(0, {.profiling = true});
  const auto timeCopy = [&](size_t size) {
    const auto done =
        copy(*queue, Place(rig.allocate(1, size)), Place(rig.allocate(0, size)), {size}, {.wantEvent = true});
    EXPECT_LE(done->submitNs(), done->startNs());
    return done->endNs() - done->startNs();
  };
  EXPECT_GT(timeCopy(16 * MiB), 4 * timeCopy(MiB));
  EXPECT_EQ(errorOf([&] { barrier(*rig.queue(0), {.wantEvent = true})->endNs(); }).status(),
            Status::ProfilingInfoNotAvailable);
}

TEST(Profiling, ADurationSurvivesTheWrapOfTheTimestamps) {
  // Each copy takes 3 s, and 32 bits wrap after 4.3 s.
  Rig rig("devices: [{name: gpu, model: arc-a770, timer_resolution_ns: 1, host_bandwidth: 1 MB/s}]");
  const auto queue = rig.queue(0, {.profiling = true});
  constexpr size_t size = 3'000'000;
  void* host = rig.context->memory().allocate({.kind = MemoryKind::Host, .size = size});
  const Place target(rig.allocate(0, size));
  copy(*queue, target, Place(host), {size});
  const auto done = copy(*queue, target, Place(host), {size}, {.wantEvent = true});
  EXPECT_NEAR(static_cast<double>(done->endNs() - done->startNs()), 3e9, 1e7);
}

TEST(Queues, FinishThroughAnEventWhereTheLoaderIsOld) {
  Driver old = simulatedDriver();
  old.zeCommandListHostSynchronize = Driver().zeCommandListHostSynchronize;
  Rig rig("single", {}, api::Simulation::withoutGrace(), old);
  std::string arrived(100, '?');
  const auto queue = rig.queue(0, {.inOrder = false});
  copy(*queue, Place(arrived.data()), Place(rig.upload(0, sample(100))), {100});
  queue->finish();
  EXPECT_EQ(arrived, sample(100));
}

TEST(Tiles, KeepMemoryResidentWhileASiblingHasAccess) {
  Rig rig("aurora", {.residency = ResidencyMode::Restricted});
  const char* memory = rig.allocate(2, 4 * MiB);
  rig.residency().enable(rig.link(0, 2));
  rig.residency().enable(rig.link(1, 2));
  rig.residency().disable(rig.link(0, 2));
  EXPECT_TRUE(rig.resident(memory, 1));
  rig.residency().disable(rig.link(1, 2));
  EXPECT_FALSE(rig.resident(memory, 1));
}

TEST(VirtualMemory, IsResidentAndRoutedLikeOtherDeviceMemory) {
  Rig rig("igpu-dgpu");
  const Driver& ze = rig.context->ze();
  const size_t size = pageSize(*rig.context, nullptr, 1);
  for (const size_t owner : {0U, 1U}) {
    const auto physical = make<PhysicalMemory>(*rig.context, *rig.devices[owner], size);
    void* address = nullptr;
    ZESIM_CALL(ze, zeVirtualMemReserve, rig.context->handle(), nullptr, size, &address);
    physical->map(address, size, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
    EXPECT_EQ(rig.resident(address, 1 - owner), owner == 0);
    const auto queue = rig.queue(1 - owner);
    copy(*queue, Place(address), Place(rig.upload(1 - owner, sample(100))), {100});
    EXPECT_EQ(rig.read(*queue, Place(address), 100), sample(100));
    unmapVirtual(*rig.context, address, size);
    freeVirtual(*rig.context, address, size);
  }
}

TEST(VirtualMemory, KeepsItsMappingsWhenTheDriverRefusesARange) {
  Rig rig("dual-dgpu");
  const size_t size = pageSize(*rig.context, nullptr, 1);
  const auto physical = make<PhysicalMemory>(*rig.context, *rig.devices[0], size);
  void* reserved = nullptr;
  ZESIM_CALL(rig.context->ze(), zeVirtualMemReserve, rig.context->handle(), nullptr, 2 * size, &reserved);
  char* address = static_cast<char*>(reserved);
  physical->map(address, size, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  // The second range wraps around the end of the address space, to the mapping's start.
  for (const auto& [offset, length] : {std::pair<size_t, size_t>{0, size}, {size, 0 - size}}) {
    rig.simulation.failCall(Function::zeVirtualMemUnmap, 1, ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
    EXPECT_THROW(unmapVirtual(*rig.context, address + offset, length), Error);
    EXPECT_EQ(rig.context->memory().ownerOf(address), rig.devices[0]);
  }
  unmapVirtual(*rig.context, address, size);
  EXPECT_EQ(rig.context->memory().ownerOf(address), nullptr);
  freeVirtual(*rig.context, address, 2 * size);
}

TEST(Options, TakeUnifiedRuntimesSpellingsOfTrue) {
  const auto with = [](std::string_view variable, const char* value) {
    return Options::fromVariables([&](const char* name) { return name == variable ? value : nullptr; });
  };
  for (const char* on : {"1", "y", "YES", "t", "True", " true\r"}) {
    EXPECT_EQ(with("SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P", on).residency, ResidencyMode::Restricted) << on;
    EXPECT_FALSE(with("UR_L0_DISABLE_USM_ALLOCATOR", on).pooling) << on;
  }
  for (const char* off : {"", "0", "on", "2", static_cast<const char*>(nullptr)}) {
    EXPECT_EQ(with("SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P", off).residency, ResidencyMode::Default);
    EXPECT_TRUE(with("UR_L0_DISABLE_USM_ALLOCATOR", off).pooling);
  }
}

} // namespace
} // namespace zesim::adapter::test
