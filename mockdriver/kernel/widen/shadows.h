#pragma once

// The code of Check::Strict. Each value that may be undefined gets a shadow: its undefined bits, and their origin.

#include "mockdriver/kernel/abi.h"

#include <llvm/IR/Dominators.h>

namespace zesim::kernel {

/// Replaces the loads from Region::Undefined, which are what is left of private variables that went into registers.
void replaceUndefinedLoads(llvm::Function& item);

/// Computes the shadows, checks them where values decide something, and sends accesses to the services that watch
/// them. It changes no block or edge.
void addShadows(llvm::Function& item, const llvm::DominatorTree& dominators, Code& code);

} // namespace zesim::kernel
