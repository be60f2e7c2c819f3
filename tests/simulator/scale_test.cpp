// Verdicts stay exact at sizes where the simulator takes short cuts. What they cost is in bench/growth_model.cpp.

#include "mockdriver/host/call.h"
#include "tests/kernel/kernel_gpu.h"
#include "tests/simulator/views.h"

#include <alloca.h>

#include <ranges>
#include <set>

namespace zesim::test {
namespace {

using report::Schedule;

/// Each list copies its neighbour's byte after its neighbour's event, but for the one at `brokenAt`.
std::string runChain(Schedule schedule, size_t brokenAt) {
  constexpr size_t stages = 600;
  Gpu gpu("single", {.schedule = schedule, .seed = 1, .grace = {}});
  char* bytes = gpu.hostMemory(stages + 1);
  bytes[0] = 7;
  ze_event_pool_handle_t pool = gpu.eventPool(stages + 1);
  Waits done{gpu.eventIn(pool, 0)};
  std::vector<ze_command_list_handle_t> lists;
  for (uint32_t stage = 0; stage < stages; ++stage) {
    done.push_back(gpu.eventIn(pool, stage + 1));
    EXPECT_OK(copy(lists.emplace_back(gpu.inOrderList()), bytes + stage + 1, bytes + stage, 1, done.back(),
                   {done[stage == brokenAt ? stage - 1 : stage]}));
  }
  EXPECT_RESULT(zeCommandListHostSynchronize(lists.back(), 0), NOT_READY);
  EXPECT_OK(zeEventHostSignal(done.front()));
  for (ze_command_list_handle_t list : std::views::reverse(lists))
    EXPECT_OK(finish(list));
  EXPECT_TRUE(bytes[stages] == 7 || (brokenAt < stages && schedule == Schedule::Random));
  return gpu.rules();
}

TEST(Scale, AChainOfListsOrdersItsEndsUnlessOneLinkIsMissing) {
  for (const Schedule schedule : {Schedule::Late, Schedule::Eager, Schedule::Random}) {
    EXPECT_EQ(runChain(schedule, SIZE_MAX), "");
    EXPECT_EQ(runChain(schedule, 500), "race");
  }
}

TEST(Scale, ADeferredFreeCoversEveryEarlierKernelOfAList) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel =
      gpu.kernel({.parameters = {"i64"}, .body = "%target = OpConvertUToPtr %p_i32 %a0\nOpStore %target %c1"});
  EXPECT_OK(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
  for (ze_command_list_handle_t list : {gpu.inOrderList(), gpu.outOfOrderList()}) {
    char* target = gpu.deviceMemory(0);
    for (size_t launch = 0; launch < 4; ++launch)
      EXPECT_OK(gpu.append(list, kernel, {}, {target + 4 * launch}));
    EXPECT_OK(freeWith(gpu, target, deferredFree));
    EXPECT_NE(gpu.bytesInUse(gpu.devices[0]), 0);
    EXPECT_OK(finish(list));
    EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
  }
  EXPECT_EQ(gpu.rules(), "");
}

/// A launch writes every second word, and a later one every third. Only the first has word 2.
TEST(Scale, ALaterKernelStandsInOnlyForTheBytesThatItTouched) {
  const auto rulesOfReading = [](size_t word, bool afterFirst) {
    KernelGpu gpu("dual-dgpu", {.grace = {}, .kernelRaces = true});
    ze_kernel_handle_t kernel = gpu.kernel({.parameters = {"p_i32", "i64"}, .body = R"(
      %index = OpIMul %i64 %gid %a1
      %word = OpPtrAccessChain %p_i32 %a0 %index
      OpStore %word %c1)"});
    char* memory = gpu.deviceMemory(0);
    ze_command_list_handle_t writer = gpu.inOrderList(0), reader = gpu.inOrderList(1);
    ze_event_handle_t first = gpu.event(), gate = gpu.event();
    EXPECT_OK(
        copy(reader, gpu.hostMemory(), memory + 4 * word, 4, nullptr, afterFirst ? Waits{gate, first} : Waits{gate}));
    EXPECT_OK(gpu.append(writer, kernel, line(1, 64), {memory, uint64_t{2}}));
    EXPECT_OK(barrier(writer, first));
    EXPECT_OK(gpu.append(writer, kernel, line(1, 64), {memory, uint64_t{3}}));
    EXPECT_OK(zeEventHostSignal(gate));
    EXPECT_OK(zeCommandListAppendMemoryFill(writer, memory + 4000, "x", 1, 1, nullptr, 0, nullptr));
    EXPECT_OK(finish(reader));
    EXPECT_OK(finish(writer));
    return gpu.rules().substr(0, 4);
  };
  for (size_t word = 0; word < 7; ++word) {
    EXPECT_EQ(rulesOfReading(word, false), word % 2 == 0 || word % 3 == 0 ? "race" : "") << word;
    EXPECT_EQ(rulesOfReading(word, true), word % 3 == 0 ? "race" : "") << word;
  }
}

__attribute__((noinline)) const host::Stack* stackHere() {
  return host::Call(Function::zeInit, __builtin_dwarf_cfa(), {}).site().stack;
}

/// Each `path` has other call sites. The frames' sizes depend on `slack`, but their sum does not.
__attribute__((noinline)) const host::Stack* stackAt(unsigned depth, unsigned path, size_t slack) {
  static char noise = 0;
  const size_t size = depth % 2 == 0 ? 16 + slack : 256 - slack;
  std::fill_n(static_cast<char*>(alloca(size)), size, ++noise);
  if (depth == 0)
    return stackHere();
  if (path % 2 == 0)
    return stackAt(depth - 1, path / 2, slack);
  return stackAt(depth - 1, path / 2 & 0xffff, slack);
}

TEST(Scale, EachCallStackIsRememberedOnceAndNoneIsTakenForAnother) {
  std::set<const host::Stack*> remembered;
  std::set<std::vector<uintptr_t>> distinct;
  std::vector<size_t> countAfterRound;
  for (int round = 0; round < 4; ++round) {
    for (unsigned path = 0; path < 128; ++path)
      for (const size_t slack : {0U, 64U}) {
        const host::Stack* stack = stackAt(7, path, slack);
        remembered.insert(stack);
        distinct.insert(stack->frames);
      }
    countAfterRound.push_back(remembered.size());
  }
  EXPECT_EQ(distinct.size(), 128);
  EXPECT_EQ(countAfterRound.back(), countAfterRound.front());
}

} // namespace
} // namespace zesim::test
