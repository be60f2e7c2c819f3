// Kernels that wait for memory to change.

#include "tests/kernel/kernel_gpu.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace zesim::test {
namespace {

/// a0[1] = 1; while (a0[0] == 0) {}
Assembly spin() {
  return {.parameters = {"p_i32"}, .body = R"(
    %started = OpPtrAccessChain %p_i32 %a0 %c1
    OpAtomicStore %started %c0 %c0 %c1
    OpBranch %poll
    %poll = OpLabel
    %flag = OpAtomicLoad %i32 %a0 %c0 %c0
    %waits = OpIEqual %bool %flag %c0
    OpBranchConditional %waits %poll %end
    %end = OpLabel)"};
}

void pollUntilSpinning(ze_command_list_handle_t list, std::span<uint32_t> flags) {
  while (std::atomic_ref(flags[1]).load() == 0)
    EXPECT_RESULT(zeCommandListHostSynchronize(list, 1000000), NOT_READY);
}

ze_command_list_handle_t startSpinning(KernelGpu& gpu, std::span<uint32_t> flags) {
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.append(list, gpu.kernel(spin()), {}, {flags}));
  pollUntilSpinning(list, flags);
  return list;
}

ze_result_t releaseAndFinish(ze_command_list_handle_t list, std::span<uint32_t> flags) {
  std::atomic_ref(flags[0]).store(1);
  return finish(list);
}

TEST(SpinningKernel, IsReleasedByAnotherLaunch) {
  KernelGpu gpu("laptop");
  const std::span flags = gpu.zeros(2);
  ze_command_list_handle_t list = startSpinning(gpu, flags);
  gpu.run(gpu.kernel(increment()), {}, {flags});
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.text(), "");
}

TEST(SpinningKernel, DoesNotHoldUpAWaitThatDoesNotNeedIt) {
  KernelGpu gpu("devices: [{name: gpu, model: arc-b580}]");
  const std::span flags = gpu.zeros(2), source = gpu.zeros(1), target = gpu.zeros(1);
  ze_command_list_handle_t one = gpu.inOrderList();
  ze_command_list_handle_t two = gpu.inOrderList(0, 1);
  ze_event_handle_t filled = gpu.event();
  EXPECT_OK(gpu.append(one, gpu.kernel(spin()), {}, {flags}));
  EXPECT_OK(copy(one, target.data(), source.data(), 1, nullptr, {filled}));
  EXPECT_OK(fill(two, source.data(), 7, 1, filled));
  EXPECT_OK(zeEventHostSynchronize(filled, forever));
  EXPECT_OK(releaseAndFinish(one, flags));
  EXPECT_EQ(target[0], 7U);
  EXPECT_EQ(gpu.text(), "");
}

TEST(SpinningKernel, TellsTheHostOfEarlierWorkBeforeItEnds) {
  KernelGpu gpu("devices: [{name: gpu, model: arc-b580}]", {.grace = std::chrono::milliseconds(1)});
  const std::span flags = gpu.zeros(2), out = gpu.zeros(1);
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t one = gpu.inOrderList();
  ze_command_list_handle_t two = gpu.inOrderList(0, 1);
  EXPECT_OK(fill(one, memory, 7, 1));
  EXPECT_OK(gpu.append(one, gpu.kernel(spin()), {}, {flags}));
  while (std::atomic_ref(flags[1]).load() == 0)
    std::this_thread::yield();
  EXPECT_OK(copy(two, out.data(), memory, 1));
  EXPECT_OK(finish(two));
  EXPECT_OK(releaseAndFinish(one, flags));
  EXPECT_EQ(out[0], 7U);
  EXPECT_EQ(gpu.text(), "");
}

TEST(SpinningKernel, PassesOrderBothWaysBetweenItsListAndTheHost) {
  KernelGpu gpu("devices: [{name: gpu, model: arc-b580}]");
  const std::span flags = gpu.zeros(2), out = gpu.zeros(1);
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t one = gpu.inOrderList();
  ze_command_list_handle_t two = gpu.inOrderList(0, 1);
  EXPECT_OK(fill(one, memory, 1, 1));
  EXPECT_OK(gpu.append(one, gpu.kernel(spin()), {}, {flags}));
  EXPECT_OK(copy(one, out.data(), memory, 1));
  pollUntilSpinning(one, flags);
  EXPECT_OK(fill(two, memory, 7, 1));
  EXPECT_OK(finish(two));
  EXPECT_OK(releaseAndFinish(one, flags));
  EXPECT_EQ(out[0], 7U);
  EXPECT_EQ(gpu.text(), "");
}

