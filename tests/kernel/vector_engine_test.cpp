// What is refused or found in kernels for the matrix engines and in ESIMD. tests/sycl/accelerators has their results.

#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

/// Multiplies a tile of bytes by itself and stores the product. The assembler knows these instructions only by number.
Assembly product(int columns) {
  const std::string n = "%k" + std::to_string(columns);
  return {.parameters = {"p_i8", "p_i32"},
          .body = "%p = OpCopyObject %p_i8 %a0\n!0x00061169 %ma %a %p %c0 %k32\n!0x00061169 %mb %b %p %c1 %k32\n"
                  "%ones = OpCompositeConstruct %mc %c1\n%c = OpCopyObject %mc %ones\n!0x0006116B %mc %d %a %b %c\n"
                  "%q = OpCopyObject %p_i32 %a1\n!0x0005116A %q %d %c0 " +
                  n,
          .declarations = "%k8 = OpConstant %i32 8\n%k16 = OpConstant %i32 16\n%k32 = OpConstant %i32 32\n"
                          "%spare = OpTypeSampler\n!0x00071168 %ma %i8 %c3 %k8 %k32 %c0\n"
                          "!0x00071168 %mb %i8 %c3 %k32 " +
                          n + " %c1\n!0x00071168 %mc %i32 %c3 %k8 " + n + " %c2"};
}

TEST(Matrices, EachModelHasItsOwnShapes) {
  EXPECT_OK(KernelGpu("single").tryBuild(assemble(product(8))).result);
  EXPECT_OK(KernelGpu("max1100x4").tryBuild(assemble(product(16))).result);
  EXPECT_TRUE(contains(KernelGpu("max1100x4").tryBuild(assemble(product(8))).log, "M = 8, N = 8 and K = 32"));
  EXPECT_TRUE(contains(KernelGpu("single").tryBuild(assemble(product(16))).log, "does not offer"));
  EXPECT_TRUE(contains(KernelGpu("laptop").tryBuild(assemble(product(8))).log, "no matrix engines"));
}

TEST(Matrices, EveryElementIsChecked) {
  for (const size_t missing : {0U, 1U}) {
    KernelGpu gpu("single");
    const std::span sums = gpu.zeros(64);
    gpu.run(gpu.kernel(product(8)), line(1, 8), {gpu.array(std::vector<uint8_t>(256 - missing, 2)), sums});
    EXPECT_EQ(gpu.rules(), missing == 0 ? "" : "out-of-bounds");
    EXPECT_EQ(sums[63], missing == 0 ? 129U : 0U);
  }
}

/// An ESIMD kernel with 16 bytes of local memory. It calls the intrinsic as if to write a word at the offset %a0.
Assembly localStore(const std::string& intrinsic) {
  return {.parameters = {"i32"},
          .body = "%none = OpFunctionCall %void %intrinsic %yes %c2 %c0 %local %c0 %a0 %c4",
          .annotations =
              "OpExecutionMode %test SharedLocalMemorySizeINTEL 16\nOpDecorate %test VectorComputeFunctionINTEL\n"
              "OpDecorate %intrinsic LinkageAttributes \"llvm.genx." +
              intrinsic + "\" Import",
          .declarations = "%yes = OpConstantTrue %bool\n%local = OpConstant %i32 254\n%any = OpTypeFunction %void\n"
                          "%intrinsic = OpFunction %void None %any\nOpFunctionEnd"};
}

TEST(ExplicitSimd, OffsetsIntoLocalMemoryAreChecked) {
  for (const uint32_t offset : {12U, 13U, UINT32_MAX - 3}) {
    KernelGpu gpu("single");
    gpu.run(gpu.kernel(localStore("scatter.scaled.v1i1.v1i32.v1f32")), {}, {offset});
    EXPECT_EQ(gpu.rules(), offset == 12 ? "" : "out-of-bounds") << offset;
  }
}

TEST(ExplicitSimd, AnIntrinsicThatIsLeftOutIsNamed) {
  KernelGpu gpu("single");
  EXPECT_TRUE(contains(gpu.tryBuild(assemble(localStore("raw.send2.v8i32.v16i1"))).log,
                       "the ESIMD intrinsic raw.send2, which"));
  EXPECT_EQ(gpu.rules(), "kernel-unsupported");
}

} // namespace
} // namespace zesim::test
