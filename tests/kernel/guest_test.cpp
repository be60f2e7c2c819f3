// The compiler and kernels as guests in a program that has a floating-point mode of its own, or that forks.

#include "tests/kernel/kernel_gpu.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cfenv>
#include <cmath>
#include <thread>
#include <xmmintrin.h>

namespace zesim::test {
namespace {

using namespace std::chrono_literals;

class HostMode : public testing::Test {
protected:
  void SetUp() override { std::fesetenv(FE_DFL_ENV); }
  void TearDown() override { std::fesetenv(FE_DFL_ENV); }

  /// Builds, compiles and launches on this thread. The operation takes the argument in %x0, or as the constant %k.
  std::vector<uint64_t> evaluate(const std::string& operation, const char* constant = "0") {
    Assembly assembly = elementwise({"f64", "f64"}, "%result = " + operation);
    assembly.declarations = fmt::format("%k = OpConstant %f64 {}", constant);
    const std::span results = gpu.zeros<uint64_t>(arguments.size());
    gpu.run(gpu.kernel(assembly), line(1, 16), {results, arguments});
    return valuesOf(results);
  }

  KernelGpu gpu{"max1100x4"};
  std::span<double> arguments = gpu.array<double>({0.5, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16});
};

TEST_F(HostMode, RoundingReachesNeitherTheLibraryNorConstants) {
  const std::vector nearest = evaluate("OpExtInst %f64 %cl cbrt %x0");
  std::fesetround(FE_DOWNWARD);
  EXPECT_EQ(evaluate("OpExtInst %f64 %cl cbrt %x0"), nearest);
  EXPECT_EQ(evaluate("OpExtInst %f64 %cl sqrt %k", "2")[0], std::bit_cast<uint64_t>(0x1.6a09e667f3bcdp0));
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  EXPECT_EQ(_MM_GET_ROUNDING_MODE(), unsigned{_MM_ROUND_DOWN});
}

TEST_F(HostMode, FlushingDoesNotReachConstants) {
  _mm_setcsr(_mm_getcsr() | 0x8040);
  EXPECT_EQ(evaluate("OpExtInst %f64 %cl sqrt %k", "0x1p-1060")[0], std::bit_cast<uint64_t>(0x1p-530));
}

TEST_F(HostMode, NoTrapIsRaisedAndNoFlagIsLeft) {
  constexpr int serious = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  for (const int traps : {0, serious}) {
    feenableexcept(traps);
    EXPECT_EQ(evaluate("OpExtInst %f64 %cl tanpi %x0")[0], std::bit_cast<uint64_t>(double{INFINITY}));
    EXPECT_EQ(evaluate("OpFDiv %f64 %x0 %k")[0], std::bit_cast<uint64_t>(double{INFINITY}));
    evaluate("OpExtInst %f64 %cl sqrt %k", traps == 0 ? "-1" : "-2");
    EXPECT_EQ(std::fetestexcept(serious), 0);
    EXPECT_EQ(fegetexcept(), traps);
  }
}

/// On the process's own machine, since a Simulation takes no part in forks. One thread loads the compiler, builds and
/// compiles, while the other keeps forking children that do the same.
void forkWhileCompiling() {
  alarm(120);
  setenv("ZESIM_TOPOLOGY", "single", 1);
  setenv("ZESIM_KERNEL_CACHE", "off", 1);
  uint32_t one = 1;
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  EXPECT_OK(zeDriverGet(&one, &driver));
  EXPECT_OK(zeDeviceGet(driver, &one, &device));
  EXPECT_OK(zeContextCreate(driver, &contextDesc, &context));

  const Bytes spirv = assemble(Assembly{});
  std::atomic<ze_module_handle_t> shared = nullptr;
  const auto compile = [&] {
    const ze_module_desc_t moduleDesc{
        .stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = spirv.size(), .pInputModule = spirv.data()};
    const ze_kernel_desc_t kernelDesc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "test"};
    const ze_command_list_desc_t listDesc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    const ze_group_count_t groups{1, 1, 1};
    ze_module_handle_t module = shared;
    ze_kernel_handle_t kernel = nullptr;
    ze_command_list_handle_t list = nullptr;
    if (!module) {
      EXPECT_OK(zeModuleCreate(context, device, &moduleDesc, &module, nullptr));
    }
    shared = module;
    EXPECT_OK(zeKernelCreate(module, &kernelDesc, &kernel));
    EXPECT_OK(zeCommandListCreate(context, device, &listDesc, &list));
    for (const uint32_t size : {1U, 4U, 16U}) {
      EXPECT_OK(zeKernelSetGroupSize(kernel, size, 1, 1));
      EXPECT_OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    }
  };

  std::atomic<bool> compiled = false;
  std::thread compiler([&] { compile(), compiled = true; });
  std::vector<pid_t> children;
  const auto forkToCompile = [&] {
    if (children.emplace_back(fork()) == 0) {
      alarm(60);
      compile();
      _exit(testing::Test::HasFailure() ? 1 : 0);
    }
  };
  for (; !compiled && children.size() < 12; std::this_thread::sleep_for(1ms))
    forkToCompile();
  compiler.join();
  forkToCompile(); // ThreadSanitizer watches the child only if the parent has one thread
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST(ForkDeathTest, LeavesTheChildAbleToCompile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(forkWhileCompiling(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace zesim::test
