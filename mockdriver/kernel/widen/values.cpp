// Values of a batch: one scalar where the lanes agree or count up evenly, and a vector elsewhere.

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/widen/widener.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

constexpr uint64_t maxPrivateBytes = uint64_t{1} << 22;

bool hasNoEffect(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call != nullptr && call->getType()->isVoidTy() && call->isAssumeLikeIntrinsic();
}

} // namespace

Type* Widener::scalarType(Type* type) {
  return type->isPointerTy() ? builder_.getInt64Ty() : type;
}

Type* Widener::vectorType(Type* type) {
  if (!type->isStructTy()) // the optimiser makes structures for arithmetic with overflow
    return FixedVectorType::get(scalarType(type), width_);
  SmallVector<Type*, 2> members;
  for (Type* member : type->subtypes())
    members.push_back(vectorType(member));
  return StructType::get(type->getContext(), members);
}

Value* Widener::defined(const Instruction& instruction, Form form) {
  Definition& definition = definitions_[{&instruction, form}];
  if (instruction.getParent() == current_ || isa<Constant>(definition.value))
    return definition.value;
  Type* type = definition.value->getType();
  if (definition.variable == nullptr) {
    definition.variable = newVariable(type);
    const Block& home = blocks_[divergence_.positionOf(instruction.getParent())];
    IRBuilder<>(home.end->getTerminator()).CreateStore(definition.value, definition.variable);
    // Its block can be skipped, so it would seem to be needed from one turn of a loop to the next.
    if (const Loop* loop = loops_.getLoopFor(instruction.getParent())) {
      BasicBlock* start = blocks_[divergence_.positionOf(loop->getHeader())].body;
      IRBuilder<>(start, start->begin()).CreateStore(PoisonValue::get(type), definition.variable);
    }
  }
  return builder_.CreateLoad(type, definition.variable);
}

Value* Widener::first(Value* value) {
  if (const auto* instruction = dyn_cast<Instruction>(value))
    return defined(*instruction, First);
  if (isa<Argument>(value))
    return builder_.getInt64(objectAddress(Region::Arguments, 0));
  auto* constant = cast<Constant>(value);
  if (constant->getType()->isPointerTy())
    constant = ConstantExpr::getPtrToInt(constant, builder_.getInt64Ty());
  return ConstantFoldConstant(constant, item_.getDataLayout());
}

Value* Widener::holds(Value* value) {
  return shapeOf(value).assumed ? defined(*cast<Instruction>(value), Holds) : builder_.getTrue();
}

Value* Widener::splat(Value* scalar) {
  if (!scalar->getType()->isStructTy())
    return builder_.CreateVectorSplat(width_, scalar);
  Value* result = PoisonValue::get(vectorType(scalar->getType()));
  for (unsigned member = 0; member < scalar->getType()->getStructNumElements(); ++member)
    result = builder_.CreateInsertValue(result, splat(builder_.CreateExtractValue(scalar, member)), member);
  return result;
}

Value* Widener::choose(Value* condition, Value* whenTrue, Value* whenFalse) {
  if (!whenTrue->getType()->isStructTy())
    return builder_.CreateSelect(condition, whenTrue, whenFalse);
  Value* result = whenTrue;
  for (unsigned member = 0; member < whenTrue->getType()->getStructNumElements(); ++member) {
    Value* chosen = choose(condition, builder_.CreateExtractValue(whenTrue, member),
                           builder_.CreateExtractValue(whenFalse, member));
    result = builder_.CreateInsertValue(result, chosen, member);
  }
  return result;
}

/// The vector of a linear value is built where it is needed, which is mostly on paths that never run.
Value* Widener::lanes(Value* value) {
  const Shape shape = shapeOf(value);
  if (!shape.linear || (shape.assumed && isa<PHINode>(value)))
    return defined(*cast<Instruction>(value), Lanes);
  const std::pair<const BasicBlock*, const Value*> key{builder_.GetInsertBlock(), value};
  if (Value* known = rebuiltLanes_.lookup(key))
    return known;

  Value* result = shape.assumed ? applyToLanes(*cast<Instruction>(value)) : splat(first(value));
  if (!shape.assumed && shape.stride != 0) {
    SmallVector<Constant*, 32> steps;
    for (uint64_t lane = 0; lane < width_; ++lane)
      steps.push_back(ConstantInt::get(scalarType(value->getType()), lane * static_cast<uint64_t>(shape.stride)));
    result = builder_.CreateAdd(result, ConstantVector::get(steps));
  }
  return rebuiltLanes_[key] = result;
}

