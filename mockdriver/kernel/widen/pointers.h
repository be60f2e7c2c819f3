#pragma once

#include "mockdriver/kernel/abi.h"

#include <llvm/IR/Instructions.h>

namespace zesim::kernel {

/// Where the bytes lie among the kernel's arguments, if the pointer is known to lead there.
std::optional<uint64_t> offsetInArguments(const llvm::Value& pointer, const llvm::DataLayout& layout);

/// Sets Code::followedPointers and Code::writesElsewhere.
void findFollowedPointers(llvm::Function& item, Code& code);

} // namespace zesim::kernel
