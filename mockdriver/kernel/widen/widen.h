#pragma once

// From IR for one work-item to IR for a work-group.

#include "mockdriver/kernel/plan.h"
#include "mockdriver/kernel/primitive.h"

#include <llvm-c/Types.h>

#include <algorithm>
#include <bit>

namespace zesim::kernel {

/// i32 step(ptr group, ptr batch, ptr arguments, ptr windows, ptr operands, ptr frame, i32 state)
inline constexpr const char* stepFunctionName = "step";
enum StepArgument : unsigned {
  GroupArgument,
  BatchArgument,
  ArgumentsArgument,
  WindowsArgument,
  OperandsArgument,
  FrameArgument,
  StateArgument
};

inline constexpr uint64_t frameAlignment = 32;

/// Adds room for a value to a frame of `size` bytes, and returns its offset.
inline uint64_t takeFrameSlot(uint64_t& size, uint64_t bytes) {
  size = alignUp(size, std::min(std::bit_ceil(bytes), frameAlignment)) + bytes;
  return size - bytes;
}

/// void suspend(i32 flag), which stands for a barrier or a yield until addPassFunction.
inline constexpr const char* suspendFunctionName = "suspend";

/// void serve(ptr group, ptr batch, i32 site, i32 mask, i64 first), for rare paths: it calls GroupState::serve, but
/// keeps every register, so that the common path need save none. addPassFunction gives it its body.
inline constexpr const char* rareServeFunctionName = "serve";

size_t itemInstructions(LLVMModuleRef module);

/// Hides from the optimiser each constant offset that lies outside a private variable, or it would drop the access.
void keepPrivateOverruns(LLVMModuleRef module);

/// Where some back edges of a loop pass by all its barriers and collectives, makes them an inner loop. Lanes then
/// finish that and meet; with one latch for all, some would run ahead. Every call must have been inlined.
void separateNestedLoops(LLVMModuleRef module);

/// Replaces the item function with a step function, which runs a batch and checks its accesses, and describes that in
/// `code`. The item function must call only primitives and intrinsics, and have simple loops in closed SSA form.
void widen(LLVMModuleRef module, const KernelPlan& plan, Variant variant, Code& code);

/// Makes the step function return at each suspension and resume after it, and adds the PassFunction that calls it.
void addPassFunction(LLVMModuleRef module, const std::string& hostFeatures, Code& code);

} // namespace zesim::kernel
