// Prepares the item function for widening, and chooses how wide and how well optimised its code is to be.

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/translate/translate.h"
#include "mockdriver/kernel/widen/pointers.h"
#include "mockdriver/kernel/widen/polling.h"
#include "mockdriver/kernel/widen/shadows.h"
#include "mockdriver/kernel/widen/speculation.h"
#include "mockdriver/kernel/widen/widener.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// Above this, vector code takes longer to compile than most launches take to run.
constexpr unsigned maxWidenedInstructions = 3000;
/// Above this many, or a quarter for vector code, a kernel first gets quick code.
constexpr unsigned maxInstructionsOptimisedAtOnce = 1200;
constexpr unsigned assumedTripCountBits = 5;
/// Of the item function. Pieces are cut between blocks.
constexpr size_t maxBlockInstructions = 250;

/// Lanes that contend for one word take a turn each, so a batch makes many times the atomic accesses. The rest of the
/// kernel must cost this many times more than such loops to make up for that.
constexpr uint64_t costOfContention = 4;
constexpr uint64_t costOfShadows = 8;
constexpr uint64_t maxExpandedBytes = 64, maxExpandedFillBytes = 512;

uint64_t costOf(const BasicBlock& block, const LoopInfo& loops) {
  return uint64_t{block.size()} << assumedTripCountBits * std::min(loops.getLoopDepth(&block), 4U);
}

/// Turns short copies and fills of a known length into loads and stores, which run for all lanes at once.
void expandShortCopies(Function& item) {
  for (Instruction& instruction : make_early_inc_range(instructions(item))) {
    auto* block = dyn_cast<MemIntrinsic>(&instruction);
    uint64_t bytes = 0;
    if (block == nullptr || !PatternMatch::match(block->getLength(), PatternMatch::m_ConstantInt(bytes)) ||
        bytes % 4 != 0 ||
        bytes > (isa<MemSetInst>(block) && isa<AllocaInst>(block->getDest()) ? maxExpandedFillBytes : maxExpandedBytes))
      continue;
    IRBuilder<> builder(block);
    const auto at = [&](Value* start, uint64_t word) {
      return builder.CreateConstGEP1_64(builder.getInt8Ty(), start, 4 * word);
    };
    Value* source = block->getArgOperand(1);
    SmallVector<Value*> words;
    if (isa<MemSetInst>(block))
      words.assign(bytes / 4,
                   builder.CreateMul(builder.CreateZExt(source, builder.getInt32Ty()), builder.getInt32(0x01010101)));
    while (words.size() < bytes / 4)
      words.push_back(builder.CreateAlignedLoad(builder.getInt32Ty(), at(source, words.size()), Align(1)));
    for (const auto& [index, word] : enumerate(words))
      builder.CreateAlignedStore(word, at(block->getRawDest(), index), Align(1));
    block->eraseFromParent();
  }
}

void splitLongBlocks(Function& item) {
  for (BasicBlock* block : to_vector(make_pointer_range(item))) {
    const auto body = to_vector(make_pointer_range(make_range(block->getFirstNonPHIIt(), block->end())));
    for (size_t part = (body.size() - 1) / maxBlockInstructions; part > 0; --part)
      block->splitBasicBlock(body[part * maxBlockInstructions]);
  }
}

void addYield(const Loop& loop, DominatorTree& dominators, LoopInfo& loops) {
  BasicBlock* latch = SplitBlockPredecessors(loop.getHeader(), {loop.getLoopLatch()}, "", &dominators, &loops);
  IRBuilder<> builder(latch->getTerminator());
  callPrimitive(builder, {Primitive::Kind::Yield}, builder.getVoidTy());
}

} // namespace

size_t itemInstructions(LLVMModuleRef module) {
  return unwrap(module)->getFunction(itemFunctionName)->getInstructionCount();
}

void widen(LLVMModuleRef module, const KernelPlan& plan, Variant variant, Code& code) {
  Function& item = *unwrap(module)->getFunction(itemFunctionName);
  const bool strict = variant.checks.has(Check::Strict);
  if (strict) {
    replaceUndefinedLoads(item);
    repeatSpeculativeLoads(item);
  } else {
    expandShortCopies(item);
  }
  splitLongBlocks(item);
  DominatorTree dominators(item);
  LoopInfo loops(dominators);
  Polling strongest = Polling::None;
  uint64_t contended = 0;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm())
      unsupported("a loop that has no single way back to its start");
    const Polling polling = pollingOf(*loop, dominators);
    strongest = std::max(strongest, polling);
    if (polling > Polling::Contention)
      addYield(*loop, dominators, loops);
    else if (polling == Polling::Contention)
      contended += costOf(*loop->getLoopLatch(), loops);
  }
  code.hasLoops = !loops.empty();
  code.polls = code.suspends = strongest > Polling::Contention;
  for (const BasicBlock& block : item) {
    code.cost += costOf(block, loops);
    for (const Instruction& instruction : block)
      code.suspends |= isPrimitive(instruction, Primitive::Kind::Barrier);
  }
  // Lanes that run in step cannot wait for each other.
  const bool singleLane = strongest == Polling::AnyWorkItem || contended * costOfContention > code.cost ||
                          item.getInstructionCount() > maxWidenedInstructions;
  code.width = singleLane && !plan.usesSubGroups ? 1 : variant.width;
  code.isQuick =
      !variant.isHot && item.getInstructionCount() * (code.width > 1 ? 4 : 1) > maxInstructionsOptimisedAtOnce;
  if (strict) {
    findFollowedPointers(item, code);
    addShadows(item, dominators, code);
    code.cost *= costOfShadows;
  }
  Widener(item, loops, plan, variant, code).run();
  loops.releaseMemory();
  item.eraseFromParent();
}

} // namespace zesim::kernel
