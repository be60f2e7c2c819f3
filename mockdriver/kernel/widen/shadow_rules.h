#pragma once

#include "mockdriver/kernel/widen/calls.h"

namespace zesim::kernel {

/// Of a value: an integer with a one for each bit that is undefined, and the number of a base::Origin. That is more
/// than Origin::computedBit only if there is such a bit.
struct Shadow {
  llvm::Value* bits = nullptr;
  llvm::Value* origin = nullptr;
};

/// A structure has one bit for all of it.
llvm::IntegerType* shadowTypeOf(llvm::Type* type);
/// The value as an integer of its shadow's type.
llvm::Value* asInteger(llvm::IRBuilder<>& builder, llvm::Value* value);
/// The shadow's origin, or 0 if all its bits are defined.
llvm::Value* originIfUndefined(llvm::IRBuilder<>& builder, Shadow shadow);

/// For an instruction that only computes, given the shadows of its operands. It errs towards defined.
Shadow shadowOfResult(llvm::IRBuilder<>& builder, const llvm::Instruction& instruction,
                      llvm::ArrayRef<Shadow> operands);

} // namespace zesim::kernel
