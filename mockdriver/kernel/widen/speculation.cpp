#include "mockdriver/kernel/widen/speculation.h"

#include "mockdriver/kernel/widen/calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

constexpr const char* speculativeMark = "zesim.speculative";
/// Past these, a load counts where it stands.
constexpr size_t mostValues = 32, mostNeeds = 16, mostBlocks = 256;

/// Such a read has an excuse of its own.
bool mayBeSeedOfAtomic(const LoadInst& load) {
  return any_of(load.getPointerOperand()->users(), [](const User* address) {
    return isa<PtrToIntInst>(address) &&
           any_of(address->users(), [](const User* user) { return isService(*user, Service::Atomic); });
  });
}

/// Whether every work-item has the same address. Compilers know little else to be safe to read.
bool isFixed(const Value* address, unsigned depth = 6) {
  if (const std::optional<Primitive> primitive = primitiveOf(*address))
    return primitive->kind == Primitive::Kind::Local || primitive->kind == Primitive::Kind::Variable;
  const auto* load = dyn_cast<LoadInst>(address);
  if (load != nullptr ? !readsArguments(*load) : !isa<CastInst, GetElementPtrInst, BinaryOperator>(address))
    return isa<Constant, Argument>(address);
  return depth > 0 &&
         all_of(cast<User>(address)->operand_values(), [&](const Value* part) { return isFixed(part, depth - 1); });
}

/// Whether every way to `later` passes the load, and after that nothing which orders accesses.
bool followsWithoutOrder(const Instruction& later, const LoadInst& load) {
  SmallSetVector<const Instruction*, 8> ends;
  ends.insert(&later);
  for (size_t next = 0; next < ends.size(); ++next) { // NOLINT(modernize-loop-convert): the list grows
    const Instruction* at = ends[next]->getPrevNode();
    while (at != nullptr && at != &load && !isService(*at, Service::Order) && !isService(*at, Service::Atomic))
      at = at->getPrevNode();
    if (at == &load)
      continue;
    if (at != nullptr || ends[next]->getParent()->isEntryBlock() || ends.size() > mostBlocks)
      return false;
    for (const BasicBlock* earlier : predecessors(ends[next]->getParent()))
      ends.insert(earlier->getTerminator());
  }
  return true;
}

/// Whether the phi only ever holds what is in the loaded variable, as when a loop keeps that in a register.
bool keeps(const PHINode& phi, const LoadInst& load) {
  const auto isStoredThere = [&](const Value* value) {
    return any_of(load.getPointerOperand()->users(), [&](const User* user) {
      return isa<StoreInst>(user) && user->getOperand(0) == value && user->getOperand(1) == load.getPointerOperand();
    });
  };
  SmallSetVector<const Value*, 8> values;
  values.insert(&phi);
  for (size_t next = 0; next < values.size(); ++next) { // NOLINT(modernize-loop-convert): the list grows
    if (values[next] == &load || isStoredThere(values[next]))
      continue;
    const auto* merge = dyn_cast<PHINode>(values[next]);
    if (merge == nullptr || values.size() > mostValues)
      return false;
    values.insert(merge->value_op_begin(), merge->value_op_end());
  }
  return true;
}

/// A place where the value matters: always, or if the condition has that outcome.
struct Need {
  Instruction* before;
  Use* condition = nullptr;
  bool outcome = true;

  bool operator==(const Need&) const = default;
};

/// None if the user only passes the value on, and so may have been moved up with the load.
std::optional<Need> needOf(const Use& use, const LoadInst& load) {
  auto* user = cast<Instruction>(use.getUser());
  if (auto* phi = dyn_cast<PHINode>(user)) {
    if (keeps(*phi, load))
      return std::nullopt;
    auto* branch = cast<BranchInst>(phi->getIncomingBlock(use)->getTerminator());
    if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1))
      return Need{branch};
    return Need{branch, &branch->getOperandUse(0), branch->getSuccessor(0) == phi->getParent()};
  }
  if (isa<SelectInst>(user) && use.getOperandNo() != 0 && !user->getOperand(0)->getType()->isVectorTy())
    return Need{user, &user->getOperandUse(0), use.getOperandNo() == 1};
  if (!user->mayReadFromMemory() && isSafeToSpeculativelyExecute(user))
    return std::nullopt;
  return Need{user};
}

/// Empty if the load counts where it stands.
SmallVector<Need> needsOf(const LoadInst& load) {
  SmallVector<Need> needs;
  SmallSetVector<const Value*, 8> values;
  values.insert(&load);
  for (size_t next = 0; next < values.size(); ++next) // NOLINT(modernize-loop-convert): the list grows
    for (const Use& use : values[next]->uses()) {
      const std::optional<Need> need = needOf(use, load);
      if (!need)
        values.insert(use.getUser());
      else if (!is_contained(needs, *need))
        needs.push_back(*need);
      if (values.size() > mostValues || needs.size() > mostNeeds)
        return {};
    }
  const auto canMoveTo = [&](const Need& need) {
    return (need.condition != nullptr || need.before->getParent() != load.getParent()) &&
           followsWithoutOrder(*need.before, load);
  };
  return all_of(needs, canMoveTo) ? needs : SmallVector<Need>();
}

void mark(Instruction& instruction) {
  instruction.setMetadata(speculativeMark, MDNode::get(instruction.getContext(), {}));
}

/// With all that it is computed from, which may lie in a loop that has ended.
Instruction* copyBefore(const Instruction& original, Instruction* before) {
  Instruction* copy = original.clone();
  copy->insertBefore(before);
  for (Use& operand : copy->operands())
    if (const auto* part = dyn_cast<Instruction>(operand))
      operand = copyBefore(*part, copy);
  return copy;
}

void repeat(const LoadInst& load, const Need& need) {
  Instruction* before = need.before;
  if (need.condition != nullptr) {
    IRBuilder<> builder(before);
    BasicBlock* head = before->getParent();
    Value* condition = builder.CreateFreeze(need.condition->get());
    before = SplitBlockAndInsertIfThen(need.outcome ? condition : builder.CreateNot(condition), before, false);
    mark(*head->getTerminator());
  }
  Instruction* again = copyBefore(load, before);
  if (sourceLineOf(load) == 0) // a compiler drops the line of what it moves
    again->setDebugLoc(need.before->getDebugLoc());
}

} // namespace

void repeatSpeculativeLoads(Function& item) {
  SmallVector<std::pair<LoadInst*, SmallVector<Need>>, 0> found;
  for (Instruction& instruction : instructions(item)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load != nullptr && !load->isVolatile() && !readsArguments(*load) && isFixed(load->getPointerOperand()) &&
        !mayBeSeedOfAtomic(*load))
      if (SmallVector<Need> needs = needsOf(*load); !needs.empty())
        found.emplace_back(load, std::move(needs));
  }
  for (const auto& [load, needs] : found) {
    for (const Need& need : needs)
      repeat(*load, need);
    mark(*load);
  }
}

bool isSpeculative(const Instruction& instruction) {
  return instruction.hasMetadata(speculativeMark);
}

} // namespace zesim::kernel
