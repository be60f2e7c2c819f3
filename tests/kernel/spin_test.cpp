// Kernels that wait for memory to change.

#include "tests/kernel/kernel_gpu.h"

#include <algorithm>
#include <atomic>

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

ze_command_list_handle_t startSpinning(KernelGpu& gpu, std::span<uint32_t> flags) {
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.append(list, gpu.kernel(spin()), {}, {flags}));
  while (std::atomic_ref(flags[1]).load() == 0)
    EXPECT_RESULT(zeCommandListHostSynchronize(list, 1000000), NOT_READY);
  return list;
}

TEST(SpinningKernel, IsReleasedByAnotherLaunch) {
  KernelGpu gpu("single");
  const std::span flags = gpu.zeros(2);
  ze_command_list_handle_t list = startSpinning(gpu, flags);
  gpu.run(gpu.kernel(increment()), {}, {flags});
  EXPECT_OK(finish(list));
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
    KernelGpu gpu("single");
    const std::span turns = gpu.zeros(1);
    gpu.run(gpu.kernel(assembly), line(2, 32), {turns});
    EXPECT_EQ(turns[0], 64U) << poll;
  }
}

TEST(SpinningKernel, DoesNotKeepItsMachineFromBeingTornDown) {
  auto gpu = std::make_unique<KernelGpu>("single");
  ze_command_list_handle_t list = startSpinning(*gpu, gpu->zeros(2));
  EXPECT_RESULT(zeCommandListHostSynchronize(list, 0), NOT_READY);
  gpu.reset(); // would never return
}

} // namespace
} // namespace zesim::test
