#include "mockdriver/kernel/jit/compiler.h"

#include "mockdriver/kernel/translate/translate.h"
#include "mockdriver/kernel/widen/vector_math.h"
#include "mockdriver/kernel/widen/widen.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <mutex>

namespace zesim::kernel {
namespace {

/// Flattens the kernel into one function, optimises it for one work-item, and leaves the form that widen() needs.
/// Nothing here makes vectors or turns loops into library calls. A stage starts wherever overruns could be dropped.
constexpr const char* itemStages[] = {"function(sroa,early-cse,simplifycfg),always-inline,globaldce",
                                      "function(sroa,early-cse)",
                                      "function(instcombine<no-verify-fixpoint>,simplifycfg)"};
constexpr const char* loopStage =
    "function(sroa,sccp,loop-mssa(loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>)";
/// For a kernel of at most so many instructions. A short loop's accesses then share their checks.
constexpr size_t maxUnrolledInstructions = 600;
constexpr const char* unrollStage =
    "function(loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>,instsimplify)";
constexpr const char* afterUnrollStage = "function(sroa,simplifycfg,instcombine<no-verify-fixpoint>)";
constexpr const char* lastItemStage =
    "function(early-cse<memssa>,adce,simplifycfg,lower-switch,fix-irreducible,loop-simplify,lcssa)";
constexpr const char* stepPasses =
    "function(mem2reg,sccp,instsimplify,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,adce)";
constexpr const char* quickStepPasses = "function(mem2reg,sccp,instsimplify,simplifycfg,adce)";
constexpr const char* passPasses = "always-inline,globaldce,function(simplifycfg,early-cse)";

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

std::string takeMessage(char* message) {
  return Owned<char*>(message, LLVMDisposeMessage).get();
}

[[noreturn]] void failed(const char* stage, const std::string& why) {
  unsupported("something that the simulator's compiler fails on while it {}: {}", stage, why);
}

Owned<LLVMTargetMachineRef> hostMachine(LLVMCodeGenOptLevel level) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
  const std::string triple = takeMessage(LLVMGetDefaultTargetTriple());
  LLVMTargetRef target = nullptr;
  char* error = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &error) != 0)
    failed("looks for the host", takeMessage(error));
  return {LLVMCreateTargetMachine(target, triple.c_str(), takeMessage(LLVMGetHostCPUName()).c_str(),
                                  takeMessage(LLVMGetHostCPUFeatures()).c_str(), level, LLVMRelocPIC,
                                  LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

void verify(const IrModule& module, const char* stage) {
  if (const std::string problems = module.problems(); !problems.empty())
    failed(stage, problems);
}

void optimise(const IrModule& module, const char* passes, LLVMTargetMachineRef machine, const char* stage) {
  const Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (LLVMErrorRef error = LLVMRunPasses(module.get(), passes, machine, options.get()))
    failed(stage, Owned<char*>(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
}

std::string emitObject(const IrModule& module, LLVMTargetMachineRef machine) {
  char* error = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module.get(), LLVMObjectFile, &error, &buffer) != 0)
    failed("generates code", takeMessage(error));
  const Owned<LLVMMemoryBufferRef> owned(buffer, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

} // namespace

std::string hostDescription() {
  return takeMessage(LLVMGetHostCPUName()) + takeMessage(LLVMGetHostCPUFeatures()) + vectorLibraryDescription();
}

Code compile(const KernelPlan& plan, Variant variant) {
  const Owned<LLVMTargetMachineRef> machine = hostMachine(LLVMCodeGenLevelLess);
  const Owned<LLVMTargetDataRef> layout(LLVMCreateTargetDataLayout(machine.get()), LLVMDisposeTargetData);
  const IrModule module;
  LLVMSetModuleDataLayout(module.get(), layout.get());
  LLVMSetTarget(module.get(), takeMessage(LLVMGetTargetMachineTriple(machine.get())).c_str());

  Code code;
  translateKernel(plan, variant, module, code);
  verify(module, "translates");
  const auto runStage = [&](const char* passes) {
    keepPrivateOverruns(module.get());
    optimise(module, passes, machine.get(), "translates");
  };
  std::ranges::for_each(itemStages, runStage);
  separateNestedLoops(module.get());
  runStage(loopStage);
  if (itemInstructions(module.get()) <= maxUnrolledInstructions) {
    runStage(unrollStage);
    runStage(afterUnrollStage);
  }
  runStage(lastItemStage);
  widen(module.get(), plan, variant, code);
  LLVMStripModuleDebugInfo(module.get());
  verify(module, "vectorises");
  optimise(module, code.isQuick ? quickStepPasses : stepPasses, machine.get(), "vectorises");
  addPassFunction(module.get(), takeMessage(LLVMGetTargetMachineFeatureString(machine.get())), code);
  verify(module, "splits at barriers");
  optimise(module, passPasses, machine.get(), "splits at barriers");
  code.object = emitObject(module, code.isQuick ? hostMachine(LLVMCodeGenLevelNone).get() : machine.get());
  return code;
}

} // namespace zesim::kernel
