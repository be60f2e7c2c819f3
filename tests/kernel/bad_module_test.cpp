// Modules that are malformed, or that need what is not there, give a build log and an error.

#include "tests/kernel/kernel_gpu.h"

#include <cstring>
#include <random>

namespace zesim::test {
namespace {

Bytes sample() {
  Assembly assembly = elementwise({"f32", "f32"}, R"(
    %small = OpFOrdLessThan %bool %x0 %one
    OpBranchConditional %small %then %end
    %then = OpLabel
    %sine = OpExtInst %f32 %cl sin %x0
    %entry1 = OpInBoundsPtrAccessChain %p_constant %table %c0 %c1
    %looked = OpLoad %f32 %entry1
    %sum = OpFAdd %f32 %sine %looked
    OpBranch %end
    %end = OpLabel
    %result = OpPhi %f32 %x0 %entry %sum %then)");
  assembly.declarations = R"(
    %one = OpConstant %f32 1
    %pair = OpTypeArray %f32 %c2
    %p_pair = OpTypePointer UniformConstant %pair
    %p_constant = OpTypePointer UniformConstant %f32
    %ones = OpConstantComposite %pair %one %one
    %table = OpVariable %p_pair UniformConstant %ones)";
  return assemble(assembly);
}

Bytes withWord(Bytes bytes, size_t index, uint32_t word) {
  std::memcpy(&bytes.at(4 * index), &word, sizeof word);
  return bytes;
}

void expectRefused(const Bytes& bytes, const char* rule, const std::string& reason, const char* topology = "single") {
  KernelGpu gpu(topology);
  const KernelGpu::Built built = gpu.tryBuild(bytes);
  EXPECT_RESULT(built.result, MODULE_BUILD_FAILURE) << reason;
  EXPECT_TRUE(contains(built.log, reason));
  EXPECT_EQ(gpu.rules(), rule) << reason;
}

void expectInvalid(const Assembly& assembly, const std::string& reason) {
  expectRefused(assemble(assembly), "invalid-argument", reason);
}

TEST(BadModule, HeadersAreChecked) {
  expectRefused(Bytes(64, 'x'), "invalid-argument", "not SPIR-V");
  expectRefused(withWord(sample(), 1, 0x20000), "invalid-argument", "version 2.0");
  expectRefused(withWord(sample(), 3, UINT32_MAX), "invalid-argument", "id bound");
  expectRefused(withWord(sample(), 3, 5), "invalid-argument", "bound of 5");
  expectRefused(withWord(sample(), 5, 17), "invalid-argument", "OpCapability at word 5 has a length of zero");
}

TEST(BadModule, EveryTruncationIsNoticed) {
  const Bytes whole = sample();
  KernelGpu gpu("single");
  for (size_t size = 1; size < whole.size(); ++size) {
    const KernelGpu::Built built = gpu.tryBuild({whole.begin(), whole.begin() + static_cast<ptrdiff_t>(size)});
    // Cut just before its entry point, it is a valid module with nothing in it.
    uint32_t kernels = 0;
    if (built.result == ZE_RESULT_SUCCESS &&
        zeModuleGetKernelNames(built.module, &kernels, nullptr) == ZE_RESULT_SUCCESS && kernels == 0)
      continue;
    ASSERT_EQ(built.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE) << size;
    ASSERT_TRUE(contains(built.log, "error: "));
  }
}

TEST(BadModule, WrongIdsAndTypesAreNamed) {
  expectInvalid({.body = "%sum = OpIAdd %i32 %c1 %missing"}, "the module does not define it");
  expectInvalid({.body = "%sum = OpIAdd %i32 %c1 %i32"}, "is not a value");
  expectInvalid({.body = "%sum = OpIAdd %i32 %c1 %gid"}, "a 64-bit integer stands where a 32-bit integer is needed");
  expectInvalid({.body = "%sum = OpFAdd %i32 %c1 %c1"}, "OpFAdd at word");
  expectInvalid({.body = "%gid = OpIAdd %i32 %c1 %c1"}, "is already defined");
  expectInvalid({.body = "%part = OpCompositeExtract %i64 %ids 3"}, "index 3 is outside");
  expectInvalid({.body = "OpStore %c1 %c1"}, "where a pointer is needed");
  expectInvalid({.body = "OpBranch %c1\n%next = OpLabel"}, "is not a block");
  expectInvalid({.body = "%next = OpLabel"}, "does not end in a branch");
  expectInvalid({.body = R"(%first = OpIEqual %bool %gid %gid
                            OpBranchConditional %first %then %end
                            %then = OpLabel
                            %value = OpIAdd %i64 %gid %gid
                            OpBranch %end
                            %end = OpLabel
                            %use = OpIAdd %i64 %value %value)"},
                "on a path that does not define it");
}

TEST(BadModule, AbsurdSizesAreRefusedAtOnce) {
  const std::string huge = "%most = OpConstant %i32 4294967295\n%row = OpTypeArray %i32 %most\n";
  expectInvalid({.declarations = huge + "%square = OpTypeArray %row %most"}, "exceed the limit");
  expectInvalid({.declarations = huge + "%p = OpTypePointer UniformConstant %row\n%v = OpVariable %p UniformConstant"},
                "exceed the limit of 256 MiB");
  expectInvalid({.body = "%use = OpCopyObject %p %v",
                 .declarations = huge + "%p = OpTypePointer Workgroup %row\n%v = OpVariable %p Workgroup"},
                "bytes of local memory");
  std::string nested = "%s0 = OpTypeStruct %i32\n";
  std::string doubling =
      "%plain = OpTypeFunction %void\n%g0 = OpFunction %void None %plain\n%l0 = OpLabel\nOpReturn\nOpFunctionEnd\n";
  for (int level = 1; level < 300; ++level) {
    const std::string n = std::to_string(level), call = " = OpFunctionCall %void %g" + std::to_string(level - 1) + "\n";
    nested += "%s" + n + " = OpTypeStruct %s" + std::to_string(level - 1) + "\n";
    doubling += "%g" + n + " = OpFunction %void None %plain\n%l" + n + " = OpLabel\n%x" + n + call + "%y" + n + call +
                "OpReturn\nOpFunctionEnd\n";
  }
  expectInvalid({.declarations = nested}, "nested deeper");
  expectRefused(assemble(Assembly{.body = "%call = OpFunctionCall %void %g299", .declarations = doubling}),
                "kernel-unsupported", "once its calls are inlined");
}

TEST(BadModule, DamageAnywhereIsRefusedOrRuns) {
  const Bytes whole = sample();
  KernelGpu gpu("single");
  std::mt19937 random(1);
  const std::span data = gpu.zeros<float>(16);
  unsigned refused = 0, ran = 0;
  for (int round = 0; round < 600; ++round) {
    Bytes damaged = whole;
    damaged[random() % whole.size() / 2 * 2] = static_cast<uint8_t>(random() % 64);
    const KernelGpu::Built built = gpu.tryBuild(damaged);
    const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "test"};
    ze_kernel_handle_t kernel = nullptr;
    refused += built.result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE && !built.log.empty();
    if (built.result != ZE_RESULT_SUCCESS || ran == 30 ||
        zeKernelCreate(built.module, &desc, &kernel) != ZE_RESULT_SUCCESS)
      continue;
    gpu.run(kernel, line(1, 16), {data, data});
    ++ran;
  }
  EXPECT_GT(refused, 300U);
  EXPECT_EQ(ran, 30U);
}

