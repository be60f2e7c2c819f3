// Control flow of a batch: which block runs next, and with which lanes.

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/widen/pieces.h"
#include "mockdriver/kernel/widen/pointers.h"
#include "mockdriver/kernel/widen/widener.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// Instructions of the step function: the most that go inside the loop over batches, out of which LLVM would move
/// more than registers hold, and how many make a piece.
constexpr unsigned maxInlinedInstructions = 1000;
constexpr size_t pieceInstructions = 3000;

} // namespace

Widener::Widener(Function& item, const LoopInfo& loops, const KernelPlan& plan, Variant variant, Code& code)
    : item_(item), loops_(loops), plan_(plan), code_(code), width_(code.width),
      allPresent_(variant.fullBatches || code.width == 1), divergence_(item, loops, code.width),
      builder_(item.getContext()) {}

/// It follows the one that is being written. In that order a value's life is one run of blocks, and not a piece for
/// each access, which register allocation would pay for many times over.
BasicBlock* Widener::newBlock() {
  BasicBlock* current = builder_.GetInsertBlock();
  return BasicBlock::Create(builder_.getContext(), "", step_, current != nullptr ? current->getNextNode() : nullptr);
}

Value* Widener::either(Value* condition, Path likely, Path otherwise) {
  if (const auto* known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? likely() : otherwise();
  BasicBlock* after = newBlock();
  const std::array<BasicBlock*, 2> starts{newBlock(), newBlock()}; // so the likely one lies first
  builder_.CreateCondBr(condition, starts[1], starts[0], MDBuilder(builder_.getContext()).createLikelyBranchWeights());
  SmallVector<std::pair<Value*, BasicBlock*>, 2> ends;
  for (const auto& [start, path] : {std::pair{starts[1], likely}, {starts[0], otherwise}}) {
    builder_.SetInsertPoint(start);
    Value* result = path();
    ends.emplace_back(result, builder_.GetInsertBlock());
    builder_.CreateBr(after);
  }
  builder_.SetInsertPoint(after);
  if (ends[0].first == nullptr)
    return nullptr;
  PHINode* joined = builder_.CreatePHI(ends[0].first->getType(), 2);
  for (const auto& [result, end] : ends)
    joined->addIncoming(result, end);
  return joined;
}

AllocaInst* Widener::newVariable(Type* type) {
  return IRBuilder<>(&step_->getEntryBlock(), step_->getEntryBlock().begin()).CreateAlloca(type);
}

void Widener::run() {
  SmallVector<Type*> parameters(StateArgument, builder_.getPtrTy());
  parameters.push_back(builder_.getInt32Ty());
  step_ = Function::Create(FunctionType::get(builder_.getInt32Ty(), parameters, false), GlobalValue::ExternalLinkage,
                           stepFunctionName, item_.getParent());
  step_->addFnAttr(Attribute::NoUnwind);
  step_->addFnAttr("no-builtins");
  BasicBlock* entry = newBlock();
  for (size_t position = 0; position < divergence_.order().size(); ++position)
    blocks_.push_back({.test = newBlock(), .body = newBlock()});
  finished_ = newBlock();
  IRBuilder<>(finished_).CreateRet(builder_.getInt32(Finished));

  builder_.SetInsertPoint(entry);
  for (Block& block : blocks_) {
    block.mask = newVariable(builder_.getInt32Ty());
    builder_.CreateStore(builder_.getInt32(0), block.mask);
  }
  Value* present = allPresent_ ? everyLane() : field(BatchArgument, offsetof(Batch, mask), builder_.getInt32Ty());
  builder_.CreateStore(present, blocks_[0].mask);
  builder_.CreateBr(blocks_[0].body);
  for (unsigned position = 0; position < blocks_.size(); ++position)
    emitBlock(position);
  // A batch that suspends would pay for a call at each barrier.
  if (step_->getInstructionCount() > maxInlinedInstructions * (code_.suspends ? 2 : 1))
    code_.frameBytes = cutIntoPieces(*step_, chooseCuts());
}

/// A short loop stays in one piece. A long one gets pieces of its own, so that no piece is left and entered again while
/// anything that only it knows is live.
std::vector<BasicBlock*> Widener::chooseCuts() const {
  std::vector<size_t> before; // for each position and for the end, the instructions so far
  size_t total = 0;
  for (const BasicBlock& block : *step_) {
    if (before.size() < blocks_.size() && &block == blocks_[before.size()].test)
      before.push_back(total);
    total += block.size();
  }
  before.push_back(total);

  enum Cut { Allowed, Forbidden, Needed };
  std::vector<Cut> rules(before.size());
  for (const Loop* loop : loops_.getLoopsInPreorder()) {
    const size_t start = divergence_.positionOf(loop->getHeader()), end = start + loop->getNumBlocks();
    if (before[end] - before[start] > pieceInstructions)
      rules[start] = rules[end] = Needed;
    else
      std::fill(&rules[start + 1], &rules[end], Forbidden);
  }
  std::vector<BasicBlock*> cuts;
  for (size_t position = 1, latest = 0; position < blocks_.size(); ++position) {
    if (rules[position] == Needed ||
        (rules[position] == Allowed && before[position] - before[latest] > pieceInstructions)) {
      cuts.push_back(blocks_[position].test);
      latest = position;
    }
  }
  return cuts;
}

BasicBlock* Widener::earliestOf(const SparseBitVector<>& positions) const {
  return positions.empty() ? finished_ : blocks_[static_cast<size_t>(positions.find_first())].test;
}

SmallVector<Widener::Form, 3> Widener::formsOfPhi(const PHINode& phi) const {
  const Shape shape = shapeOf(&phi);
  if (shape.assumed)
    return {First, Holds, Lanes};
  return {shape.linear ? First : Lanes};
}

AllocaInst* Widener::phiVariable(const PHINode& phi, Form form) {
  AllocaInst*& variable = phiVariables_[{&phi, form}];
  if (variable == nullptr) {
    Type* type = form == Lanes ? vectorType(phi.getType()) : scalarType(phi.getType());
    variable = newVariable(form == Holds ? builder_.getInt1Ty() : type);
  }
  return variable;
}

void Widener::emitBlock(unsigned position) {
  Block& block = blocks_[position];
  BasicBlock& source = *divergence_.order()[position];
  current_ = &source;

  builder_.SetInsertPoint(block.test);
  Value* waitingHere = builder_.CreateLoad(builder_.getInt32Ty(), block.mask);
  builder_.CreateCondBr(builder_.CreateIsNotNull(waitingHere), block.body, earliestOf(divergence_.waiting(position)));

  builder_.SetInsertPoint(block.body);
  const bool isAlone = divergence_.waiting(position).empty();
  mask_ =
      width_ == 1 || (allPresent_ && isAlone) ? everyLane() : builder_.CreateLoad(builder_.getInt32Ty(), block.mask);
  allPresent_ &= isAlone || isa<BranchInst>(source.getTerminator());
  builder_.CreateStore(builder_.getInt32(0), block.mask);
  for (const PHINode& phi : source.phis()) {
    for (const Form form : formsOfPhi(phi)) {
      AllocaInst* variable = phiVariable(phi, form);
      definitions_[{&phi, form}].value = builder_.CreateLoad(variable->getAllocatedType(), variable);
      builder_.CreateStore(PoisonValue::get(variable->getAllocatedType()), variable); // so that it is not kept
    }
  }
  const std::vector<Bundle> bundles = findBundles(source, divergence_, width_, [&](LoadInst& load) {
    return !code_.isQuick && !isa<Argument, AllocaInst>(getUnderlyingObjectAggressive(load.getPointerOperand()));
  });
  DenseMap<const Instruction*, const Bundle*> bundleOf;
  for (const Bundle& bundle : bundles)
    for (const Bundle::Member& member : bundle.members)
      bundleOf[member.load] = &bundle;
  for (Instruction& instruction : make_range(source.getFirstNonPHIIt(), source.getTerminator()->getIterator())) {
    if (const Bundle* bundle = bundleOf.lookup(&instruction))
      emitBundled(*bundle, cast<LoadInst>(instruction));
    else
      emit(instruction);
  }
  block.end = builder_.GetInsertBlock();
  BasicBlock* branch = newBlock();
  builder_.CreateBr(branch);
  builder_.SetInsertPoint(branch);
  emitBranch(position);
}

/// Sends the lanes of the mask, which may be none, to wait at the successor with their values for its phis.
void Widener::emitEdge(unsigned position, const BasicBlock& successor, Value* mask) {
  const unsigned target = divergence_.positionOf(&successor);
  const bool joinsOthers = divergence_.waiting(position).test(target);
  for (const PHINode& phi : successor.phis()) {
    Value* incoming = phi.getIncomingValueForBlock(current_);
    for (const Form form : formsOfPhi(phi)) {
      AllocaInst* variable = phiVariable(phi, form);
      Value* value = form == Lanes ? lanes(incoming) : (form == First ? first(incoming) : holds(incoming));
      if (joinsOthers)
        value = choose(fromMask(mask), value, builder_.CreateLoad(variable->getAllocatedType(), variable));
      builder_.CreateStore(value, variable);
    }
  }
  if (joinsOthers)
    mask = builder_.CreateOr(mask, builder_.CreateLoad(builder_.getInt32Ty(), blocks_[target].mask));
  builder_.CreateStore(mask, blocks_[target].mask);
}

/// For a number that counts up with the lane, against one that all share. Null for any other comparison.
Value* Widener::lanesWhereCounted(ICmpInst& comparison) {
  const bool isSwapped = shapeOf(comparison.getOperand(0)).isUniform();
  Value *counter = comparison.getOperand(isSwapped ? 1 : 0), *shared = comparison.getOperand(isSwapped ? 0 : 1);
  if (const Shape shape = shapeOf(counter); !shape.linear || shape.stride != 1 || !shapeOf(shared).isUniform())
    return nullptr;
  const CmpInst::Predicate predicate = isSwapped ? comparison.getSwappedPredicate() : comparison.getPredicate();
  const bool isInverse = predicate == CmpInst::ICMP_NE || ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate);
  const CmpInst::Predicate below = isInverse ? CmpInst::getInversePredicate(predicate) : predicate;
  Value *start = builder_.CreateFreeze(first(counter)), *limit = builder_.CreateFreeze(first(shared));
  Value* isRegular = builder_.CreateFreeze(holds(counter));
  if (!comparison.isEquality()) {
    Value* last = builder_.CreateAdd(start, ConstantInt::get(start->getType(), width_ - 1));
    isRegular = builder_.CreateAnd(builder_.CreateICmp(CmpInst::getNonStrictPredicate(below), start, last), isRegular);
  }
  const auto counted = [&] {
    Value* distance = builder_.CreateZExt(builder_.CreateSub(limit, start), builder_.getInt64Ty());
    Value* bit = builder_.CreateShl(
        builder_.getInt64(1), builder_.CreateBinaryIntrinsic(Intrinsic::umin, distance, builder_.getInt64(width_)));
    if (!comparison.isEquality()) {
      Value* lower = builder_.CreateSub(ICmpInst::isLE(below) ? builder_.CreateShl(bit, 1) : bit, builder_.getInt64(1));
      bit = builder_.CreateSelect(builder_.CreateICmp(below, start, limit), lower, builder_.getInt64(0));
    }
    return builder_.CreateTrunc(isInverse ? builder_.CreateNot(bit) : bit, builder_.getInt32Ty());
  };
  return either(isRegular, counted, [&] { return toMask(lanes(&comparison)); });
}

