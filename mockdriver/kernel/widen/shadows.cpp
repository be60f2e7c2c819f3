#include "mockdriver/kernel/widen/shadows.h"

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/widen/shadow_rules.h"
#include "mockdriver/kernel/widen/speculation.h"
#include "support/text.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace zesim::kernel {

using namespace llvm;
using base::Origin;

namespace {

constexpr auto bitwiseOr = static_cast<uint32_t>(Combiner::Or), largest = static_cast<uint32_t>(Combiner::UnsignedMax);

bool readsMemory(const Instruction& instruction) {
  const auto* load = dyn_cast<LoadInst>(&instruction);
  return load != nullptr && !readsArguments(*load);
}

bool isSource(const Instruction& instruction) {
  return readsMemory(instruction) || isPrimitive(instruction, Primitive::Kind::Undefined) ||
         isService(instruction, Service::Atomic) || isService(instruction, Service::Shuffle) ||
         isService(instruction, Service::Collect);
}

class Shadows {
public:
  Shadows(Function& item, const DominatorTree& dominators, Code& code)
      : item_(item), code_(code), builder_(item.getContext()) {
    for (const Instruction& instruction : instructions(item)) {
      if (isSource(instruction))
        doubtful_.insert(&instruction);
      if (isService(instruction, Service::Atomic) && !isAtomic(instruction, AtomicOperation::Load))
        findSeeds(instruction, dominators);
    }
    for (size_t next = 0; next < doubtful_.size(); ++next) // NOLINT(modernize-loop-convert): the list grows
      doubtful_.insert(doubtful_[next]->user_begin(), doubtful_[next]->user_end());
  }

  void add() {
    std::vector<Instruction*> original;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&item_))
      append_range(original, make_pointer_range(*block));
    for (Instruction* instruction : original) {
      builder_.SetInsertPoint(instruction);
      visit(*instruction);
    }
    for (const PHINode* phi : phis_) {
      const Shadow own = shadowOf(phi);
      for (const Use& incoming : phi->incoming_values()) {
        cast<PHINode>(own.bits)->addIncoming(shadowOf(incoming).bits, phi->getIncomingBlock(incoming));
        cast<PHINode>(own.origin)->addIncoming(shadowOf(incoming).origin, phi->getIncomingBlock(incoming));
      }
    }
    for (const auto& [access, replacement] : replaced_) {
      if (replacement != nullptr)
        access->replaceAllUsesWith(replacement);
      access->eraseFromParent();
    }
  }

