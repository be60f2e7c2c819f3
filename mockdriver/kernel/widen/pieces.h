#pragma once

// Many of LLVM's passes take time that grows with the square of a function's size. So a long step function is cut into
// pieces, which are functions with its parameters. Each returns a state, and one without flags leads to another piece.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Function.h>

namespace zesim::kernel {

/// In a batch's state, the number of its piece lies above that of the place where it resumes.
inline constexpr unsigned pieceShift = 18;

/// Moves the blocks to pieces, a new one at each of `cuts`, and makes the step function call those. Values must cross a
/// cut only in variables, and a variable that only one piece uses must be dead when that is left. Returns how many
/// bytes the other variables take at the start of the frame.
uint64_t cutIntoPieces(llvm::Function& step, llvm::ArrayRef<llvm::BasicBlock*> cuts);

} // namespace zesim::kernel
