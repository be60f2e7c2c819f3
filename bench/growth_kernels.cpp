// How the cost of building, compiling and running kernels grows with each thing that they can have many of.

#include "bench/growth.h"
#include "bench/session.h"
#include "tests/kernel/assembly.h"

#include <fmt/core.h>

#include <cstdlib>

namespace zesim::bench {
namespace {

using test::Assembly;

/// The text for each number below `count`, with that number for {0} and the next for {1}.
std::string repeated(size_t count, const std::string& text) {
  std::string all;
  for (size_t number = 0; number < count; ++number)
    all += fmt::format(fmt::runtime(text), number, number + 1) + "\n";
  return all;
}

/// A device on which a first launch has loaded the compiler. Every argument of a kernel points at one array of zeros.
class Device {
public:
  Device() { launch(kernel(build(test::assemble(test::increment())))); }

  ze_module_handle_t build(const test::Bytes& bytes) const {
    const ze_module_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = bytes.size(), .pInputModule = bytes.data()};
    ze_module_handle_t module = nullptr;
    check(gpu.moduleTable.pfnCreate(gpu.context, gpu.devices[0], &desc, &module, nullptr));
    return module;
  }

  ze_kernel_handle_t kernel(ze_module_handle_t module, const std::string& name = "test") const {
    const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name.c_str()};
    ze_kernel_handle_t kernel = nullptr;
    check(gpu.kernelTable.pfnCreate(module, &desc, &kernel));
    return kernel;
  }

  void launch(ze_kernel_handle_t kernel, size_t groups = 1) const {
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    check(gpu.kernelTable.pfnGetProperties(kernel, &properties));
    for (uint32_t index = 0; index < properties.numKernelArgs; ++index)
      check(gpu.kernelTable.pfnSetArgumentValue(kernel, index, sizeof zeros_, &zeros_));
    check(gpu.kernelTable.pfnSetGroupSize(kernel, 256, 1, 1));
    const ze_group_count_t count{static_cast<uint32_t>(groups), 1, 1};
    check(gpu.listTable.pfnAppendLaunchKernel(list_, kernel, &count, nullptr, 0, nullptr));
    check(gpu.listTable.pfnHostSynchronize(list_, UINT64_MAX));
  }

  const Session gpu{ZESIM_LIBRARY};

private:
  ze_command_list_handle_t list_ = gpu.newList();
  void* zeros_ = gpu.allocate(16 << 20);
};

/// A kernel of `count` steps, each of which makes %v{1} from %v{0}. %in and %out point at the work-item's elements, and
/// step n has the constant %k{0}, which is n.
struct Chain {
  const char* name;
  size_t count;
  std::string step, declarations = {}, annotations = {};

  Assembly operator()(size_t steps) const {
    return {.parameters = {"p_i32", "p_i32"},
            .body = "%in = OpPtrAccessChain %p_i32 %a0 %gid\n%out = OpPtrAccessChain %p_i32 %a1 %gid\n"
                    "%v0 = OpLoad %i32 %in\nOpBranch %b0\n%b0 = OpLabel\n" +
                    repeated(steps, step) + fmt::format("OpStore %out %v{}", steps),
            .annotations = repeated(steps, annotations),
            .declarations = "%unary = OpTypeFunction %i32 %i32\n%p_local = OpTypePointer Workgroup %i32\n"
                            "%p_constant = OpTypePointer UniformConstant %i32\n" +
                            repeated(steps, "%k{0} = OpConstant %i32 {0}") + repeated(steps, declarations)};
  }
};

