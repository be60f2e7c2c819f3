#pragma once

// From SPIR-V to LLVM IR for one work-item.

#include "mockdriver/kernel/abi.h"
#include "mockdriver/kernel/plan.h"

#include <llvm-c/Core.h>

namespace zesim::kernel {

/// An LLVM module with a context of its own.
class IrModule {
public:
  IrModule();
  ~IrModule();
  IrModule(const IrModule&) = delete;
  IrModule& operator=(const IrModule&) = delete;
  LLVMModuleRef get() const { return module_; }
  /// Empty if the module is well formed.
  std::string problems() const;

private:
  LLVMContextRef context_;
  LLVMModuleRef module_;
};

/// Checks the body of every function. Throws BuildError for invalid ones.
std::map<spirv::Id, FunctionFacts> checkFunctions(const spirv::Unit& unit);

/// Whether a call of this import needs no other module.
bool isProvidedImport(const std::string& name);

/// void item(ptr arguments)
inline constexpr const char* itemFunctionName = "item";

/// Adds the item function and all that it calls to the module, and the lines and origins that they refer to to `code`.
void translateKernel(const KernelPlan& plan, Variant variant, const IrModule& module, Code& code);

} // namespace zesim::kernel
