// What each model allows a kernel.

#include "support/text.h"
#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

TEST(KernelLimits, ArgumentsHaveAtMost2048Bytes) {
  KernelGpu gpu("single");
  Assembly assembly{.parameters = std::vector<std::string>(256, "i64")};
  gpu.kernel(assembly);
  EXPECT_EQ(gpu.text(), "");
  assembly.parameters.emplace_back("i8");
  const KernelGpu::Built built = gpu.tryBuild(assemble(assembly));
  EXPECT_RESULT(built.result, MODULE_BUILD_FAILURE);
  EXPECT_TRUE(contains(built.log, "2049 bytes of arguments"));
}

std::string findingsOfStoreAt(uint64_t offset, const std::string& model, const char* flags) {
  KernelGpu gpu("devices: [{name: gpu, model: " + model + ", max_allocation: 5 GiB}]");
  const Bytes bytes = assemble(
      {.parameters = {"p_i32", "i64"}, .body = "%element = OpPtrAccessChain %p_i32 %a0 %a1\nOpStore %element %c1"});
  ze_kernel_handle_t kernel = gpu.kernel(gpu.tryBuild(bytes, {.pBuildFlags = flags}).module);
  gpu.run(kernel, {}, {gpu.deviceMemory(0, 5 * GiB), offset / sizeof(uint32_t)});
  return gpu.rules();
}

TEST(KernelLimits, OffsetsFrom4GiBNeedABuildFlagOnSomeModels) {
  EXPECT_EQ(findingsOfStoreAt(4 * GiB - 4, "arc-a770", ""), "");
  EXPECT_EQ(findingsOfStoreAt(4 * GiB, "arc-a770", ""), "out-of-bounds");
  EXPECT_EQ(findingsOfStoreAt(4 * GiB, "arc-a770", "-ze-opt-greater-than-4GB-buffer-required"), "");
  EXPECT_EQ(findingsOfStoreAt(4 * GiB, "max-1100", ""), "");
}

} // namespace
} // namespace zesim::test