private:
  /// A plain read ahead of an atomic update of the same word is a guess, as for a compare-and-swap, and no race.
  void findSeeds(const Instruction& update, const DominatorTree& dominators) {
    const auto* address = dyn_cast<PtrToIntInst>(update.getOperand(0));
    if (address == nullptr)
      return;
    for (const User* user : address->getPointerOperand()->users())
      if (const auto* load = dyn_cast<LoadInst>(user); load != nullptr && dominators.dominates(load, &update))
        seeds_.insert(load);
  }

  Shadow shadowOf(const Value* value) {
    const auto found = shadows_.find(value);
    return found != shadows_.end() ? found->second
                                   : Shadow{ConstantInt::get(shadowTypeOf(value->getType()), 0), builder_.getInt32(0)};
  }

  Value* originInKernel(uint64_t index) { return builder_.getInt32(Origin::of(Origin::Kind::InKernel, index).number); }

  Value* serve(Service service, uint32_t operation, ArrayRef<Value*> operands) {
    SmallVector<Value*, 2> wide;
    for (Value* operand : operands)
      wide.push_back(builder_.CreateZExt(operand, builder_.getInt64Ty()));
    return callPrimitive(builder_, {Primitive::Kind::Service, operation, service, int64Type}, builder_.getInt64Ty(),
                         wide);
  }

  void use(Usage usage, const Value* value) {
    if (shadows_.contains(value))
      callPrimitive(builder_, {Primitive::Kind::Service, static_cast<uint32_t>(usage), Service::Use},
                    builder_.getVoidTy(), originIfUndefined(builder_, shadowOf(value)));
  }

  void visit(Instruction& instruction) {
    const std::optional<Primitive> primitive = primitiveOf(instruction);
    if (readsMemory(instruction) || isa<StoreInst>(instruction))
      return watchAccess(instruction);
    if (primitive && primitive->kind == Primitive::Kind::Undefined) {
      shadows_[&instruction] = {builder_.getInt64(UINT64_MAX), originInKernel(primitive->index)};
      return;
    }
    if (primitive && primitive->kind == Primitive::Kind::Service && primitive->service != Service::Math)
      return visitService(cast<CallInst>(instruction), *primitive);
    if (!doubtful_.contains(&instruction) || isSpeculative(instruction))
      return;
    if (auto* phi = dyn_cast<PHINode>(&instruction)) {
      phis_.push_back(phi);
      shadows_[phi] = {builder_.CreatePHI(shadowTypeOf(phi->getType()), 2),
                       builder_.CreatePHI(builder_.getInt32Ty(), 2)};
    } else if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
      use(Usage::Address, block->getRawDest());
      use(Usage::Address, block->getLength());
      if (isa<MemTransferInst>(block))
        use(Usage::Address, block->getArgOperand(1));
    } else if (isa<BranchInst, LoadInst>(instruction)) {
      use(isa<LoadInst>(instruction) ? Usage::Address : Usage::Branch, instruction.getOperand(0));
    } else if (!instruction.getType()->isVoidTy()) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      SmallVector<Shadow, 3> operands;
      for (const Use& operand : call != nullptr ? call->args() : std::as_const(instruction).operands())
        operands.push_back(shadowOf(operand));
      shadows_[&instruction] = shadowOfResult(builder_, instruction, operands);
    }
  }

  /// Calls one of the services that watch an access of so many bytes. Returns its three results, if it has any.
  std::array<Value*, 3> watch(Service service, uint32_t operation, uint64_t bytes, Value* pointer, Value* stored,
                              Value* comparator = nullptr) {
    if (bytes > 8)
      unsupported("an access of {} bytes at once, which the optimiser made", bytes);
    use(Usage::Address, pointer);
    Type* element = builder_.getIntNTy(static_cast<unsigned>(8 * bit_ceil(bytes)));
    SmallVector<Value*, 4> operands{pointer};
    if (stored != nullptr)
      operands.append({builder_.CreateZExtOrTrunc(asInteger(builder_, stored), element),
                       builder_.CreateZExtOrTrunc(shadowOf(stored).bits, element), shadowOf(stored).origin});
    if (comparator != nullptr)
      operands.push_back(builder_.CreateZExt(comparator, builder_.getInt64Ty()));
    const Primitive primitive{Primitive::Kind::Service, operation, service,
                              integerType(static_cast<unsigned>(8 * bytes))};
    if (service == Service::WatchedStore) {
      callPrimitive(builder_, primitive, builder_.getVoidTy(), operands);
      return {};
    }
    Value* results =
        callPrimitive(builder_, primitive, StructType::get(element, element, builder_.getInt32Ty()), operands);
    return {builder_.CreateExtractValue(results, 0), builder_.CreateExtractValue(results, 1),
            builder_.CreateExtractValue(results, 2)};
  }

  void watchAccess(Instruction& access) {
    Type* type = getLoadStoreType(&access);
    const uint64_t bytes = item_.getDataLayout().getTypeStoreSize(type);
    // Before there were atomics with an order, kernels polled through volatile pointers.
    const bool isLikeAtomic = (access.isVolatile() && code_.polls) || seeds_.contains(&access);
    const uint32_t operation = isSpeculative(access) ? cannotRace : isLikeAtomic ? countsAsAtomic : 0;
    if (auto* store = dyn_cast<StoreInst>(&access)) {
      watch(Service::WatchedStore, operation, bytes, store->getPointerOperand(), store->getValueOperand());
      replaced_.emplace_back(store, nullptr);
      return;
    }
    const auto [value, bits, origin] = watch(Service::WatchedLoad, operation, bytes, access.getOperand(0), nullptr);
    Shadow shadow{builder_.CreateTrunc(bits, shadowTypeOf(type)), origin};
    if (shadow.bits != bits)
      shadow.origin = originIfUndefined(builder_, shadow);
    shadows_[&access] = shadow;
    replaced_.emplace_back(&access,
                           builder_.CreateBitOrPointerCast(builder_.CreateTrunc(value, shadowTypeOf(type)), type));
  }

  void visitService(CallInst& call, const Primitive& primitive) {
    const Shadow given = shadowOf(call.getArgOperand(0));
    switch (primitive.service) {
    case Service::Atomic: {
      const auto [value, bits, origin] = watch(
          Service::WatchAtomic, primitive.index, primitive.type.bytes(), call.getArgOperand(0), call.getArgOperand(1),
          isAtomic(call, AtomicOperation::CompareExchange) ? call.getArgOperand(2) : nullptr);
      shadows_[&call] = {builder_.CreateZExt(bits, builder_.getInt64Ty()), origin};
      return;
    }
    case Service::Shuffle:
      return shuffle(call);
    case Service::Reduce:
    case Service::InclusiveScan:
    case Service::ExclusiveScan:
      if (doubtful_.contains(&call))
        combine(call, primitive.service, 0, primitive.index == bitwiseOr, false);
      return;
    case Service::Contribute:
      serve(Service::Contribute, nextChannel, {given.bits, call.getArgOperand(1)});
      serve(Service::Contribute, 2 * nextChannel, {given.origin, call.getArgOperand(1)});
      return;
    case Service::Collect: {
      const bool broadcasts = call.getArgOperand(1) == builder_.getInt64(static_cast<uint32_t>(Gathering::Broadcast));
      return combine(call, Service::Collect, nextChannel, broadcasts || primitive.index == bitwiseOr, broadcasts);
    }
    case Service::ImageWrite: // the texel is only stored
      for (const Value* operand : drop_end(call.args(), 4))
        use(Usage::Address, operand);
      return;
    default:
      for (const Value* operand : call.args())
        use(primitive.service == Service::Print ? Usage::Printed : Usage::Address, operand);
    }
  }

  /// Calls the collective again for each part of the shadow. `channel` is not 0 if they have been contributed.
  void combine(CallInst& call, Service service, uint32_t channel, bool bitwise, bool onlyMoves) {
    SmallVector<Value*, 2> operands(call.args());
    const Shadow given = shadowOf(operands[0]);
    const auto again = [&](uint32_t operation, Value* part) {
      operands[0] = channel == 0 ? part : operands[0];
      return serve(service, operation, operands);
    };
    Value* origin = builder_.CreateTrunc(again(largest + 2 * channel, given.origin), builder_.getInt32Ty());
    Value* bits = bitwise ? again(bitwiseOr + channel, given.bits)
                          : builder_.CreateSExt(builder_.CreateICmpUGT(origin, builder_.getInt32(Origin::computedBit)),
                                                builder_.getInt64Ty());
    shadows_[&call] = {bits, onlyMoves ? origin : builder_.CreateOr(origin, Origin::computedBit)};
  }

  void shuffle(CallInst& call) {
    Value* source = call.getArgOperand(1);
    Shadow passed = shadowOf(call.getArgOperand(0));
    if (shadows_.contains(call.getArgOperand(0)))
      passed = {serve(Service::Shuffle, 0, {passed.bits, source}),
                builder_.CreateTrunc(serve(Service::Shuffle, 0, {passed.origin, source}), builder_.getInt32Ty())};

    Value* active = callPrimitive(builder_, {Primitive::Kind::ActiveLanes}, builder_.getInt64Ty());
    Value* lane = builder_.CreateBinaryIntrinsic(Intrinsic::umin, source, builder_.getInt64(63));
    Value* takesPart = builder_.CreateTrunc(builder_.CreateLShr(active, lane), builder_.getInt1Ty());
    const std::string line(baseName(code_.sourceLines[sourceLineOf(call)]));
    code_.origins.push_back("a shuffle from a lane that is idle or absent" + (line.empty() ? "" : ", at " + line));
    Value* origin = builder_.CreateSelect(takesPart, passed.origin, originInKernel(code_.origins.size() - 1));

    const Shadow choice = shadowOf(source);
    Value* isChosen = builder_.CreateIsNull(choice.bits);
    shadows_[&call] = {
        builder_.CreateSelect(builder_.CreateAnd(takesPart, isChosen), passed.bits, builder_.getInt64(UINT64_MAX)),
        builder_.CreateSelect(isChosen, origin, builder_.CreateOr(choice.origin, Origin::computedBit))};
  }

  Function& item_;
  Code& code_;
  IRBuilder<> builder_;
  SetVector<const Value*> doubtful_; ///< the sources of undefined bits, and all that depends on them
  SmallPtrSet<const Value*, 4> seeds_;
  DenseMap<const Value*, Shadow> shadows_;
  std::vector<const PHINode*> phis_;
  std::vector<std::pair<Instruction*, Value*>> replaced_;
};

} // namespace

void replaceUndefinedLoads(Function& item) {
  for (Instruction& load : make_early_inc_range(instructions(item))) {
    auto* pointer = isa<LoadInst>(load) ? dyn_cast<Constant>(load.getOperand(0)) : nullptr;
    if (pointer == nullptr)
      continue;
    IRBuilder<> builder(&load);
    const auto* address = dyn_cast<ConstantInt>(
        ConstantFoldConstant(ConstantExpr::getPtrToInt(pointer, builder.getInt64Ty()), item.getDataLayout()));
    IntegerType* type = shadowTypeOf(load.getType());
    if (address == nullptr || regionOf(address->getZExtValue()) != Region::Undefined || type->getBitWidth() > 64)
      continue;
    const Primitive undefined{Primitive::Kind::Undefined, static_cast<uint32_t>(objectOf(address->getZExtValue()))};
    Value* bits = builder.CreateTrunc(callPrimitive(builder, undefined, builder.getInt64Ty()), type);
    load.replaceAllUsesWith(builder.CreateBitOrPointerCast(bits, load.getType()));
    load.eraseFromParent();
  }
}

void addShadows(Function& item, const DominatorTree& dominators, Code& code) {
  Shadows(item, dominators, code).add();
}

} // namespace zesim::kernel
