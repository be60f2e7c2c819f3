// Core instructions on integers, floats and Booleans.

#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cmath>

namespace zesim::kernel {
namespace {

template <auto predicate>
Scalar compared(Operands x) {
  return compare(predicate, x[0], x[1]);
}

/// A division by zero, or one that overflows, divides by one instead. A GPU gives some value too, and does not trap.
template <LLVMOpcode opcode>
Scalar divided(Operands x) {
  const Scalar dividend = x[0];
  const Scalar divisor = x[1];
  requireInteger(dividend);
  Scalar traps = isZero(divisor);
  if (opcode == LLVMSDiv || opcode == LLVMSRem) {
    const Scalar smallest = dividend.integer(1) << (dividend.type.bits - 1U);
    traps = traps | (isZero(~divisor) & compare(LLVMIntEQ, dividend, smallest));
  }
  return binary(opcode, dividend, select(traps, divisor.integer(1), divisor));
}

/// The count is taken modulo the width, as the hardware takes it.
template <LLVMOpcode opcode>
Scalar shifted(Operands x) {
  const Scalar count = resize(x[1], 64) % x[0].builder->int64(x[0].type.bits);
  return binary(opcode, x[0], resize(count, x[0].type.bits));
}

/// Turns a remainder with the dividend's sign into one with the divisor's.
Scalar withSignOf(Scalar remainder, Scalar divisor) {
  const Scalar nonZero =
      remainder.type.isFloat() ? compare(LLVMRealONE, remainder, remainder.real(0)) : ~isZero(remainder);
  return select(nonZero & (isNegative(remainder) ^ isNegative(divisor)), remainder + divisor, remainder);
}

/// The low `count` bits, for any count up to the width.
Scalar fieldMask(Scalar like, Scalar count) {
  const Scalar wide = resize(count, 64);
  const Scalar below = shifted<LLVMShl>({like.integer(1), count}) - like.integer(1);
  return select(compare(LLVMIntUGE, wide, wide.integer(like.type.bits)), like.integer(-1), below);
}

Scalar insertField(Operands x) {
  const Scalar mask = shifted<LLVMShl>({fieldMask(x[0], x[3]), x[2]});
  return (x[0] & ~mask) | (shifted<LLVMShl>({x[1], x[2]}) & mask);
}

Scalar extractField(Operands x) {
  return shifted<LLVMLShr>({x[0], x[1]}) & fieldMask(x[0], x[2]);
}

Scalar extractSignedField(Operands x) {
  const Scalar mask = fieldMask(x[0], x[2]);
  const Scalar sign = mask ^ (mask >> 1);
  return (extractField(x) ^ sign) - sign;
}

/// Bit n of the table is the result for the inputs a + 2b + 4c = n.
Scalar bitwiseFunction(Operands x) {
  Scalar result = x[0].integer(0);
  for (unsigned row = 0; row < 8; ++row) {
    Scalar term = select(resize(x[3] >> row, 1), result.integer(-1), result.integer(0));
    for (unsigned input = 0; input < 3; ++input)
      term = term & ((row >> input & 1) != 0 ? x[input] : ~x[input]);
    result = result | term;
  }
  return result;
}

Scalar isFinite(Operands x) {
  return compare(LLVMRealOLT, absolute(x[0]), x[0].real(INFINITY));
}

Scalar isNormal(Operands x) {
  const int exponent = x[0].type == halfType ? -14 : (x[0].type == singleType ? -126 : -1022);
  return isFinite(x) & compare(LLVMRealOGE, absolute(x[0]), x[0].real(std::ldexp(1.0, exponent)));
}

struct Row {
  uint32_t opcode;
  uint32_t operands;
  Scalar (*apply)(Operands);
};

constexpr Row arithmeticRows[] = {
    {spv::OpIAdd, 2, plain<LLVMAdd>},
    {spv::OpISub, 2, plain<LLVMSub>},
    {spv::OpIMul, 2, plain<LLVMMul>},
    {spv::OpFAdd, 2, plain<LLVMFAdd>},
    {spv::OpFSub, 2, plain<LLVMFSub>},
    {spv::OpFMul, 2, plain<LLVMFMul>},
    {spv::OpFDiv, 2, plain<LLVMFDiv>},
    {spv::OpVectorTimesScalar, 2, plain<LLVMFMul>},
    {spv::OpSNegate, 1, [](Operands x) { return -x[0]; }},
    {spv::OpFNegate, 1, [](Operands x) { return -x[0]; }},
    {spv::OpUDiv, 2, divided<LLVMUDiv>},
    {spv::OpSDiv, 2, divided<LLVMSDiv>},
    {spv::OpUMod, 2, divided<LLVMURem>},
    {spv::OpSRem, 2, divided<LLVMSRem>},
    {spv::OpSMod, 2, [](Operands x) { return withSignOf(divided<LLVMSRem>(x), x[1]); }},
    {spv::OpFRem, 2, [](Operands x) { return libraryMath(OpenCLLIB::Fmod, x); }},
    {spv::OpFMod, 2, [](Operands x) { return withSignOf(libraryMath(OpenCLLIB::Fmod, x), x[1]); }},
    {spv::OpShiftLeftLogical, 2, shifted<LLVMShl>},
    {spv::OpShiftRightLogical, 2, shifted<LLVMLShr>},
    {spv::OpShiftRightArithmetic, 2, shifted<LLVMAShr>},
    {spv::OpBitwiseAnd, 2, plain<LLVMAnd>},
    {spv::OpBitwiseOr, 2, plain<LLVMOr>},
    {spv::OpBitwiseXor, 2, plain<LLVMXor>},
    {spv::OpNot, 1, [](Operands x) { return ~x[0]; }},
    {spv::OpLogicalAnd, 2, plain<LLVMAnd>},
    {spv::OpLogicalOr, 2, plain<LLVMOr>},
    {spv::OpLogicalNot, 1, [](Operands x) { return ~x[0]; }},
    {spv::OpBitReverse, 1, [](Operands x) { return intrinsic("llvm.bitreverse", x); }},
    {spv::OpBitFieldInsert, 4, insertField},
    {spv::OpBitFieldUExtract, 3, extractField},
    {spv::OpBitFieldSExtract, 3, extractSignedField},
    {spirv::newer::opBitwiseFunction, 4, bitwiseFunction},
    {spv::OpUCountLeadingZerosINTEL, 1, asOpenCl<OpenCLLIB::Clz>},
    {spv::OpUCountTrailingZerosINTEL, 1, asOpenCl<OpenCLLIB::Ctz>},
    {spv::OpAbsISubINTEL, 2, asOpenCl<OpenCLLIB::SAbs_diff>},
    {spv::OpAbsUSubINTEL, 2, asOpenCl<OpenCLLIB::UAbs_diff>},
    {spv::OpIAddSatINTEL, 2, asOpenCl<OpenCLLIB::SAdd_sat>},
    {spv::OpUAddSatINTEL, 2, asOpenCl<OpenCLLIB::UAdd_sat>},
    {spv::OpISubSatINTEL, 2, asOpenCl<OpenCLLIB::SSub_sat>},
    {spv::OpUSubSatINTEL, 2, asOpenCl<OpenCLLIB::USub_sat>},
    {spv::OpIAverageINTEL, 2, asOpenCl<OpenCLLIB::SHadd>},
    {spv::OpUAverageINTEL, 2, asOpenCl<OpenCLLIB::UHadd>},
    {spv::OpIAverageRoundedINTEL, 2, asOpenCl<OpenCLLIB::SRhadd>},
    {spv::OpUAverageRoundedINTEL, 2, asOpenCl<OpenCLLIB::URhadd>},
    {spv::OpIMul32x16INTEL, 2, [](Operands x) { return x[0] * resize(resize(x[1], 16), x[0].type.bits, true); }},
    {spv::OpUMul32x16INTEL, 2, [](Operands x) { return x[0] * resize(resize(x[1], 16), x[0].type.bits); }},
};

constexpr Row comparisonRows[] = {
    {spv::OpIEqual, 2, compared<LLVMIntEQ>},
    {spv::OpINotEqual, 2, compared<LLVMIntNE>},
    {spv::OpLogicalEqual, 2, compared<LLVMIntEQ>},
    {spv::OpLogicalNotEqual, 2, compared<LLVMIntNE>},
    {spv::OpPtrEqual, 2, compared<LLVMIntEQ>},
    {spv::OpPtrNotEqual, 2, compared<LLVMIntNE>},
    {spv::OpULessThan, 2, compared<LLVMIntULT>},
    {spv::OpULessThanEqual, 2, compared<LLVMIntULE>},
    {spv::OpUGreaterThan, 2, compared<LLVMIntUGT>},
    {spv::OpUGreaterThanEqual, 2, compared<LLVMIntUGE>},
    {spv::OpSLessThan, 2, compared<LLVMIntSLT>},
    {spv::OpSLessThanEqual, 2, compared<LLVMIntSLE>},
    {spv::OpSGreaterThan, 2, compared<LLVMIntSGT>},
    {spv::OpSGreaterThanEqual, 2, compared<LLVMIntSGE>},
    {spv::OpFOrdEqual, 2, compared<LLVMRealOEQ>},
    {spv::OpFOrdNotEqual, 2, compared<LLVMRealONE>},
    {spv::OpFOrdLessThan, 2, compared<LLVMRealOLT>},
    {spv::OpFOrdLessThanEqual, 2, compared<LLVMRealOLE>},
    {spv::OpFOrdGreaterThan, 2, compared<LLVMRealOGT>},
    {spv::OpFOrdGreaterThanEqual, 2, compared<LLVMRealOGE>},
    {spv::OpFUnordEqual, 2, compared<LLVMRealUEQ>},
    {spv::OpFUnordNotEqual, 2, compared<LLVMRealUNE>},
    {spv::OpFUnordLessThan, 2, compared<LLVMRealULT>},
    {spv::OpFUnordLessThanEqual, 2, compared<LLVMRealULE>},
    {spv::OpFUnordGreaterThan, 2, compared<LLVMRealUGT>},
    {spv::OpFUnordGreaterThanEqual, 2, compared<LLVMRealUGE>},
    {spv::OpLessOrGreater, 2, compared<LLVMRealONE>},
    {spv::OpOrdered, 2, compared<LLVMRealORD>},
    {spv::OpUnordered, 2, compared<LLVMRealUNO>},
    {spv::OpIsNan, 1, [](Operands x) { return isNan(x[0]); }},
    {spv::OpIsInf, 1, [](Operands x) { return isInfinite(x[0]); }},
    {spv::OpIsFinite, 1, isFinite},
    {spv::OpIsNormal, 1, isNormal},
    {spv::OpSignBitSet, 1, [](Operands x) { return isNegative(x[0]); }},
};

const Row* findRow(std::span<const Row> rows, uint32_t opcode) {
  const auto found = std::ranges::find(rows, opcode, &Row::opcode);
  return found != rows.end() ? &*found : nullptr;
}

Scalars complexProduct(const Scalars& a, const Scalars& b, bool divide) {
  if (a.size() != 2 || b.size() != 2)
    invalid("a complex number has two components");
  if (!divide)
    return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
  const Scalar norm = dot(b, b);
  return {(a[0] * b[0] + a[1] * b[1]) / norm, (a[1] * b[0] - a[0] * b[1]) / norm};
}

} // namespace

/// Only conversions honour a rounding mode.
void Translator::requireNearestRounding(const Instruction& instruction) const {
  if (unit_.decorations(instruction[1]).rounding.value_or(spv::FPRoundingModeRTE) != spv::FPRoundingModeRTE)
    unsupported("{} that rounds other than to nearest", spirv::opcodeName(instruction.opcode));
}

bool Translator::arithmetic(const Instruction& instruction) {
  if (const Row* row = findRow(arithmeticRows, instruction.opcode)) {
    requireNearestRounding(instruction);
    map(instruction, 2, row->operands, row->apply);
    return true;
  }
  switch (instruction.opcode) {
  case spv::OpBitCount:
    map(instruction, 2, 1,
        [&](Operands x) { return resize(intrinsic("llvm.ctpop", x), resultType(instruction).scalar.bits); });
    return true;
  case spv::OpDot:
    facts_.usesFp64 |= resultType(instruction).scalar == doubleType;
    define(instruction, {dot(value(instruction[2]).leaves, value(instruction[3]).leaves)});
    return true;
  case spirv::newer::opComplexFMul:
  case spirv::newer::opComplexFDiv:
    define(instruction, complexProduct(value(instruction[2]).leaves, value(instruction[3]).leaves,
                                       instruction.opcode == spirv::newer::opComplexFDiv));
    return true;
  default:
    if (instruction.opcode < spv::OpSDot || instruction.opcode > spv::OpSUDotAccSat)
      return false;
    integerDot(instruction);
    return true;
  }
}

Scalar Translator::anyOrAll(const Scalars& flags, bool all) {
  Scalar result = builder_.constant(boolType, all);
  for (const Scalar& flag : flags)
    result = all ? result & flag : result | flag;
  return result;
}

bool Translator::comparison(const Instruction& instruction) {
  if (const Row* row = findRow(comparisonRows, instruction.opcode)) {
    map(instruction, 2, row->operands, row->apply);
    return true;
  }
  if (instruction.opcode != spv::OpAny && instruction.opcode != spv::OpAll)
    return false;
  define(instruction, {anyOrAll(value(instruction[2]).leaves, instruction.opcode == spv::OpAll)});
  return true;
}

/// Instructions whose result is a structure of a low and a high part.
bool Translator::multiword(const Instruction& instruction) {
  const uint32_t opcode = instruction.opcode;
  if (opcode < spv::OpIAddCarry || opcode > spv::OpSMulExtended)
    return false;
  Scalars leaves = componentwise(instruction, 2, 2, [&](Operands x) {
    return binary(opcode == spv::OpIAddCarry ? LLVMAdd : (opcode == spv::OpISubBorrow ? LLVMSub : LLVMMul), x[0], x[1]);
  });
  const Scalars high = componentwise(instruction, 2, 2, [&](Operands x) {
    if (opcode == spv::OpIAddCarry)
      return resize(compare(LLVMIntULT, x[0] + x[1], x[0]), x[0].type.bits);
    if (opcode == spv::OpISubBorrow)
      return resize(compare(LLVMIntULT, x[0], x[1]), x[0].type.bits);
    return multiplyHigh(x[0], x[1], opcode == spv::OpSMulExtended);
  });
  leaves.insert(leaves.end(), high.begin(), high.end());
  define(instruction, std::move(leaves));
  return true;
}

void Translator::integerDot(const Instruction& instruction) {
  const uint32_t form = (instruction.opcode - spv::OpSDot) % 3; // signed, unsigned, or signed times unsigned
  const bool accumulates = instruction.opcode >= spv::OpSDotAccSat;
  const unsigned bits = resultType(instruction).scalar.bits;
  const auto widened = [&](Id id, bool isSigned) {
    Scalars components = value(id).leaves;
    if (components.size() == 1) { // four bytes packed into a word
      const Scalar word = resize(components[0], 32);
      components = {resize(word, 8), resize(word >> 8, 8), resize(word >> 16, 8), resize(word >> 24, 8)};
    }
    for (Scalar& component : components)
      component = resize(component, bits, isSigned);
    return components;
  };
  Scalar sum = dot(widened(instruction[2], form != 1), widened(instruction[3], form == 0));
  if (accumulates)
    sum = intrinsic(form == 1 ? "llvm.uadd.sat" : "llvm.sadd.sat", {sum, scalar(instruction[4])});
  define(instruction, {sum});
}

} // namespace zesim::kernel
