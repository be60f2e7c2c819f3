#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

#include <cmath>

namespace zesim::kernel {
namespace {

/// Moves a result that was rounded to nearest by one step, if it lies on the wrong side of the exact value.
Scalar redirect(Scalar nearest, Scalar tooHigh, Scalar tooLow, uint32_t rounding) {
  const Scalar bits = bitsOf(nearest);
  const Scalar negative = isNegative(nearest);
  const Scalar tooFar = select(negative, tooLow, tooHigh);
  const Scalar corrected = select(tooFar, bits - bits.integer(1), bits + bits.integer(1));
  const Scalar wrong =
      rounding == spv::FPRoundingModeRTZ ? tooFar : (rounding == spv::FPRoundingModeRTP ? tooLow : tooHigh);
  return select(wrong, bitCast(corrected, nearest.type), nearest);
}

/// 2^bits for an unsigned type, 2^(bits - 1) for a signed one.
double rangeEnd(unsigned bits, bool isSigned) {
  return std::ldexp(1.0, static_cast<int>(bits) - (isSigned ? 1 : 0));
}

Scalar floatToInteger(Scalar value, ScalarType type, bool isSigned, const spirv::Decorations& decorations) {
  requireFloat(value);
  constexpr std::string_view byRounding[] = {"llvm.rint", "llvm.trunc", "llvm.ceil", "llvm.floor"};
  if (decorations.rounding.value_or(spv::FPRoundingModeRTZ) != spv::FPRoundingModeRTZ)
    value = intrinsic(byRounding[*decorations.rounding], {value});
  if (decorations.saturated)
    return saturatedFromFloat(value, type.bits, isSigned);
  return freeze(cast(isSigned ? LLVMFPToSI : LLVMFPToUI, value, integerType(type.bits)));
}

Scalar integerToFloat(Scalar value, ScalarType type, bool isSigned, uint32_t rounding) {
  requireInteger(value);
  const Scalar nearest = cast(isSigned ? LLVMSIToFP : LLVMUIToFP, value, type);
  if (rounding == spv::FPRoundingModeRTE)
    return nearest;
  const Scalar back = saturatedFromFloat(nearest, value.type.bits, isSigned);
  const Scalar beyond = compare(LLVMRealOGE, nearest, nearest.real(rangeEnd(value.type.bits, isSigned)));
  const Scalar tooHigh = beyond | compare(isSigned ? LLVMIntSGT : LLVMIntUGT, back, value);
  const Scalar tooLow =
      compare(LLVMRealOEQ, nearest, nearest.real(-HUGE_VAL)) | compare(isSigned ? LLVMIntSLT : LLVMIntULT, back, value);
  return redirect(nearest, tooHigh, tooLow, rounding);
}

Scalar castFromGeneric(Scalar pointer, uint32_t storage) {
  const Scalar region = bitsOf(pointer) >> regionShift;
  const auto is = [&](Region wanted) {
    return compare(LLVMIntEQ, region, region.integer(static_cast<int64_t>(wanted)));
  };
  const Scalar isPrivate = is(Region::Private) | is(Region::Arguments);
  Scalar matches = ~(isPrivate | is(Region::Local));
  if (storage == spv::StorageClassWorkgroup)
    matches = is(Region::Local);
  else if (storage == spv::StorageClassFunction)
    matches = isPrivate;
  return select(matches, pointer, pointer.integer(0));
}

/// Keeps the top `kept` bits of a float, rounding to nearest even. A NaN stays one.
Scalar roundToTopBits(Scalar value, unsigned kept) {
  const Scalar bits = bitCast(value, int32Type);
  const unsigned dropped = 32 - kept;
  const Scalar rounded = bits + bits.integer((1 << (dropped - 1)) - 1) + ((bits >> dropped) & bits.integer(1));
  return select(isNan(value), bits | bits.integer(0x400000), rounded) >> dropped;
}

} // namespace

Scalars reinterpret(const Scalars& from, ScalarType type) {
  const unsigned fromBits = from.empty() ? 0 : from[0].type.bits;
  if (fromBits == 0 || type.bits == 0 || from.size() * fromBits % type.bits != 0)
    invalid("the operand and the result differ in size");
  Scalars result;
  for (size_t index = 0; index < from.size() * fromBits / type.bits; ++index) {
    if (fromBits == type.bits) {
      result.push_back(bitCast(from[index], type));
      continue;
    }
    Scalar bits = from[0].builder->constant(integerType(type.bits), 0);
    for (unsigned done = 0; done < type.bits;) {
      const size_t position = index * type.bits + done;
      const auto within = static_cast<unsigned>(position % fromBits);
      bits = bits | (resize(bitsOf(from[position / fromBits]) >> within, type.bits) << done);
      done += fromBits - within;
    }
    result.push_back(bitCast(bits, type));
  }
  return result;
}

Scalar saturatedFromFloat(Scalar value, unsigned bits, bool isSigned) {
  value = value.type == halfType ? resizeFloat(value, 32) : value;
  const Scalar converted = cast(isSigned ? LLVMFPToSI : LLVMFPToUI, value, integerType(bits));
  const Scalar largest = value.builder->constant(converted.type, lowBits(isSigned ? bits - 1 : bits));
  const double end = rangeEnd(bits, isSigned);
  const Scalar inRange = select(compare(LLVMRealOGT, value, value.real(isSigned ? -end : 0)), converted, ~largest);
  const Scalar clamped = select(compare(LLVMRealOGE, value, value.real(end)), largest, inRange);
  return select(isNan(value), converted.integer(0), clamped);
}

Scalar saturate(Scalar value, bool isSigned, unsigned bits, bool resultIsSigned) {
  const unsigned valueBits = value.type.bits - (isSigned ? 1U : 0U);
  const unsigned resultBits = bits - (resultIsSigned ? 1 : 0);
  const auto constant = [&](uint64_t pattern) { return value.builder->constant(value.type, pattern); };
  if (isSigned && (!resultIsSigned || resultBits < valueBits))
    value = intrinsic("llvm.smax", {value, constant(resultIsSigned ? ~lowBits(resultBits) : 0)});
  if (resultBits < valueBits)
    value = intrinsic(isSigned ? "llvm.smin" : "llvm.umin", {value, constant(lowBits(resultBits))});
  return resize(value, bits, isSigned);
}

Scalar convertFloat(Scalar value, unsigned bits, uint32_t rounding) {
  const Scalar nearest = resizeFloat(value, bits);
  if (bits >= value.type.bits || rounding == spv::FPRoundingModeRTE)
    return nearest;
  const Scalar back = resizeFloat(nearest, value.type.bits);
  return redirect(nearest, compare(LLVMRealOGT, back, value), compare(LLVMRealOLT, back, value), rounding);
}

Scalar floatToBfloat16(Scalar value) {
  return resize(roundToTopBits(value, 16), 16);
}

Scalar bfloat16ToFloat(Scalar value) {
  return bitCast(resize(value, 32) << 16, singleType);
}

bool Translator::conversion(const Instruction& instruction) {
  const uint32_t opcode = instruction.opcode;
  const auto each = [&](const auto& convert) {
    const ScalarType type = resultType(instruction).scalar;
    if (type.bits == 0)
      invalid("the result type is not a scalar or a vector");
    facts_.usesFp64 |= type == doubleType;
    const spirv::Decorations& decorations = unit_.decorations(instruction[1]);
    map(instruction, 2, 1, [&](Operands x) { return convert(x[0], type, decorations); });
    return true;
  };
  using Decorated = const spirv::Decorations&;
  switch (opcode) {
  case spv::OpConvertFToU:
  case spv::OpConvertFToS:
    return each([&](Scalar x, ScalarType type, Decorated decorated) {
      return floatToInteger(x, type, opcode == spv::OpConvertFToS, decorated);
    });
  case spv::OpConvertSToF:
  case spv::OpConvertUToF:
    return each([&](Scalar x, ScalarType type, Decorated decorated) {
      if (!type.isFloat())
        invalid("the result type is not a float");
      return integerToFloat(x, type, opcode == spv::OpConvertSToF, decorated.rounding.value_or(spv::FPRoundingModeRTE));
    });
  case spv::OpFConvert:
    return each([](Scalar x, ScalarType type, Decorated decorated) {
      if (!type.isFloat())
        invalid("the result type is not a float");
      return convertFloat(x, type.bits, decorated.rounding.value_or(spv::FPRoundingModeRTE));
    });
  case spv::OpUConvert:
  case spv::OpSConvert:
    return each([&](Scalar x, ScalarType type, Decorated decorated) {
      const bool isSigned = opcode == spv::OpSConvert;
      return decorated.saturated ? saturate(x, isSigned, type.bits, isSigned) : resize(x, type.bits, isSigned);
    });
  case spv::OpSatConvertSToU:
  case spv::OpSatConvertUToS:
    return each([&](Scalar x, ScalarType type, Decorated) {
      return saturate(x, opcode == spv::OpSatConvertSToU, type.bits, opcode == spv::OpSatConvertUToS);
    });
  case spv::OpConvertPtrToU:
    return each([](Scalar x, ScalarType type, Decorated) { return resize(bitsOf(x), type.bits); });
  case spv::OpConvertUToPtr:
    if (const spirv::Type& type = resultType(instruction);
        unit_.decorations(function_.id).esimd &&
        (type.kind == spirv::Type::Kind::Vector ? *type.element : type).storage == spv::StorageClassWorkgroup)
      return each([&](Scalar x, ScalarType, Decorated) { return localPointer(x); });
    return each([](Scalar x, ScalarType, Decorated) { return bitCast(resize(x, 64), pointerType); });
  case spv::OpPtrCastToGeneric:
  case spv::OpGenericCastToPtr:
  case spv::OpPtrCastToCrossWorkgroupINTEL:
  case spv::OpCrossWorkgroupCastToPtrINTEL:
    define(instruction, value(instruction[2]).leaves);
    return true;
  case spv::OpGenericCastToPtrExplicit:
    return each([&](Scalar x, ScalarType, Decorated) { return castFromGeneric(x, instruction[3]); });
  case spv::OpGenericPtrMemSemantics:
    return each([&](Scalar x, ScalarType type, Decorated) {
      return select(isZero(castFromGeneric(x, spv::StorageClassWorkgroup)),
                    builder_.constant(type, spv::MemorySemanticsCrossWorkgroupMemoryMask),
                    builder_.constant(type, spv::MemorySemanticsWorkgroupMemoryMask));
    });
  case spirv::newer::opConvertFToBF16:
    return each([](Scalar x, ScalarType, Decorated) { return floatToBfloat16(x); });
  case spirv::newer::opConvertBF16ToF:
    return each([](Scalar x, ScalarType, Decorated) { return bfloat16ToFloat(x); });
  case spirv::newer::opRoundFToTF32:
    return each([](Scalar x, ScalarType, Decorated) { return bitCast(roundToTopBits(x, 19) << 13, singleType); });
  case spv::OpBitcast: {
    const Value operand = value(instruction[2]);
    if (operand.type->scalar.bits == 0)
      invalid("the operand is not a scalar or a vector");
    define(instruction, reinterpret(operand.leaves, resultType(instruction).scalar));
    return true;
  }
  default:
    return false;
  }
}

} // namespace zesim::kernel
