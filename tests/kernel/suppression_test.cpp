// What becomes of a launch whose fault is suppressed.

#include "tests/kernel/kernel_gpu.h"
#include "tests/scratch_folder.h"

#include <algorithm>

namespace zesim::test {
namespace {

/// Each work-item passes a 3 through its word of the local argument. Returns how many of them got it back.
size_t itemsThatFinish(KernelGpu& gpu, uint32_t items, size_t localBytes) {
  const Assembly assembly{.parameters = {"p_local", "p_i32"},
                          .body = "%element = OpPtrAccessChain %p_local %a0 %gid\n"
                                  "OpStore %element %c3\n"
                                  "OpControlBarrier %c2 %c2 %fence\n"
                                  "%kept = OpLoad %i32 %element\n"
                                  "%target = OpPtrAccessChain %p_i32 %a1 %gid\n"
                                  "OpStore %target %kept",
                          .declarations = "%p_local = OpTypePointer Workgroup %i32\n%fence = OpConstant %i32 272"};
  const std::span results = gpu.zeros(items);
  gpu.run(gpu.kernel(assembly), line(1, items), {LocalBytes{localBytes}, results});
  return static_cast<size_t>(std::ranges::count(results, 3U));
}

class SuppressedFault : public testing::TestWithParam<bool> {
protected:
  report::Options suppressing(const std::string& entry) {
    report::Options options;
    options.suppressionFile = folder_.write("known.yaml", "version: 1\nsuppressions: [" + entry + "]");
    options.strict = GetParam();
    return options;
  }

private:
  ScratchFolder folder_;
};

TEST_P(SuppressedFault, AnOverrunOfLocalMemoryGoesOnInItsPadding) {
  KernelGpu gpu("single", suppressing("rule: out-of-bounds"));
  EXPECT_EQ(itemsThatFinish(gpu, 256, 250), 256U) << "the padding ends at 1 KiB, and one word straddles its start";
  EXPECT_EQ(gpu.text(), "");
}

TEST_P(SuppressedFault, AnAbandonedLaunchIsNeverSilent) {
  KernelGpu gpu("single", suppressing("rule: out-of-bounds, rule: suspicious"));
  EXPECT_EQ(itemsThatFinish(gpu, 257, 250), 0U);
  EXPECT_EQ(gpu.rules(), "suspicious");
  EXPECT_TRUE(contains(gpu.text(), "abandoned at a suppressed fault"));
}

INSTANTIATE_TEST_SUITE_P(Strict, SuppressedFault, testing::Bool());

} // namespace
} // namespace zesim::test