std::vector<Chain> chains() {
  const std::string mix = "\n%m{0} = OpIMul %i32 %v{0} %x{0}\n%v{1} = OpBitwiseXor %i32 %m{0} %k{0}";
  const std::string element = "%p{0} = OpPtrAccessChain %p_i32 %in %k{0}\n%x{0} = OpLoad %i32 %p{0}\n";
  const std::string branch = element + R"(%t{0} = OpUGreaterThan %bool %x{0} %k{0}
      OpBranchConditional %t{0} %then{0} %b{1}
      %then{0} = OpLabel
      %q{0} = OpPtrAccessChain %p_i32 %out %k{0}
      OpStore %q{0} %k{0}
      OpBranch %b{1}
      %b{1} = OpLabel)" + mix;
  return {
      {"Divergent branches", 15, branch},
      {"Divergent branches, many", 150, branch},
      {"Divergent branches, with sub-groups", 50, branch + "\n%s{0} = OpGroupIAdd %i32 %c3 Reduce %v{0}"},
      {"Loads", 100, element + mix},
      {"Arithmetic", 500, "%x{0} = OpIAdd %i32 %v{0} %v0" + mix},
      {"Barriers", 50, element + "OpControlBarrier %c2 %c2 %c0" + mix},
      {"Early returns", 30, element + R"(%t{0} = OpUGreaterThan %bool %x{0} %k{0}
        OpBranchConditional %t{0} %then{0} %b{1}
        %then{0} = OpLabel
        OpStore %out %v{0}
        OpReturn
        %b{1} = OpLabel)" + mix},
      {"Loops", 15,
       R"(OpBranch %loop{0}
        %loop{0} = OpLabel
        %turn{0} = OpPhi %i32 %c0 %b{0} %next{0} %loop{0}
        %p{0} = OpPtrAccessChain %p_i32 %in %turn{0}
        %x{0} = OpLoad %i32 %p{0}
        %next{0} = OpIAdd %i32 %turn{0} %c1
        %t{0} = OpULessThan %bool %turn{0} %x{0}
        OpBranchConditional %t{0} %loop{0} %b{1}
        %b{1} = OpLabel)" +
           mix},
      {"Functions", 300, "%v{1} = OpFunctionCall %i32 %fn{0} %v{0}", R"(%fn{0} = OpFunction %i32 None %unary
        %y{0} = OpFunctionParameter %i32
        %start{0} = OpLabel
        %m{0} = OpIMul %i32 %y{0} %y{0}
        %r{0} = OpBitwiseXor %i32 %m{0} %k{0}
        OpReturnValue %r{0}
        OpFunctionEnd)"},
      {"Constants", 100, "%x{0} = OpLoad %i32 %g{0}" + mix, "%g{0} = OpVariable %p_constant UniformConstant %k{0}"},
      {"Module variables", 100, "%x{0} = OpLoad %i32 %g{0}" + mix, "%g{0} = OpVariable %p_i32 CrossWorkgroup %k{0}"},
      {"Local variables", 100, "%x{0} = OpLoad %i32 %g{0}" + mix, "%g{0} = OpVariable %p_local Workgroup"},
  };
}

Cost firstLaunch(const Assembly& assembly) {
  const Device device;
  const test::Bytes bytes = test::assemble(assembly);
  return costOf([&] { device.launch(device.kernel(device.build(bytes))); });
}

Assembly manyArguments(size_t count) {
  return {.parameters = std::vector<std::string>(count, "p_i32"),
          .body = repeated(count, "%p{0} = OpPtrAccessChain %p_i32 %a{0} %gid\nOpStore %p{0} %c0")};
}

Assembly manyCases(size_t count) {
  return {.parameters = {"p_i32"},
          .body = "%own = OpPtrAccessChain %p_i32 %a0 %gid\n%x = OpLoad %i32 %own\nOpSwitch %x %end " +
                  repeated(count, "{0} %case{0}") + repeated(count, R"(%case{0} = OpLabel
                    %p{0} = OpPtrAccessChain %p_i32 %own %k{0}
                    %old{0} = OpAtomicIAdd %i32 %p{0} %c1 %c0 %k{0}
                    OpBranch %end)") +
                  "%end = OpLabel",
          .declarations = repeated(count, "%k{0} = OpConstant %i32 {0}")};
}

