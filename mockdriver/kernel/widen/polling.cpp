#include "mockdriver/kernel/widen/polling.h"

#include "mockdriver/kernel/widen/divergence.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// Whose writes the instruction may be there to see.
Polling watchedBy(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    const bool isPrivate = isa<AllocaInst>(getUnderlyingObject(load->getPointerOperand()));
    return load->isVolatile() && !isPrivate ? Polling::AnyWorkItem : Polling::None;
  }
  if (instruction.use_empty())
    return Polling::None;
  if (isService(instruction, Service::Atomic))
    return Polling::AnyWorkItem;
  return isService(instruction, Service::GridBarrier) ? Polling::OtherGroups : Polling::None;
}

/// Looks through what keeps the low bits, such as the changes of type around a service.
const Value* bare(const Value* value, unsigned bits) {
  using namespace PatternMatch;
  const APInt* mask = nullptr;
  while ((isa<BitCastInst, ZExtInst, TruncInst, FreezeInst>(value) &&
          cast<User>(value)->getOperand(0)->getType()->getScalarSizeInBits() >= bits) ||
         (match(value, m_And(m_Value(), m_APInt(mask))) && mask->countr_one() >= bits))
    value = cast<User>(value)->getOperand(0);
  return value;
}

/// Whether each turn ends the loop if this compare-and-swap succeeds, and it expects what was last read there. One of
/// the work-items that try it always succeeds.
bool retries(const Loop& loop, const Instruction& swap) {
  const auto* branch = cast<BranchInst>(loop.getLoopLatch()->getTerminator());
  const auto* test = branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  if (test == nullptr || !test->isEquality() ||
      loop.contains(branch->getSuccessor(test->getPredicate() == CmpInst::ICMP_EQ ? 0 : 1)))
    return false;
  const unsigned bits = primitiveOf(swap).value_or(Primitive{}).type.bits;
  const Value* address = swap.getOperand(0);
  const Value* expected = bare(swap.getOperand(2), bits);
  const Value* left = bare(test->getOperand(0), bits);
  const Value* right = bare(test->getOperand(1), bits);
  if (!(left == &swap && right == expected) && !(left == expected && right == &swap))
    return false;
  if (const auto* carried = dyn_cast<PHINode>(expected); carried != nullptr && carried->getParent() == loop.getHeader())
    expected = bare(carried->getIncomingValueForBlock(loop.getLoopLatch()), bits);
  const bool readsAfresh = isAtomic(*expected, AtomicOperation::Load) && loop.contains(cast<Instruction>(expected)) &&
                           cast<User>(expected)->getOperand(0) == address;
  return loop.isLoopInvariant(address) && (expected == &swap || readsAfresh);
}

/// Finds the instructions of a loop on which its exits depend, by their operands or by the branches that lead to them.
class ExitCauses {
public:
  ExitCauses(const Loop& loop, const DominatorTree& dominators) : loop_(loop) {
    const auto dominatorOf = [&](const BasicBlock* block) { return dominators[block]->getIDom()->getBlock(); };
    SmallVector<BasicBlock*> exiting;
    loop.getExitingBlocks(exiting);
    for (const BasicBlock* block : exiting) {
      const BasicBlock* inEveryTurn = block;
      while (!dominators.dominates(inEveryTurn, loop.getLoopLatch()))
        inEveryTurn = dominatorOf(inEveryTurn);
      add(block->getTerminator());
      addBranches(inEveryTurn, block);
    }
    for (size_t next = 0; next < found.size(); ++next) { // NOLINT(modernize-loop-convert): the list grows
      const Instruction& instruction = *found[next];
      for (const Value* operand : instruction.operand_values())
        add(operand);
      if (isa<PHINode>(instruction) && instruction.getParent() != loop.getHeader())
        addBranches(dominatorOf(instruction.getParent()), instruction.getParent());
    }
  }

  SetVector<const Instruction*> found;

private:
  void add(const Value* value) {
    if (const auto* instruction = dyn_cast<Instruction>(value); instruction != nullptr && loop_.contains(instruction))
      found.insert(instruction);
  }

  /// Those on the ways to a block from one that dominates it.
  void addBranches(const BasicBlock* from, const BasicBlock* to) {
    SetVector<const BasicBlock*> blocks;
    blocks.insert(to);
    for (size_t next = 0; next < blocks.size(); ++next) { // NOLINT(modernize-loop-convert): the list grows
      if (blocks[next] == from)
        continue;
      for (const BasicBlock* earlier : predecessors(blocks[next])) {
        add(earlier->getTerminator());
        blocks.insert(earlier);
      }
    }
  }

  const Loop& loop_;
};

/// What a loop does that could carry the result of an atomic read to a later instruction, other than as an operand.
class Relays {
public:
  void note(const Instruction& instruction) {
    hasBarrier_ |= isPrimitive(instruction, Primitive::Kind::Barrier);
    if (const auto* store = dyn_cast<StoreInst>(&instruction))
      written_.insert(getUnderlyingObject(store->getPointerOperand()));
    else if (const auto* block = dyn_cast<MemIntrinsic>(&instruction))
      written_.insert(getUnderlyingObject(block->getRawDest()));
  }

  bool mayReach(const Instruction& instruction) const {
    const auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr)
      return isService(instruction, Service::Collect);
    const Value* object = getUnderlyingObject(load->getPointerOperand());
    const auto* pointer = dyn_cast<LoadInst>(object);
    const bool isGlobal = pointer != nullptr && readsArguments(*pointer);
    return !isa<Argument>(object) && (hasBarrier_ || !isGlobal || written_.contains(object));
  }

private:
  bool hasBarrier_ = false;
  SmallPtrSet<const Value*, 8> written_;
};

} // namespace

Polling pollingOf(const Loop& loop, const DominatorTree& dominators) {
  Polling watched = Polling::None;
  Relays relays;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (loop.isInnermost() && isAtomic(instruction, AtomicOperation::CompareExchange) && retries(loop, instruction))
        return Polling::Contention;
      watched = std::max(watched, watchedBy(instruction));
      relays.note(instruction);
    }
  }
  if (watched == Polling::None)
    return Polling::None;

  bool counts = false; // otherwise it runs once or for ever
  const ExitCauses causes(loop, dominators);
  for (const Instruction* cause : causes.found) {
    if (watchedBy(*cause) != Polling::None || relays.mayReach(*cause))
      return watched;
    counts |= isa<PHINode>(cause) && cause->getParent() == loop.getHeader();
  }
  return counts ? Polling::None : watched;
}

} // namespace zesim::kernel