Value* Widener::lanesWhere(Value* condition) {
  using namespace PatternMatch;
  if (shapeOf(condition).isUniform())
    return builder_.CreateSExt(builder_.CreateFreeze(first(condition)), builder_.getInt32Ty());
  Value *left = nullptr, *right = nullptr;
  if (const bool isAnd = match(condition, m_OneUse(m_LogicalAnd(m_Value(left), m_Value(right))));
      isAnd || match(condition, m_OneUse(m_LogicalOr(m_Value(left), m_Value(right))))) {
    Value* ofLeft = lanesWhere(left);
    return builder_.CreateBinOp(isAnd ? Instruction::And : Instruction::Or, ofLeft, lanesWhere(right));
  }
  Value* counted = isa<ICmpInst>(condition) && !code_.isQuick ? lanesWhereCounted(*cast<ICmpInst>(condition)) : nullptr;
  return counted != nullptr ? counted : toMask(lanes(condition));
}

void Widener::emitBranch(unsigned position) {
  SparseBitVector<> waiting = divergence_.waiting(position);
  const auto* branch = dyn_cast<BranchInst>(current_->getTerminator());
  if (branch == nullptr) {
    builder_.CreateBr(earliestOf(waiting));
    return;
  }
  const auto goTogether = [&](const BasicBlock& successor) {
    emitEdge(position, successor, mask_);
    const unsigned target = divergence_.positionOf(&successor);
    const bool isNext = waiting.empty() || target <= static_cast<unsigned>(waiting.find_first());
    builder_.CreateBr(isNext ? blocks_[target].body : earliestOf(waiting));
  };
  if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1))
    return goTogether(*branch->getSuccessor(0));

  if (divergence_.diverges(*current_)) {
    Value* taken = builder_.CreateAnd(mask_, lanesWhere(branch->getCondition()));
    emitEdge(position, *branch->getSuccessor(0), taken);
    emitEdge(position, *branch->getSuccessor(1), builder_.CreateXor(mask_, taken));
    for (const BasicBlock* successor : branch->successors())
      waiting.set(divergence_.positionOf(successor));
    builder_.CreateBr(earliestOf(waiting));
    return;
  }
  const std::array<BasicBlock*, 2> edges{newBlock(), newBlock()};
  builder_.CreateCondBr(builder_.CreateFreeze(first(branch->getCondition())), edges[0], edges[1]);
  for (unsigned index = 0; index < 2; ++index) {
    builder_.SetInsertPoint(edges[index]);
    goTogether(*branch->getSuccessor(index));
  }
}

} // namespace zesim::kernel
