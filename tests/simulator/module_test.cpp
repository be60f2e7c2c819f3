// What the driver itself does for modules and kernels. The compiler's tests are in tests/kernel.

#include "tests/kernel/kernel_gpu.h"

#include <set>

namespace zesim::test {
namespace {

ze_module_handle_t moduleWithACount(KernelGpu& gpu) {
  return gpu.build(assemble(Assembly{.annotations = R"(OpDecorate %count LinkageAttributes "count" Export)",
                                     .declarations = R"(%zero = OpConstantNull %i32
                                                        %count = OpVariable %p_i32 CrossWorkgroup %zero)"}));
}

TEST(ModuleVariables, KeepTheirModuleInUseWhileACopyIsPending) {
  KernelGpu gpu("single");
  ze_module_handle_t module = moduleWithACount(gpu);
  void* variable = nullptr;
  EXPECT_OK(zeModuleGetGlobalPointer(module, "count", nullptr, &variable));
  EXPECT_OK(fill(gpu.inOrderList(), static_cast<char*>(variable), 'x', 4));
  EXPECT_OK(zeModuleDestroy(module));
  EXPECT_EQ(gpu.rules(), "in-use");
}

TEST(ModuleVariables, StartAsZerosInRecycledMemory) {
  KernelGpu gpu("single");
  ze_command_list_handle_t list = gpu.immediateList(0, {.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS});
  std::set<void*> dirty;
  for (int i = 0; i < 3000; ++i) { // more than the quarantine holds
    char* memory = gpu.deviceMemory(0, 4);
    EXPECT_OK(fill(list, memory, 'x', 4));
    EXPECT_OK(zeMemFree(gpu.context, memory));
    dirty.insert(memory);
  }
  ze_module_handle_t module = moduleWithACount(gpu);
  void* variable = nullptr;
  EXPECT_OK(zeModuleGetGlobalPointer(module, "count", nullptr, &variable));
  ASSERT_TRUE(dirty.contains(variable));
  EXPECT_EQ(gpu.read(variable, 4), std::string(4, '\0'));
}

TEST(KernelName, ASizeOfZeroAsksForTheSizeAndWritesNothing) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel = gpu.kernel(Assembly{});
  char name[] = "unset";
  size_t size = 0;
  EXPECT_OK(zeKernelGetName(kernel, &size, name));
  EXPECT_EQ(size, 5);
  EXPECT_STREQ(name, "unset");
  EXPECT_OK(zeKernelGetName(kernel, &size, name));
  EXPECT_STREQ(name, "test");
}

TEST(TimeOut, CountsNeitherTheCompilerNorTheHostsTimeForAKernel) {
  KernelGpu gpu("single");
  const std::span count = gpu.zeros(1);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.append(list, gpu.kernel(increment()), line(4096, 256), {count}));
  EXPECT_OK(zeCommandListHostSynchronize(list, 2'000'000));
  EXPECT_EQ(count[0], 4096U * 256);
}

} // namespace
} // namespace zesim::test