Cost createKernels(size_t count) {
  const Device device;
  const test::Bytes bytes = test::assemble(Assembly{
      .annotations = repeated(count, "OpEntryPoint Kernel %fn{0} \"k{0}\"\nOpExecutionMode %fn{0} ContractionOff"),
      .declarations = "%plain = OpTypeFunction %void\n" +
                      repeated(count, R"(%g{0} = OpVariable %p_i32 CrossWorkgroup)") +
                      repeated(count, R"(%fn{0} = OpFunction %void None %plain
                        %start{0} = OpLabel
                        OpStore %g{0} %c1
                        OpReturn
                        OpFunctionEnd)")});
  return costOf([&] {
    ze_module_handle_t module = device.build(bytes);
    for (size_t number = 0; number < count; ++number)
      device.kernel(module, fmt::format("k{}", number));
  });
}

/// Each is compiled, launched and kept.
Cost launchModules(size_t count) {
  const Device device;
  std::vector<test::Bytes> modules;
  modules.reserve(count);
  for (size_t number = 0; number < count; ++number)
    modules.push_back(test::assemble(Assembly{.declarations = fmt::format("%k = OpConstant %i32 {}", number)}));
  return costOf([&] {
    for (const test::Bytes& bytes : modules)
      device.launch(device.kernel(device.build(bytes)));
  });
}

Cost linkModules(size_t count) {
  const Device device;
  std::vector<ze_module_handle_t> modules(count);
  for (size_t number = 0; number < count; ++number)
    modules[number] = device.build(
        test::assemble(Assembly{.annotations = fmt::format("OpDecorate %g LinkageAttributes \"g{}\" Export", number),
                                .declarations = "%g = OpVariable %p_i32 CrossWorkgroup"}));
  return costOf([&] {
    check(device.gpu.moduleTable.pfnDynamicLink(static_cast<uint32_t>(count), modules.data(), nullptr));
    device.kernel(modules.back());
  });
}

/// Each work-item has 1 KiB of private memory, and counts in a0[0] while its turn is below the bound. That is
/// %turns, or %seen, which also depends on the count.
Cost atomicInLoop(size_t groups, const std::string& bound) {
  const Device device;
  ze_kernel_handle_t kernel =
      device.kernel(device.build(test::assemble(Assembly{.parameters = {"p_i32"},
                                                         .body = R"(%scratch = OpVariable %p_array Function
        OpBranch %loop
        %loop = OpLabel
        %turn = OpPhi %i32 %c0 %entry %next %loop
        %old = OpAtomicIIncrement %i32 %a0 %c1 %c0
        %index = OpUMod %i32 %old %size
        %slot = OpAccessChain %p_own %scratch %index
        OpStore %slot %turn Volatile
        %next = OpIAdd %i32 %turn %c1
        %odd = OpBitwiseAnd %i32 %old %c1
        %seen = OpIAdd %i32 %turns %odd
        %more = OpULessThan %bool %next )" + bound + R"(
        OpBranchConditional %more %loop %end
        %end = OpLabel)",
                                                         .declarations = R"(%turns = OpConstant %i32 32
        %size = OpConstant %i32 256
        %array = OpTypeArray %i32 %size
        %p_array = OpTypePointer Function %array
        %p_own = OpTypePointer Function %i32)"})));
  device.launch(kernel);
  return costOf([&] { device.launch(kernel, groups); });
}

} // namespace
} // namespace zesim::bench

int main() {
  using namespace zesim::bench;
  setenv("ZESIM_TOPOLOGY", "single", 1);
  setenv("ZESIM_KERNEL_CACHE", "off", 1);
  for (const Chain& chain : chains())
    printGrowth(chain.name, chain.count, [&](size_t steps) { return firstLaunch(chain(steps)); });
  printGrowth("Arguments", 25, [](size_t count) { return firstLaunch(manyArguments(count)); });
  printGrowth("Cases of a switch", 30, [](size_t count) { return firstLaunch(manyCases(count)); });
  printGrowth("Kernels in a module", 1000, createKernels);
  printGrowth("Modules", 30, launchModules);
  printGrowth("Linked modules", 200, linkModules);
  printGrowth("Work-groups with an atomic in a loop", 100,
              [](size_t groups) { return atomicInLoop(groups, "%turns"); });
  printGrowth("Work-groups with a loop that may poll", 100,
              [](size_t groups) { return atomicInLoop(groups, "%seen"); });
}