Value* Widener::toMask(Value* conditions) {
  // Lanes that do not run may hold poison.
  Value* bits = builder_.CreateBitCast(builder_.CreateFreeze(conditions), builder_.getIntNTy(width_));
  return builder_.CreateZExt(bits, builder_.getInt32Ty());
}

Value* Widener::fromMask(Value* mask) {
  return builder_.CreateBitCast(builder_.CreateTrunc(mask, builder_.getIntNTy(width_)),
                                vectorType(builder_.getInt1Ty()));
}

/// Something that does not change while the pass function runs.
Value* Widener::field(StepArgument record, uint64_t offset, Type* type) {
  return field(step_->getArg(record), offset, type);
}

Value* Widener::field(Value* record, uint64_t offset, Type* type) {
  Value* address = builder_.CreateConstGEP1_64(builder_.getInt8Ty(), record, offset);
  LoadInst* load = builder_.CreateAlignedLoad(type, address, Align(1));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
  return load;
}

/// The translator has guarded every division, but only for the lanes that reach it.
Value* Widener::safeDivisor(const Instruction& division, Value* dividend, Value* divisor) {
  const auto* constant = dyn_cast<ConstantInt>(division.getOperand(1));
  if (constant != nullptr && !constant->isZero() && !constant->isMinusOne())
    return divisor;
  divisor = builder_.CreateFreeze(divisor);
  Type* type = divisor->getType();
  Value* traps = builder_.CreateIsNull(divisor);
  if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
    Value* smallest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    traps = builder_.CreateOr(traps, builder_.CreateAnd(builder_.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)),
                                                        builder_.CreateICmpEQ(dividend, smallest)));
  }
  return builder_.CreateSelect(traps, ConstantInt::get(type, 1), divisor);
}

/// The instruction on other operands, without the flags that held only for lanes that run it.
Value* Widener::apply(const Instruction& instruction, ArrayRef<Value*> operands, bool wide) {
  Type* type = wide ? vectorType(instruction.getType()) : scalarType(instruction.getType());
  const auto* disjoint = dyn_cast<PossiblyDisjointInst>(&instruction);
  const auto* address = dyn_cast<GetElementPtrInst>(&instruction);
  if (address != nullptr && (address->getNumIndices() != 1 || !address->getSourceElementType()->isIntegerTy(8)))
    unsupported("an address that the optimiser did not leave in bytes");
  if (address != nullptr || (disjoint != nullptr && disjoint->isDisjoint()))
    return builder_.CreateAdd(operands[0], operands[1]);
  if (const auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    if (!binary->isIntDivRem())
      return builder_.CreateBinOp(binary->getOpcode(), operands[0], operands[1]);
    Value* dividend = builder_.CreateFreeze(operands[0]);
    return builder_.CreateBinOp(binary->getOpcode(), dividend, safeDivisor(instruction, dividend, operands[1]));
  }
  if (isa<PtrToIntInst, IntToPtrInst>(instruction))
    return builder_.CreateZExtOrTrunc(operands[0], type);
  if (const auto* conversion = dyn_cast<CastInst>(&instruction))
    return builder_.CreateCast(conversion->getOpcode(), operands[0], type);
  if (const auto* comparison = dyn_cast<CmpInst>(&instruction))
    return builder_.CreateCmp(comparison->getPredicate(), operands[0], operands[1]);
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction))
    return builder_.CreateIntrinsic(type, call->getIntrinsicID(), operands);
  if (const auto* extract = dyn_cast<ExtractValueInst>(&instruction))
    return builder_.CreateExtractValue(operands[0], extract->getIndices());
  if (isa<SelectInst>(instruction))
    return choose(operands[0], operands[1], operands[2]);
  if (isa<FreezeInst>(instruction))
    return builder_.CreateFreeze(operands[0]);
  if (instruction.getOpcode() == Instruction::FNeg)
    return builder_.CreateFNeg(operands[0]);
  unsupported("LLVM's {} instruction, which the optimiser made", instruction.getOpcodeName());
}

Value* Widener::applyToLanes(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  SmallVector<Value*, 3> operands;
  for (const Use& operand : call != nullptr ? call->args() : instruction.operands()) {
    const bool isFlag =
        call != nullptr && isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), operand.getOperandNo());
    const bool choosesAll = isa<SelectInst>(instruction) && operand.getOperandNo() == 0 && shapeOf(operand).isUniform();
    operands.push_back(isFlag || choosesAll ? first(operand) : lanes(operand));
  }
  return apply(instruction, operands, true);
}

