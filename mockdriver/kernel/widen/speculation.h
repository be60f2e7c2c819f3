#pragma once

// A program's compiler may load a variable ahead of the branch that guards it, and drop the value if the branch goes
// the other way. Such a load can race where the program does not.

#include <llvm/IR/Function.h>

namespace zesim::kernel {

/// Finds the loads that may be speculative, and repeats each wherever its value is needed, for the race check to see.
/// Loops stay simple and in closed SSA form.
void repeatSpeculativeLoads(llvm::Function& item);

/// True of a load that has been repeated, which cannot race, and of a branch to a repeat, which is not the kernel's.
bool isSpeculative(const llvm::Instruction& instruction);

} // namespace zesim::kernel
