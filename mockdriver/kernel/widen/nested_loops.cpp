// Nested loops to which a compiler has given one header.

#include "mockdriver/kernel/widen/calls.h"
#include "mockdriver/kernel/widen/widen.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// Whether it has something that the whole work-group or sub-group must reach.
bool hasMeeting(const BasicBlock* block) {
  return any_of(*block, [](const Instruction& instruction) {
    const std::optional<Primitive> primitive = primitiveOf(instruction);
    return primitive &&
           (primitive->kind == Primitive::Kind::Barrier || primitive->kind == Primitive::Kind::LaneBarrier) &&
           static_cast<Meeting>(primitive->index) != Meeting::None;
  });
}

/// Optimisers lead all back edges through one block that does nothing.
void bypassEmptyLatches(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  std::vector<BasicBlock*> latches;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (BasicBlock* latch = loop->getLoopLatch();
        latch != nullptr && latch != loop->getHeader() && isa<BranchInst>(latch->getTerminator()) &&
        latch->getSingleSuccessor() != nullptr && latch->getFirstNonPHIOrDbg()->isTerminator() &&
        latch->hasNPredecessorsOrMore(2) && any_of(loop->blocks(), hasMeeting))
      latches.push_back(latch);
  for (BasicBlock* latch : latches)
    TryToSimplifyUncondBranchFromEmptyBlock(latch);
}

/// The blocks on the ways from the header to that latch.
SmallSetVector<BasicBlock*, 8> cycleThrough(BasicBlock* header, BasicBlock* latch) {
  SmallSetVector<BasicBlock*, 8> blocks;
  blocks.insert(header);
  blocks.insert(latch);
  for (size_t next = 1; next < blocks.size(); ++next)
    for (BasicBlock* before : predecessors(blocks[next]))
      blocks.insert(before);
  return blocks;
}

/// The edges into the header that belong to the outer loop; none if the loop need not be split.
SmallSetVector<BasicBlock*, 4> outerEdges(const Loop& loop) {
  SmallSetVector<BasicBlock*, 4> outer;
  if (loop.getLoopLatch() != nullptr || none_of(loop.blocks(), hasMeeting))
    return outer;
  bool hasInner = false;
  for (BasicBlock* before : predecessors(loop.getHeader())) {
    if (loop.contains(before) && none_of(cycleThrough(loop.getHeader(), before), hasMeeting))
      hasInner = true;
    else
      outer.insert(before);
  }
  return hasInner ? outer : decltype(outer)();
}

} // namespace

void separateNestedLoops(LLVMModuleRef module) {
  for (Function& function : *unwrap(module)) {
    if (none_of(make_pointer_range(function), hasMeeting))
      continue;
    bypassEmptyLatches(function);
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    std::vector<std::pair<BasicBlock*, SmallSetVector<BasicBlock*, 4>>> splits;
    for (const Loop* loop : loops.getLoopsInPreorder())
      if (auto edges = outerEdges(*loop); !edges.empty())
        splits.emplace_back(loop->getHeader(), std::move(edges));
    for (const auto& [header, edges] : splits)
      SplitBlockPredecessors(header, edges.getArrayRef(), "");
  }
}

} // namespace zesim::kernel