void Widener::emitLinear(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  SmallVector<Value*, 3> operands;
  for (const Use& operand : call != nullptr ? call->args() : instruction.operands())
    operands.push_back(first(operand));
  Value* result = apply(instruction, operands, false);
  definitions_[{&instruction, First}].value = result;
  const Shape shape = shapeOf(&instruction);
  if (!shape.assumed)
    return;

  Value* valid = builder_.getTrue();
  for (const Use& operand : instruction.operands())
    valid = builder_.CreateAnd(holds(operand), valid);
  if (mayBreakLinearity(instruction)) { // no lane wrapped if the last one is where it should be
    const auto lastLane = [&](Value* value, int64_t stride) {
      return builder_.CreateAdd(value,
                                ConstantInt::get(value->getType(), static_cast<uint64_t>(stride) * (width_ - 1)));
    };
    operands[0] = lastLane(operands[0], shapeOf(instruction.getOperand(0)).stride);
    valid = builder_.CreateAnd(
        builder_.CreateICmpEQ(apply(instruction, operands, false), lastLane(result, shape.stride)), valid);
  }
  definitions_[{&instruction, Holds}].value = valid;
}

void Widener::define(const Instruction& instruction, Value* value) {
  definitions_[{&instruction, shapeOf(&instruction).linear ? First : Lanes}].value = value;
}

Value* Widener::privateAddress(const AllocaInst& variable) {
  const uint64_t stride = laneStride(variable);
  if (stride > maxPrivateBytes || code_.privates.size() == maxObjects)
    unsupported("a private variable of {} bytes (the limit is {})", stride, maxPrivateBytes);
  const auto [known, isNew] = privates_.try_emplace(&variable, code_.privates.size());
  if (isNew)
    code_.privates.push_back({sizeOf(variable), stride});
  Value* address = builder_.getInt64(objectAddress(Region::Private, known->second));
  if (!code_.suspends) // each batch ends before the next starts, so they all use the same memory
    return address;
  Value* batch = field(BatchArgument, offsetof(Batch, index), builder_.getInt64Ty());
  return builder_.CreateAdd(address, builder_.CreateMul(batch, builder_.getInt64(stride * width_)));
}

Value* Widener::primitiveValue(const Instruction& call, const Primitive& primitive) {
  Type* int64 = builder_.getInt64Ty();
  switch (primitive.kind) {
  case Primitive::Kind::GroupField:
    return field(GroupArgument, primitive.index, int64);
  case Primitive::Kind::BatchField:
    return field(BatchArgument, primitive.index, int64);
  case Primitive::Kind::Variable: {
    Value* table = field(GroupArgument, offsetof(GroupState, variables), builder_.getPtrTy());
    return builder_.CreateLoad(int64, builder_.CreateConstGEP1_64(int64, table, primitive.index));
  }
  case Primitive::Kind::Local:
    return builder_.getInt64(objectAddress(Region::Local, primitive.index));
  case Primitive::Kind::Undefined:
    return builder_.getInt(APInt::getSplat(64, APInt(8, base::freshByte)));
  case Primitive::Kind::ActiveLanes:
    return builder_.CreateZExt(mask_, int64);
  case Primitive::Kind::LaneBarrier:
    emitMeeting(call, primitive);
    break;
  case Primitive::Kind::Barrier:
  case Primitive::Kind::Yield:
    emitMeeting(call, primitive);
    builder_.CreateCall(
        item_.getParent()->getOrInsertFunction(suspendFunctionName, builder_.getVoidTy(), builder_.getInt32Ty()),
        builder_.getInt32(primitive.kind == Primitive::Kind::Barrier ? AtBarrier : Yielded));
    break;
  default:
    break;
  }
  return builder_.getInt64(0);
}

void Widener::emit(Instruction& instruction) {
  if (hasNoEffect(instruction))
    return;
  if (isa<LoadInst, StoreInst>(instruction))
    return emitAccess(instruction);
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
    return define(instruction, privateAddress(*variable));
  if (const auto* fence = dyn_cast<FenceInst>(&instruction)) {
    builder_.CreateFence(fence->getOrdering());
    return;
  }
  if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
    const Primitive primitive{.service = isa<MemSetInst>(block) ? Service::Fill : Service::Copy};
    emitService(instruction, primitive, {block->getRawDest(), block->getArgOperand(1), block->getLength()});
    return;
  }
  if (const std::optional<Primitive> primitive = primitiveOf(instruction)) {
    const SmallVector<Value*> operands(cast<CallInst>(instruction).args());
    const bool isService = primitive->kind == Primitive::Kind::Service;
    return define(instruction,
                  isService ? emitService(instruction, *primitive, operands) : primitiveValue(instruction, *primitive));
  }
  if (shapeOf(&instruction).linear)
    emitLinear(instruction);
  else
    define(instruction, applyToLanes(instruction));
}

} // namespace zesim::kernel
