#pragma once

#include "mockdriver/kernel/widen/divergence.h"

#include <llvm/IR/Instructions.h>

namespace zesim::kernel {

/// Loads at constant distances from each other, with no write between them. One check covers them all.
struct Bundle {
  struct Member {
    llvm::LoadInst* load;
    uint64_t displacement; ///< from the lowest of their addresses
    uint64_t bytes;
  };
  std::vector<Member> members; ///< in the order of the block
  uint64_t bytes = 0;          ///< from the lowest address to the end of the highest member
};

/// Those of two or more loads, among the ones whose addresses are linear and that `isWanted`.
std::vector<Bundle> findBundles(llvm::BasicBlock& block, const Divergence& divergence, uint32_t width,
                                llvm::function_ref<bool(llvm::LoadInst&)> isWanted);

} // namespace zesim::kernel
