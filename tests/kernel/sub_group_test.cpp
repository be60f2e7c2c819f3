// The size of the sub-groups of a kernel that requires none, and code that assumes another.

#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

uint32_t sizeOn(const std::string& model, bool shuffles, uint32_t option = 0, const std::string& findings = "") {
  report::Options options;
  options.subGroupSize = option;
  KernelGpu gpu("devices: [{name: gpu, model: " + model + "}]", options);
  const std::span sums = gpu.zeros(32);
  const std::string one =
      shuffles ? "%one = OpSubgroupShuffleXorINTEL %i32 %c1 %c1\n" : "%one = OpCopyObject %i32 %c1\n";
  gpu.run(gpu.kernel(elementwise({"i32"}, one + "%result = OpGroupIAdd %i32 %c3 Reduce %one")), line(1, 32), {sums});
  EXPECT_EQ(gpu.rules(), findings);
  return sums[0];
}

TEST(SubGroupSize, FollowsTheModelsCompiler) {
  EXPECT_EQ(sizeOn("max-1100", true), 32U);
  EXPECT_EQ(sizeOn("arc-a770", false), 32U);
  EXPECT_EQ(sizeOn("arc-a770", true), 16U);
  EXPECT_EQ(sizeOn("arc-a770, default_sub_group_size: 8", true), 8U);
  EXPECT_EQ(sizeOn("arc-a770, narrow_shuffles: false", true), 32U);
}

TEST(SubGroupSize, AnOptionOverridesItWhereTheDeviceCan) {
  EXPECT_EQ(sizeOn("arc-a770", true, 32), 32U);
  EXPECT_EQ(sizeOn("max-1100", false, 16), 16U);
  EXPECT_EQ(sizeOn("max-1100", false, 8, "suspicious"), 32U);
}

TEST(SubGroup, SeesItsOwnWritesAfterAShuffleOrCollective) {
  for (const std::string meet : {"OpSubgroupShuffleINTEL %i32 %c0 %c1", "OpGroupIAdd %i32 %c3 Reduce %c0",
                                 "OpGroupNonUniformIAdd %i32 %c3 Reduce %c0"}) {
    KernelGpu gpu("single");
    const std::span results = gpu.zeros(8), words = gpu.zeros(9);
    gpu.run(gpu.kernel(elementwise({"i32", "i32"}, "%own = OpPtrAccessChain %p_i32 %a1 %gid\n"
                                                   "%next = OpPtrAccessChain %p_i32 %own %c1\n"
                                                   "%before = OpLoad %i32 %next\n%first = " +
                                                       meet +
                                                       "\n%changed = OpIAdd %i32 %before %c1\nOpStore %own %changed\n"
                                                       "%second = " +
                                                       meet + "\n%result = OpLoad %i32 %next")),
            line(1, 8), {results, words});
    EXPECT_EQ(valuesOf(results), (std::vector<uint32_t>{1, 1, 1, 1, 1, 1, 1, 0})) << meet;
  }
}

/// In sub-groups of 16. The operation may use %id, and %far, which the compiler does not know.
std::string findingsOfShuffle(const std::string& operation, uint32_t far, uint32_t items = 32) {
  KernelGpu gpu("single");
  Assembly assembly =
      elementwise({"i32", "i32"}, "%id = OpUConvert %i32 %gid\n%far = OpLoad %i32 %a1\n%result = " + operation);
  assembly.declarations += "\n%c16 = OpConstant %i32 16";
  gpu.run(gpu.kernel(assembly), line(1, items), {gpu.zeros(32), gpu.array(std::vector(32, far))});
  return gpu.rules();
}

TEST(StrayShuffle, IsOneInWhichAWholeSubGroupReadsFromOutside) {
  for (const char* operation :
       {"OpSubgroupShuffleXorINTEL %i32 %id %far", "OpSubgroupShuffleINTEL %i32 %id %far",
        "OpSubgroupShuffleINTEL %i32 %id %x0", "OpSubgroupShuffleDownINTEL %i32 %id %id %far"}) {
    EXPECT_EQ(findingsOfShuffle(operation, 16), "suspicious") << operation;
    EXPECT_EQ(findingsOfShuffle(operation, 15), "") << operation;
    EXPECT_EQ(findingsOfShuffle(operation, 16, 4), "") << operation;
  }
  EXPECT_EQ(findingsOfShuffle("OpSubgroupShuffleXorINTEL %i32 %id %c16", 0), "suspicious");
  EXPECT_EQ(findingsOfShuffle("OpSubgroupShuffleDownINTEL %i32 %id %x0 %far", 16), "") << "it reads the second operand";
}

} // namespace
} // namespace zesim::test
