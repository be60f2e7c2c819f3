#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace zesim::kernel {

/// What the end of a loop may wait for, from least to most.
enum class Polling {
  None,
  Contention,  ///< nobody, but a compare-and-swap is tried again if another work-item's came first
  OtherGroups, ///< at a device-wide barrier
  AnyWorkItem,
};

/// A loop polls if whether it ends may depend on an atomic or volatile read in it. It must be in simplified form.
Polling pollingOf(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

} // namespace zesim::kernel
