// Calls through pointers that the host or a kernel took.

#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

const std::string pointerTypes =
    "%unary = OpTypeFunction %i32 %i32\n%p_unary = OpTypePointer CodeSectionINTEL %unary\n";

std::string function(const std::string& name, const std::string& body) {
  return "%" + name + " = OpFunction %i32 None %unary\n%" + name + "_x = OpFunctionParameter %i32\n%" + name +
         "_l = OpLabel\n%" + name + "_y = " + body + "\nOpReturnValue %" + name + "_y\nOpFunctionEnd\n";
}

/// Each work-item calls its own pointer with 3.
Assembly caller() {
  Assembly assembly = elementwise({"i32", "i64"}, "%callee = OpConvertUToPtr %p_unary %x0\n"
                                                  "%result = OpFunctionPointerCallINTEL %i32 %callee %c3");
  for (const std::string name : {"twice", "square", "endless"})
    assembly.annotations += "OpDecorate %" + name + " LinkageAttributes \"" + name + "\" Export\n";
  assembly.declarations += pointerTypes + function("twice", "OpIAdd %i32 %twice_x %twice_x") +
                           function("square", "OpIMul %i32 %square_x %square_x") +
                           function("endless", "OpFunctionCall %i32 %endless %endless_x");
  return assembly;
}

class FunctionPointer : public testing::Test {
protected:
  static void* pointerTo(ze_module_handle_t owner, const char* name) {
    void* pointer = nullptr;
    EXPECT_OK(zeModuleGetFunctionPointer(owner, name, &pointer));
    return pointer;
  }
  std::vector<uint32_t> call(const std::vector<void*>& pointers) {
    const std::span results = gpu.zeros(pointers.size());
    gpu.run(gpu.kernel(module), line(1, static_cast<uint32_t>(pointers.size())), {results, gpu.array(pointers)});
    return valuesOf(results);
  }

  KernelGpu gpu{"dual-dgpu-no-p2p"};
  ze_module_handle_t module = gpu.build(assemble(caller()));
};

TEST_F(FunctionPointer, NeighboursReachDifferentFunctions) {
  void *twice = pointerTo(module, "twice"), *square = pointerTo(gpu.build(assemble(caller())), "square");
  EXPECT_EQ(call({twice, square, square, twice}), (std::vector<uint32_t>{6, 9, 9, 6}));
  EXPECT_EQ(twice, pointerTo(module, "twice"));
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(FunctionPointer, EndsWithItsModule) {
  ze_module_handle_t other = gpu.build(assemble(caller()));
  void* stale = pointerTo(other, "twice");
  EXPECT_OK(zeModuleDestroy(other));
  call({stale});
  EXPECT_EQ(gpu.rules(), "use-after-free");
}

TEST_F(FunctionPointer, OthersThatCannotBeCalledAreNamed) {
  call({nullptr});
  call({pointerTo(gpu.build(assemble(caller()), 1), "twice")});
  call({pointerTo(module, "endless")});
  EXPECT_EQ(gpu.rules(), "out-of-bounds, peer-unreachable, kernel-unsupported");
}

TEST_F(FunctionPointer, AKernelMadeAfterALinkReachesTheLinkedFunctions) {
  Assembly library = elementwise({"i32"}, "%result = OpCopyObject %i32 %c0");
  library.annotations += "OpDecorate %less LinkageAttributes \"less\" Export\n";
  library.declarations += pointerTypes + function("less", "OpISub %i32 %less_x %c1");
  std::string text = textOf(library);
  std::array modules{module, gpu.build(assemble(text.replace(text.find("\"test\""), 6, "\"own\"")))};
  gpu.kernel(module);
  EXPECT_OK(zeModuleDynamicLink(2, modules.data(), nullptr));
  EXPECT_EQ(call({pointerTo(modules[1], "less")}), std::vector<uint32_t>{2});
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(FunctionPointer, DataIsNoFunction) {
  char* data = gpu.hostMemory();
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], data, 8));
  call({data});
  EXPECT_TRUE(contains(gpu.text(), "a pointer that leads to no function"));
}

} // namespace
} // namespace zesim::test