TEST(SpinningKernel, LetsTheHostFillTheSourceOfACopyBehindIt) {
  KernelGpu gpu("laptop");
  const std::span flags = gpu.zeros(2), source = gpu.zeros(1), target = gpu.zeros(1);
  Assembly onlyReads = spin();
  onlyReads.body.erase(0, onlyReads.body.find("OpBranch"));
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.append(list, gpu.kernel(onlyReads), {}, {flags}));
  EXPECT_OK(copy(list, target.data(), source.data(), sizeof source[0]));
  source[0] = 7;
  EXPECT_OK(releaseAndFinish(list, flags));
  EXPECT_EQ(target[0], 7U);
  EXPECT_EQ(gpu.text(), "");
}

TEST(SpinningKernel, WorkItemsOfOneGroupTakeTurnsHoweverTheyPoll) {
  for (const std::string poll : {"OpAtomicLoad %i32 %a0 %c1 %c0", "OpAtomicIAdd %i32 %a0 %c1 %c0 %c0",
                                 "OpAtomicOr %i32 %a0 %c1 %c0 %c0", "OpLoad %i32 %a0 Volatile"}) {
    // while (*a0 != id) {} ++*a0
    const Assembly assembly{.parameters = {"p_i32"}, .body = R"(
      %id = OpUConvert %i32 %gid
      OpBranch %poll
      %poll = OpLabel
      %turn = )" + poll + R"(
      %waits = OpINotEqual %bool %turn %id
      OpBranchConditional %waits %poll %end
      %end = OpLabel
      %old = OpAtomicIIncrement %i32 %a0 %c1 %c0)"};
    KernelGpu gpu("laptop");
    const std::span turns = gpu.zeros(1);
    gpu.run(gpu.kernel(assembly), line(2, 32), {turns});
    EXPECT_EQ(turns[0], 64U) << poll;
  }
}

TEST(SpinningKernel, DoesNotKeepItsMachineFromBeingTornDown) {
  auto gpu = std::make_unique<KernelGpu>("laptop");
  ze_command_list_handle_t list = startSpinning(*gpu, gpu->zeros(2));
  EXPECT_RESULT(zeCommandListHostSynchronize(list, 0), NOT_READY);
  gpu.reset(); // would never return
}

class LoopWithAtomics : public testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    const Bytes bytes = openClModule("polling", GetParam());
    if (bytes.empty())
      GTEST_SKIP() << "OpenCL C needs clang-19, and llvm-spirv-19 or DPC++";
    module_ = gpu.build(bytes);
  }
  void TearDown() override { EXPECT_EQ(gpu.text(), ""); }
  ze_kernel_handle_t kernel(const std::string& name) { return gpu.kernel(module_, name.c_str()); }

  KernelGpu gpu{"laptop"};

private:
  ze_module_handle_t module_ = nullptr;
};
INSTANTIATE_TEST_SUITE_P(Builds, LoopWithAtomics, testing::Values("optimised", "debug"),
                         [](const auto& info) { return info.param; });

TEST_P(LoopWithAtomics, LetsOthersRunHoweverItsEndDependsOnThem) {
  for (const std::string way : {"with_a_time_out", "counting_only_sometimes", "behind_a_branch", "through_local_memory",
                                "through_a_private_array", "through_a_vote", "changing_memory", "swapping"}) {
    const std::span words = gpu.zeros(3);
    gpu.run(kernel("wait_" + way), line(70, 32), {words});
    EXPECT_EQ(words[1], 70U * 32) << way;
  }
}

TEST_P(LoopWithAtomics, CanWaitForAsManyWorkGroupsAsTheLimitSays) {
  const std::span words = gpu.zeros(3);
  gpu.run(kernel("wait_swapping"), line(1024, 1), {words});
  EXPECT_EQ(words[1], 1024U);
}

TEST_P(LoopWithAtomics, RunsInBatchesIfItWaitsForNobody) {
  for (const std::string name : {"append", "add_by_swapping"}) {
    const std::span tickets = gpu.zeros(128), words = gpu.zeros(2);
    gpu.run(kernel(name), line(1, 64), {tickets, words, gpu.array<uint32_t>({2, 5})});
    EXPECT_EQ(valuesOf(tickets.first(4)), (std::vector<uint32_t>{0, 16, 1, 17})) << name;
    EXPECT_EQ(valuesOf(words), (std::vector<uint32_t>{128, name == "append" ? 0U : 64 * 14})) << name;
  }
}

TEST_P(LoopWithAtomics, KeepsFewWorkGroupsAliveIfItIsOnlyLong) {
  const uint32_t few = 4 * std::thread::hardware_concurrency();
  const std::span words = gpu.zeros(3);
  gpu.run(kernel("long_loop"), line(20 * few, 8), {words});
  EXPECT_THAT(words[1], testing::AllOf(testing::Ge(1U), testing::Le(few)));
}

} // namespace
} // namespace zesim::test
