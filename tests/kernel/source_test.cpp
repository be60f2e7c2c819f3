// OpenCL C as a module format, and the names that findings give to kernels.

#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

using OpenClSource = WithOpenClC;

TEST_F(OpenClSource, TakesDefinitionsAndIgnoresTheFlagsOfAGpusCompiler) {
  KernelGpu gpu("single");
  const KernelGpu::Built built = gpu.tryBuildSource(
      "#warning look here\nkernel void test(global uint* out) { *out = A + B + __OPENCL_VERSION__; }",
      "-ze-opt-large-register-file -D A=4 -cl-intel-256-GRF-per-thread\t-DB=\"2 * 8\" -cl-mad-enable");
  EXPECT_TRUE(contains(built.log, "warning: look here"));
  const std::span out = gpu.zeros(1);
  gpu.run(gpu.kernel(built.module), {}, {out});
  EXPECT_EQ(out[0], 320U);
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(OpenClSource, AnErrorIsInTheLogAndOnlyWarns) {
  KernelGpu gpu("single");
  const KernelGpu::Built built = gpu.tryBuildSource("\nkernel void test() { missing = 1; }");
  EXPECT_RESULT(built.result, MODULE_BUILD_FAILURE);
  EXPECT_TRUE(contains(built.log, ":2:22: error: use of undeclared identifier 'missing'"));
  EXPECT_EQ(gpu.rules(), "suspicious");
  EXPECT_TRUE(contains(gpu.text(), "undeclared identifier"));
}

TEST_F(OpenClSource, SeesWhetherTheDeviceHasDoubles) {
  const std::string source = "#ifdef cl_khr_fp64\n#error has doubles\n#endif\nkernel void test() {}";
  EXPECT_OK(KernelGpu("single").tryBuildSource(source).result);
  EXPECT_TRUE(contains(KernelGpu("max1100x4").tryBuildSource(source).log, "has doubles"));
}

TEST_F(OpenClSource, LanesMeetAfterAnInnerLoopThatSharesItsHeader) {
  for (const auto& [meeting, expected] : {std::pair{"sub_group_broadcast(v, 0)", 9U},
                                          {"sub_group_reduce_add(v)", 16 * 9U},
                                          {"work_group_reduce_max(v)", 9U}}) {
    KernelGpu gpu("single");
    const KernelGpu::Built built = gpu.tryBuildSource(std::string(R"(
      __attribute__((intel_reqd_sub_group_size(16))) kernel void test(global uint* in, global uint* out) {
        global uint* next = in + 16 * get_local_id(0);
        uint v, met;
        do {
          do v = *next++; while (v == 0);
          met = )") + meeting + R"(;
        } while (v != 9);
        out[get_global_id(0)] = met;
      })");
    const std::span in = gpu.zeros(16 * 16), out = gpu.zeros(16);
    for (size_t item = 0; item < 16; ++item) {
      in[16 * item + (item + 1) % 5] = 1;
      in[16 * item + 5 + (item + 2) % 3] = 9;
    }
    gpu.run(gpu.kernel(built.module), line(1, 16), {in, out});
    EXPECT_EQ(valuesOf(out), std::vector<uint32_t>(16, expected)) << meeting;
    EXPECT_EQ(gpu.text(), "");
  }
}

TEST(DotProductUnits, AreReportedByModel) {
  for (const auto& [model, flags] : {std::pair{"max-1100", 3U}, {"arc-a770", 3U}, {"meteor-lake", 1U}}) {
    const Gpu gpu(std::string("devices: [{name: gpu, model: ") + model + "}]");
    struct {
      uint32_t stype = 0x30013;
      void* next = nullptr;
      uint32_t flags = 0;
    } units;
    ze_device_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, .pNext = &units};
    EXPECT_OK(zeDeviceGetModuleProperties(gpu.devices[0], &properties));
    EXPECT_EQ(units.flags, flags) << model;
  }
}

std::string findingAbout(const std::string& symbol) {
  std::string text = textOf(increment());
  text.replace(text.find("\"test\"") + 1, 4, symbol);
  KernelGpu gpu("single");
  gpu.run(gpu.kernel(gpu.build(assemble(text)), symbol.c_str()), {}, {uint64_t{0}});
  return gpu.text();
}

TEST(KernelNames, AreAsAPersonWouldWriteThem) {
  EXPECT_TRUE(
      contains(findingAbout("_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1E5ScaleIfLi3EEEE"),
               "kernel Scale<float, 3> on gpu"));
  EXPECT_TRUE(
      contains(findingAbout("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E4Step"), "kernel main::'lambda'::Step on"));
  const std::string longPart = "150" + std::string(150, 'x');
  EXPECT_TRUE(
      contains(findingAbout("_ZTSN3dpl4SortI4PairI" + longPart + "EiEE"), "kernel dpl::Sort<Pair<...>, int> on"));
}

} // namespace
} // namespace zesim::test
