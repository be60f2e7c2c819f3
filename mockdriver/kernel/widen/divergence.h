#pragma once

#include "mockdriver/kernel/widen/calls.h"

#include <llvm/ADT/SparseBitVector.h>
#include <llvm/Analysis/LoopInfo.h>

namespace zesim::kernel {

/// How a value differs between the lanes of a batch.
struct Shape {
  bool linear = true; ///< lane n holds the value of lane 0 plus n times the stride
  int64_t stride = 0;
  bool assumed = false; ///< it is linear unless something wrapped around, which is tested at run time

  static Shape varying() { return {.linear = false}; }
  bool isUniform() const { return linear && stride == 0; }
  bool operator==(const Shape&) const = default;
};

/// Whether the instruction keeps a linear operand linear only while no lane wraps around.
bool mayBreakLinearity(const llvm::Instruction& instruction);

/// Finds the shape of every value, and where lanes can wait while others run.
///
/// Blocks are put in an order in which each loop is contiguous and only back edges lead backwards. A batch always runs
/// the earliest block at which any lane waits, so lanes that part come together again as soon as they can.
class Divergence {
public:
  Divergence(llvm::Function& function, const llvm::LoopInfo& loops, uint32_t width);

  const std::vector<llvm::BasicBlock*>& order() const { return order_; }
  unsigned positionOf(const llvm::BasicBlock* block) const { return positions_.lookup(block); }
  /// The positions at which other lanes may be waiting while that block runs.
  const llvm::SparseBitVector<>& waiting(unsigned position) const { return waiting_[position]; }
  Shape shapeOf(const llvm::Value* value) const { return shapes_.lookup(value); }
  bool diverges(const llvm::BasicBlock& block) const;

private:
  void orderBlocks(llvm::Function& function, const llvm::LoopInfo& loops);
  bool propagateWaiting(unsigned position);
  bool continueAmong(llvm::SparseBitVector<> candidates);
  Shape infer(const llvm::Instruction& instruction) const;
  Shape inferPhi(const llvm::PHINode& phi) const;
  Shape inferPrimitive(const llvm::Instruction& call, const Primitive& primitive) const;
  std::optional<uint64_t> strideOf(const llvm::Instruction& instruction) const;

  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> positions_;
  std::vector<llvm::SparseBitVector<>> waiting_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_; ///< what is absent is uniform
};

} // namespace zesim::kernel
