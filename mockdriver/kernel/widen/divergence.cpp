#include "mockdriver/kernel/widen/divergence.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Constants.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

unsigned bitsOf(const Value& value) {
  return value.getType()->isPointerTy() ? 64 : value.getType()->getScalarSizeInBits();
}

std::optional<uint64_t> constantOperand(const Instruction& instruction) {
  const auto* constant = instruction.getNumOperands() > 1 ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
  return constant != nullptr ? constant->getValue().tryZExtValue() : std::nullopt;
}

/// Whether 32 lanes at this stride cover less than half of the numbers of so many bits, and so wrap at most once.
bool spansLittle(int64_t stride, unsigned bits) {
  const int64_t limit = bits > 7 ? int64_t{1} << (bits - 7) : 0;
  return stride >= -limit && stride <= limit;
}

} // namespace

bool mayBreakLinearity(const Instruction& instruction) {
  const unsigned opcode = instruction.getOpcode();
  return opcode == Instruction::SExt || opcode == Instruction::ZExt || opcode == Instruction::AShr ||
         opcode == Instruction::LShr || opcode == Instruction::And;
}

Divergence::Divergence(Function& function, const LoopInfo& loops, uint32_t width) {
  orderBlocks(function, loops);
  waiting_.resize(order_.size());
  // Everything starts out uniform and only ever gets less regular, so this ends.
  for (bool changed = width > 1; changed;) {
    changed = false;
    for (unsigned position = 0; position < order_.size(); ++position) {
      for (const Instruction& instruction : *order_[position]) {
        if (instruction.getType()->isVoidTy())
          continue;
        Shape shape = infer(instruction);
        const auto [known, added] = shapes_.try_emplace(&instruction, shape);
        if (!known->second.linear || known->second.stride != shape.stride)
          shape = Shape::varying();
        changed |= added || known->second != shape;
        known->second = shape;
      }
      changed |= propagateWaiting(position);
    }
  }
}

void Divergence::orderBlocks(Function& function, const LoopInfo& loops) {
  DenseMap<const Loop*, std::vector<BasicBlock*>> parts; // a loop's own blocks, and the headers of those inside it
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    const Loop* loop = loops.getLoopFor(block);
    parts[loop].push_back(block);
    if (loops.isLoopHeader(block))
      parts[loop->getParentLoop()].push_back(block);
  }
  const auto append = [&](const auto& self, const Loop* loop) -> void {
    for (BasicBlock* block : parts.find(loop)->second) {
      if (loops.getLoopFor(block) != loop) {
        self(self, loops.getLoopFor(block));
      } else {
        positions_[block] = static_cast<unsigned>(order_.size());
        order_.push_back(block);
      }
    }
  };
  append(append, nullptr);
}

bool Divergence::diverges(const BasicBlock& block) const {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  return branch != nullptr && branch->isConditional() && !shapeOf(branch->getCondition()).isUniform();
}

bool Divergence::continueAmong(SparseBitVector<> candidates) {
  if (candidates.empty())
    return false;
  const auto next = static_cast<unsigned>(candidates.find_first());
  candidates.reset(next);
  return waiting_[next] |= candidates;
}

bool Divergence::propagateWaiting(unsigned position) {
  const BasicBlock& block = *order_[position];
  bool changed = continueAmong(waiting_[position]); // no lane is here, or they all return
  SparseBitVector<> all = waiting_[position];
  for (const BasicBlock* successor : successors(&block)) {
    SparseBitVector<> one = waiting_[position];
    one.set(positionOf(successor));
    all |= one;
    if (!diverges(block))
      changed |= continueAmong(one);
  }
  if (diverges(block))
    changed |= continueAmong(all);
  return changed;
}

Shape Divergence::inferPhi(const PHINode& phi) const {
  std::optional<Shape> result;
  for (const Use& incoming : phi.incoming_values()) {
    // Lanes that arrive at different times, or by different ways, bring unrelated values.
    if (waiting_[positionOf(phi.getIncomingBlock(incoming))].test(positionOf(phi.getParent())))
      return Shape::varying();
    if (isa<UndefValue>(incoming) || (isa<Instruction>(incoming) && !shapes_.contains(incoming)))
      continue;
    const Shape shape = shapeOf(incoming);
    if (!shape.linear || (result && result->stride != shape.stride))
      return Shape::varying();
    result = {.stride = shape.stride, .assumed = shape.assumed || (result && result->assumed)};
  }
  return result.value_or(Shape{});
}