Assembly pipeQuery() {
  return {.body = "%count = OpGetNumPipePackets %i32 %none %c4 %c4",
          .declarations = "%pipe = OpTypePipe ReadOnly\n%none = OpUndef %pipe"};
}

TEST(UnsupportedKernel, TheInstructionIsNamed) {
  expectRefused(assemble(pipeQuery()), "kernel-unsupported", "kernel test uses OpGetNumPipePackets");
  expectRefused(assemble(Assembly{.body = "%again = OpFunctionCall %void %test"}), "kernel-unsupported", "recursion");
  expectRefused(assemble(Assembly{.body = "%none = OpUndef %matrix",
                                  .declarations = "%spare = OpTypeSampler\n!0x000717E7 %matrix %f32 %c4 %c4 %c0 %c3"}),
                "kernel-unsupported", "OpTypeJointMatrixINTEL");
}

TEST(UnsupportedKernel, ArithmeticRoundsOnlyToNearest) {
  const auto module = [](const std::string& operation, const std::string& annotation) {
    Assembly assembly = elementwise({"f32", "f32"}, "%result = " + operation);
    assembly.annotations = annotation;
    return assemble(assembly);
  };
  const std::string add = "OpFAdd %f32 %x0 %x0", upwards = "OpDecorate %result FPRoundingMode RTP";
  expectRefused(module(add, upwards), "kernel-unsupported", "OpFAdd that rounds other than to nearest");
  expectRefused(module("OpExtInst %f32 %cl fma %x0 %x0 %x0", upwards), "kernel-unsupported", "rounds other than");
  expectRefused(module(add, "OpExecutionMode %test RoundingModeRTZ 32"), "kernel-unsupported", "an execution mode");
  EXPECT_OK(KernelGpu("single").tryBuild(module(add, "OpDecorate %result FPRoundingMode RTE")).result);
}

TEST(UnsupportedKernel, DoesNotTakeTheOthersOfItsModuleWithIt) {
  Assembly assembly = pipeQuery();
  assembly.annotations = R"(OpEntryPoint Kernel %other "other")";
  assembly.declarations +=
      "\n%plain = OpTypeFunction %void\n%other = OpFunction %void None %plain\n%l = OpLabel\nOpReturn\nOpFunctionEnd";
  KernelGpu gpu("single");
  ze_module_handle_t module = gpu.build(assemble(assembly));
  gpu.run(gpu.kernel(module, "other"), {}, {});
  EXPECT_EQ(gpu.text(), "");
  const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "test"};
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_RESULT(zeKernelCreate(module, &desc, &kernel), MODULE_BUILD_FAILURE);
  EXPECT_EQ(gpu.rules(), "kernel-unsupported");
}

TEST(RefusedKernel, DoublesNeedADeviceThatHasThem) {
  const Bytes adds = assemble(elementwise({"f64", "f64"}, "%result = OpFAdd %f64 %x0 %x0"));
  expectRefused(adds, "invalid-argument", "Double type is not supported on this platform");
  expectRefused(assemble(elementwise({"f64", "i32"}, "%result = OpConvertUToF %f64 %x0")), "invalid-argument",
                "Double");
  expectRefused(assemble(elementwise({"f64", "f32"}, "%result = OpFConvert %f64 %x0")), "invalid-argument", "Double");
  EXPECT_OK(KernelGpu("max1100x4").tryBuild(adds).result);
  EXPECT_OK(
      KernelGpu("single").tryBuild(assemble(elementwise({"f64", "f64"}, "%result = OpCopyObject %f64 %x0"))).result);
}

TEST(RefusedKernel, SubGroupsMustHaveASizeOfTheDevice) {
  const Bytes eight = assemble(Assembly{.annotations = "OpExecutionMode %test SubgroupSize 8"});
  expectRefused(eight, "invalid-argument", "requires sub-groups of 8", "max1100x4");
  EXPECT_OK(KernelGpu("single").tryBuild(eight).result);
}

} // namespace
} // namespace zesim::test
