// How undefined bits pass through arithmetic.

#include "mockdriver/kernel/widen/shadow_rules.h"

#include <llvm/IR/PatternMatch.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

/// Compilers also use these to put bytes together and take them apart, which is only to move them.
bool onlyMoves(const Instruction& instruction) {
  if (instruction.isShift()) {
    const auto* count = dyn_cast<ConstantInt>(instruction.getOperand(1));
    return count != nullptr && count->getValue().urem(8) == 0;
  }
  return isa<TruncInst, ZExtInst, SExtInst, BitCastInst, PtrToIntInst, IntToPtrInst, FreezeInst>(instruction) ||
         instruction.getOpcode() == Instruction::And || instruction.getOpcode() == Instruction::Or;
}

class Rules {
public:
  Rules(IRBuilder<>& builder, const Instruction& instruction, ArrayRef<Shadow> operands)
      : builder_(builder), instruction_(instruction), operands_(operands), type_(shadowTypeOf(instruction.getType())) {}

  Shadow result() {
    if (isa<SelectInst>(instruction_))
      return select();
    Value* origin = builder_.getInt32(0);
    for (const Shadow& operand : operands_)
      if (!isa<Constant>(operand.origin) || !cast<Constant>(operand.origin)->isNullValue())
        origin = origin == builder_.getInt32(0)
                     ? operand.origin
                     : builder_.CreateBinaryIntrinsic(Intrinsic::umax, origin, operand.origin);
    Shadow shadow{exactBits(), onlyMoves(instruction_) ? origin : computed(origin)};
    if (shadow.bits == nullptr)
      return {allIf(builder_.CreateICmpUGT(origin, builder_.getInt32(base::Origin::computedBit))), shadow.origin};
    if (!keepsUndefinedBits_)
      shadow.origin = originIfUndefined(builder_, shadow);
    return shadow;
  }

private:
  Value* value(unsigned index) { return asInteger(builder_, instruction_.getOperand(index)); }
  Value* bits(unsigned index) const { return operands_[index].bits; }
  Value* either() { return builder_.CreateOr(bits(0), bits(1)); }
  Value* allIf(Value* condition) { return builder_.CreateSExt(condition, type_); }
  Value* computed(Value* origin) { return builder_.CreateOr(origin, base::Origin::computedBit); }
  Value* keeping(Value* result) {
    keepsUndefinedBits_ = true;
    return result;
  }

  /// Null where any undefined bit of an operand spoils the whole result.
  Value* exactBits() {
    switch (instruction_.getOpcode()) {
    case Instruction::And:
      return unlessDecidedBy(value(0), value(1));
    case Instruction::Or:
      return unlessDecidedBy(builder_.CreateNot(value(0)), builder_.CreateNot(value(1)));
    case Instruction::Xor:
    case Instruction::Add:
    case Instruction::Sub:
      return keeping(either());
    case Instruction::Mul:
      return builder_.CreateSelect(builder_.CreateOr(isDefinedZero(0), isDefinedZero(1)), ConstantInt::get(type_, 0),
                                   either());
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      return builder_.CreateSelect(
          builder_.CreateIsNotNull(bits(1)), Constant::getAllOnesValue(type_),
          builder_.CreateBinOp(cast<BinaryOperator>(instruction_).getOpcode(), bits(0), value(1)));
    case Instruction::SExt:
      return keeping(builder_.CreateSExt(bits(0), type_));
    case Instruction::ZExt:
    case Instruction::BitCast:
    case Instruction::Freeze:
      return keeping(builder_.CreateZExt(bits(0), type_));
    case Instruction::Trunc:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
      return builder_.CreateZExtOrTrunc(bits(0), type_);
    case Instruction::ICmp:
      return cast<ICmpInst>(instruction_).isEquality() ? equality() : relation();
    default:
      return nullptr;
    }
  }

  /// A defined zero in either of the two decides that bit of the result.
  Value* unlessDecidedBy(Value* left, Value* right) {
    Value* undecided = builder_.CreateAnd(builder_.CreateOr(left, bits(0)), builder_.CreateOr(right, bits(1)));
    return builder_.CreateAnd(either(), undecided);
  }

  Value* isDefinedZero(unsigned index) { return builder_.CreateIsNull(builder_.CreateOr(value(index), bits(index))); }

  /// One defined bit that differs decides it.
  Value* equality() {
    Value* differences = builder_.CreateAnd(builder_.CreateXor(value(0), value(1)), builder_.CreateNot(either()));
    return builder_.CreateAnd(builder_.CreateIsNotNull(either()), builder_.CreateIsNull(differences));
  }

  /// It is decided if the extremes that the operands can have give the same answer.
  Value* relation() {
    const auto& comparison = cast<ICmpInst>(instruction_);
    std::array<Value*, 2> least{}, most{};
    for (unsigned index = 0; index < 2; ++index) {
      Value* number = value(index);
      if (comparison.isSigned())
        number = builder_.CreateXor(number, APInt::getSignMask(number->getType()->getIntegerBitWidth()));
      least[index] = builder_.CreateAnd(number, builder_.CreateNot(bits(index)));
      most[index] = builder_.CreateOr(number, bits(index));
    }
    return builder_.CreateXor(builder_.CreateICmp(comparison.getUnsignedPredicate(), least[0], most[1]),
                              builder_.CreateICmp(comparison.getUnsignedPredicate(), most[0], least[1]));
  }

  /// An undefined condition spoils only the bits in which the two values differ.
  Shadow select() {
    Value* condition = instruction_.getOperand(0);
    const Shadow chosen{builder_.CreateSelect(condition, bits(1), bits(2)),
                        builder_.CreateSelect(condition, operands_[1].origin, operands_[2].origin)};
    if (PatternMatch::match(bits(0), PatternMatch::m_Zero()))
      return chosen;
    Value* differences =
        instruction_.getType()->isStructTy() ? builder_.getTrue() : builder_.CreateXor(value(1), value(2));
    Value* open = builder_.CreateOr({differences, bits(1), bits(2)});
    Value* undefined = builder_.CreateSelect(bits(0), open, chosen.bits);
    Value* origin = builder_.CreateSelect(bits(0), computed(operands_[0].origin), chosen.origin);
    return {undefined, originIfUndefined(builder_, {undefined, origin})};
  }

  IRBuilder<>& builder_;
  const Instruction& instruction_;
  const ArrayRef<Shadow> operands_;
  IntegerType* const type_;
  bool keepsUndefinedBits_ = false; ///< the result has some whenever an operand has
};

} // namespace

IntegerType* shadowTypeOf(Type* type) {
  return IntegerType::get(type->getContext(), type->isPointerTy() ? 64 : std::max(type->getScalarSizeInBits(), 1U));
}

Value* asInteger(IRBuilder<>& builder, Value* value) {
  return builder.CreateBitOrPointerCast(value, shadowTypeOf(value->getType()));
}

Value* originIfUndefined(IRBuilder<>& builder, Shadow shadow) {
  return builder.CreateSelect(builder.CreateIsNotNull(shadow.bits), shadow.origin, builder.getInt32(0));
}

Shadow shadowOfResult(IRBuilder<>& builder, const Instruction& instruction, ArrayRef<Shadow> operands) {
  return Rules(builder, instruction, operands).result();
}

} // namespace zesim::kernel