Shape Divergence::inferPrimitive(const Instruction& call, const Primitive& primitive) const {
  if (primitive.kind != Primitive::Kind::Service)
    return {.stride = primitive.kind == Primitive::Kind::Lane ? 1 : 0};
  const auto uniform = [&](unsigned index) {
    return index >= primitive.operands || shapeOf(call.getOperand(index)).isUniform();
  };
  bool same = false;
  if (primitive.service == Service::Math || primitive.service == Service::Collect)
    same = uniform(0) && uniform(1);
  else if (primitive.service == Service::Shuffle)
    same = uniform(0) || uniform(1);
  else if (primitive.service == Service::WatchedLoad)
    same = uniform(0);
  else if (primitive.service == Service::Reduce)
    same = primitive.operands == 1;
  return same ? Shape{} : Shape::varying();
}

/// For an instruction whose operands are all linear. The stride is modulo 2^64.
std::optional<uint64_t> Divergence::strideOf(const Instruction& instruction) const {
  const auto stride = [&](unsigned index) {
    return static_cast<uint64_t>(shapeOf(instruction.getOperand(index)).stride);
  };
  const int64_t first = shapeOf(instruction.getOperand(0)).stride;
  const unsigned bits = bitsOf(*instruction.getOperand(0));
  const std::optional<uint64_t> constant = constantOperand(instruction);
  switch (instruction.getOpcode()) {
  case Instruction::Or:
    if (!cast<PossiblyDisjointInst>(instruction).isDisjoint())
      break;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::GetElementPtr:
    return stride(0) + stride(1);
  case Instruction::Sub:
    return stride(0) - stride(1);
  case Instruction::Xor:
    return constant == lowBits(bits) ? std::optional(0 - stride(0)) : std::nullopt;
  case Instruction::Mul:
    return constant ? std::optional(stride(0) * *constant) : std::nullopt;
  case Instruction::Shl:
    return constant && *constant < bits ? std::optional(stride(0) << *constant) : std::nullopt;
  case Instruction::AShr:
  case Instruction::LShr:
    if (constant && *constant < bits && (stride(0) & lowBits(static_cast<unsigned>(*constant))) == 0 &&
        spansLittle(first, bits))
      return first >> *constant;
    break;
  case Instruction::And: // a run of ones that covers every bit in which lanes differ, until one of them wraps
    if (constant && isShiftedMask_64(*constant) && countr_zero(stride(0)) >= countr_zero(*constant) &&
        spansLittle(first, static_cast<unsigned>(bit_width(*constant))))
      return stride(0);
    break;
  case Instruction::SExt:
  case Instruction::ZExt:
    return spansLittle(first, bits) ? std::optional(stride(0)) : std::nullopt;
  case Instruction::IntToPtr:
    return bits == 64 ? std::optional(stride(0)) : std::nullopt;
  case Instruction::Trunc:
  case Instruction::PtrToInt:
  case Instruction::Freeze:
    return stride(0);
  case Instruction::Select:
    return stride(0) == 0 && stride(1) == stride(2) ? std::optional(stride(1)) : std::nullopt;
  default:
    break;
  }
  return std::nullopt;
}

Shape Divergence::infer(const Instruction& instruction) const {
  if (const auto* phi = dyn_cast<PHINode>(&instruction))
    return inferPhi(*phi);
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
    return {.stride = static_cast<int64_t>(laneStride(*variable))};
  if (const std::optional<Primitive> primitive = primitiveOf(instruction))
    return inferPrimitive(instruction, *primitive);

  bool uniform = true;
  bool assumed = mayBreakLinearity(instruction);
  for (const Value* operand : instruction.operand_values()) {
    const Shape shape = shapeOf(operand);
    if (!shape.linear)
      return shape;
    uniform &= shape.isUniform();
    assumed |= shape.assumed;
  }
  if (uniform)
    return {};
  const unsigned bits = bitsOf(instruction);
  const std::optional<uint64_t> stride = bits >= 8 && bits <= 64 ? strideOf(instruction) : std::nullopt;
  if (!stride || signExtend(*stride, bits) == 0)
    return Shape::varying();
  return {.stride = signExtend(*stride, bits), .assumed = assumed};
}

} // namespace zesim::kernel
