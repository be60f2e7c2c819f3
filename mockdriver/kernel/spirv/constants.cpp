#include "mockdriver/kernel/spirv/unit.h"

#include <cstring>

namespace zesim::kernel::spirv {
namespace {

/// Empty if the opcode is not a binary operation on integers or Booleans. As in a kernel, a division by zero divides by
/// one.
std::optional<uint64_t> foldIntegers(uint32_t opcode, uint64_t left, uint64_t right, unsigned bits) {
  const int64_t signedLeft = signExtend(left, bits);
  const int64_t signedRight = signExtend(right, bits);
  const int64_t remainder = signedRight == 0 || signedRight == -1 ? 0 : signedLeft % signedRight;
  switch (opcode) {
  case spv::OpIAdd:
    return left + right;
  case spv::OpISub:
    return left - right;
  case spv::OpIMul:
    return left * right;
  case spv::OpUDiv:
    return right == 0 ? left : left / right;
  case spv::OpSDiv:
    return signedRight == -1 ? 0 - left : static_cast<uint64_t>(signedLeft / (signedRight == 0 ? 1 : signedRight));
  case spv::OpUMod:
    return right == 0 ? 0 : left % right;
  case spv::OpSRem:
    return remainder;
  case spv::OpSMod:
    return remainder != 0 && (remainder < 0) != (signedRight < 0) ? remainder + signedRight : remainder;
  case spv::OpShiftLeftLogical:
    return left << right % bits;
  case spv::OpShiftRightLogical:
    return left >> right % bits;
  case spv::OpShiftRightArithmetic:
    return signedLeft >> right % bits;
  case spv::OpBitwiseAnd:
  case spv::OpLogicalAnd:
    return left & right;
  case spv::OpBitwiseOr:
  case spv::OpLogicalOr:
    return left | right;
  case spv::OpBitwiseXor:
    return left ^ right;
  case spv::OpIEqual:
  case spv::OpLogicalEqual:
    return left == right;
  case spv::OpINotEqual:
  case spv::OpLogicalNotEqual:
    return left != right;
  case spv::OpULessThan:
    return left < right;
  case spv::OpULessThanEqual:
    return left <= right;
  case spv::OpUGreaterThan:
    return left > right;
  case spv::OpUGreaterThanEqual:
    return left >= right;
  case spv::OpSLessThan:
    return signedLeft < signedRight;
  case spv::OpSLessThanEqual:
    return signedLeft <= signedRight;
  case spv::OpSGreaterThan:
    return signedLeft > signedRight;
  case spv::OpSGreaterThanEqual:
    return signedLeft >= signedRight;
  default:
    return std::nullopt;
  }
}

bool isScalar(const Type& type) {
  return type.leafCount == 1 && !type.isComposite();
}

} // namespace

const Constant* Unit::findConstant(Id id) const {
  const auto found = constants_.find(id);
  return found != constants_.end() ? &found->second : nullptr;
}

const Constant& Unit::constant(Id id) const {
  const Constant* found = findConstant(id);
  if (found == nullptr)
    rejectId(id, "a constant");
  return *found;
}

uint64_t Unit::integer(Id id) const {
  const Constant& found = constant(id);
  if (found.type->kind != Type::Kind::Scalar || !found.type->scalar.isInteger() || found.variable != 0)
    invalid("%{} is not an integer constant", id);
  return found.bits;
}

bool Unit::declareConstant(const Instruction& instruction, const Source& source) {
  Constant result;
  switch (instruction.opcode) {
  case spv::OpConstantNull:
  case spv::OpUndef:
    result.type = &type(instruction[0]);
    break;
  case spv::OpConstantTrue:
  case spv::OpConstantFalse:
  case spv::OpConstant:
  case spv::OpSpecConstantTrue:
  case spv::OpSpecConstantFalse:
  case spv::OpSpecConstant:
    result = scalarConstant(instruction, source);
    break;
  case spv::OpConstantComposite:
  case spv::OpSpecConstantComposite:
    result = compositeConstant(instruction);
    break;
  case spv::OpConstantSampler:
    if (instruction[2] > spv::SamplerAddressingModeRepeatMirrored || type(instruction[0]).opcode != spv::OpTypeSampler)
      invalid("it needs a sampler type and an addressing mode");
    result = {
        &type(instruction[0]),
        Sampler{static_cast<Sampler::Addressing>(instruction[2]), instruction[3] != 0, instruction[4] != 0}.bits()};
    break;
  case spv::OpSpecConstantOp:
    result = evaluate(instruction);
    if (!sameLayout(*result.type, type(instruction[0])))
      invalid("the operation does not give the result type");
    result.type = result.type->isComposite() ? result.type : &type(instruction[0]);
    break;
  default:
    return false;
  }
  result.bits &= lowBits(result.type->scalar.bits);
  constants_[instruction[1]] = std::move(result);
  return true;
}

Constant Unit::scalarConstant(const Instruction& instruction, const Source& source) {
  Constant result{.type = &type(instruction[0])};
  const ScalarType scalar = result.type->scalar;
  if (result.type->kind != Type::Kind::Scalar)
    invalid("the type is not a scalar");
  if (instruction.opcode == spv::OpConstant || instruction.opcode == spv::OpSpecConstant)
    result.bits = instruction[2] | (scalar.bits > 32 ? uint64_t{instruction[3]} << 32 : 0);
  else
    result.bits = instruction.opcode == spv::OpConstantTrue || instruction.opcode == spv::OpSpecConstantTrue;

  const std::optional<uint32_t> specId = decorations(instruction[1]).specId;
  const auto given = specId ? source.constants.find(*specId) : source.constants.end();
  if (given != source.constants.end()) {
    uint64_t value = 0;
    std::memcpy(&value, given->second, scalar.bytes());
    specialisations_[*specId] |= value;
    result.bits = scalar == boolType ? value != 0 : value;
  }
  return result;
}

Constant Unit::compositeConstant(const Instruction& instruction) const {
  Constant result{.type = &type(instruction[0])};
  const bool isMatrix = result.type->rows != 0; // one constituent fills it
  if (!result.type->isComposite() || instruction.size() - 2 != (isMatrix ? 1 : result.type->count))
    invalid("{} constituents do not make up the type", instruction.size() - 2);
  for (size_t index = 0; index < result.type->count; ++index) {
    result.parts.push_back(&constant(instruction[isMatrix ? 2 : index + 2]));
    if (!sameLayout(*result.parts.back()->type, *result.type->member(index).type))
      invalid("constituent {} has the wrong type", index);
  }
  return result;
}

Constant Unit::evaluateAccessChain(const Instruction& instruction, bool hasElement) const {
  Constant result = constant(instruction[3]);
  const Type* current = &pointee(*result.type);
  for (size_t position = 4; position < instruction.size(); ++position) {
    const Id id = instruction[position];
    const uint64_t bits = integer(id);
    const auto index = static_cast<uint64_t>(signExtend(bits, constant(id).type->scalar.bits));
    if (hasElement && position == 4) {
      result.bits += index * current->size;
    } else if (current->kind == Type::Kind::Array || current->kind == Type::Kind::Vector) {
      current = current->element;
      result.bits += index * current->size;
    } else {
      const Member member = current->member(index);
      current = member.type;
      result.bits += member.offset;
    }
  }
  return result;
}

Constant Unit::evaluate(const Instruction& instruction) const {
  const Type& resultType = type(instruction[0]);
  const uint32_t opcode = instruction[2];
  const Constant& first = constant(instruction[3]);
  if (opcode == spv::OpCompositeExtract) {
    Constant current = first;
    for (const uint32_t index : instruction.operands.subspan(4)) {
      const Member member = current.type->member(index);
      current = current.parts.empty() ? Constant{.type = member.type} : Constant(*current.parts[index]);
    }
    return current;
  }
  if (opcode == spv::OpSelect && isScalar(*first.type))
    return constant(instruction[first.bits != 0 ? 4 : 5]);
  if (!isScalar(resultType) || !isScalar(*first.type))
    unsupported("OpSpecConstantOp with {} on composites", opcodeName(opcode));

  switch (opcode) {
  case spv::OpAccessChain:
  case spv::OpInBoundsAccessChain:
    return evaluateAccessChain(instruction, false);
  case spv::OpPtrAccessChain:
  case spv::OpInBoundsPtrAccessChain:
    return evaluateAccessChain(instruction, true);
  case spv::OpBitcast:
  case spv::OpPtrCastToGeneric:
  case spv::OpGenericCastToPtr:
  case spv::OpConvertPtrToU:
  case spv::OpConvertUToPtr:
  case spv::OpUConvert:
    return {&resultType, first.bits, first.variable};
  default:
    break;
  }

  const Constant& second = instruction.size() > 4 ? constant(instruction[4]) : first;
  const bool movesAddress = (opcode == spv::OpIAdd || opcode == spv::OpISub) && second.variable == 0;
  if ((first.variable != 0 || second.variable != 0) && !movesAddress)
    unsupported("OpSpecConstantOp with {} on an address", opcodeName(opcode));
  const unsigned bits = first.type->scalar.bits;
  if (opcode == spv::OpSConvert)
    return {&resultType, static_cast<uint64_t>(signExtend(first.bits, bits))};
  if (opcode == spv::OpSNegate)
    return {&resultType, 0 - first.bits};
  if (opcode == spv::OpNot || opcode == spv::OpLogicalNot)
    return {&resultType, ~first.bits};
  if (const std::optional<uint64_t> folded = foldIntegers(opcode, first.bits, second.bits, bits))
    return {&resultType, *folded, first.variable};
  unsupported("OpSpecConstantOp with {}", opcodeName(opcode));
}

} // namespace zesim::kernel::spirv
