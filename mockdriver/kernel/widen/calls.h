#pragma once

// Primitives as the item function has them, and the other facts about its instructions that several passes need.

#include "mockdriver/kernel/primitive.h"

#include <llvm/IR/IRBuilder.h>

namespace zesim::kernel {

std::optional<Primitive> primitiveOf(const llvm::Value& value);
bool isPrimitive(const llvm::Value& value, Primitive::Kind kind);
bool isService(const llvm::Value& value, Service service);
bool isAtomic(const llvm::Value& value, AtomicOperation operation);

/// Whether it reads the kernel's arguments, and not memory.
bool readsArguments(const llvm::LoadInst& load);

/// It sets `primitive.operands` itself.
llvm::CallInst* callPrimitive(llvm::IRBuilder<>& builder, Primitive primitive, llvm::Type* result,
                              llvm::ArrayRef<llvm::Value*> operands = {});

/// The innermost of the calls that led here which is not in a library's header, as an index into Code::sourceLines.
uint32_t sourceLineOf(const llvm::Instruction& instruction);

uint64_t sizeOf(const llvm::AllocaInst& variable);
/// The distance between two lanes' copies of a private variable.
uint64_t laneStride(const llvm::AllocaInst& variable);

} // namespace zesim::kernel
