// The integer and relational functions of OpenCL.std.

#include "mockdriver/kernel/translate/numbers.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

namespace zesim::kernel {
namespace {

using namespace OpenCLLIB;

template <bool isSigned>
Scalar least(Operands x) {
  return intrinsic(isSigned ? "llvm.smin" : "llvm.umin", {x[0], x[1]});
}

template <bool isSigned>
Scalar greatest(Operands x) {
  return intrinsic(isSigned ? "llvm.smax" : "llvm.umax", {x[0], x[1]});
}

template <bool isSigned>
Scalar clamp(Operands x) {
  return least<isSigned>({greatest<isSigned>(x), x[2]});
}

template <bool isSigned>
Scalar difference(Operands x) {
  return greatest<isSigned>(x) - least<isSigned>(x);
}

template <bool isSigned, bool roundsUp>
Scalar average(Operands x) {
  const Scalar half = binary(isSigned ? LLVMAShr : LLVMLShr, x[0] ^ x[1], x[0].integer(1));
  return roundsUp ? (x[0] | x[1]) - half : (x[0] & x[1]) + half;
}

template <bool isSigned>
Scalar multiplyAddSaturated(Operands x) {
  const unsigned bits = x[0].type.bits;
  const Scalar low = x[0] * x[1] + x[2];
  const Scalar carry = resize(compare(LLVMIntULT, low, x[2]), bits);
  const Scalar high = multiplyHigh(x[0], x[1], isSigned) + carry;
  const Scalar allOnes = low.integer(-1);
  if (!isSigned)
    return select(isZero(high), low, allOnes);
  const Scalar signedHigh = high + resize(isNegative(x[2]), bits, true);
  const Scalar fits = compare(LLVMIntEQ, signedHigh, resize(isNegative(low), bits, true));
  return select(fits, low, select(isNegative(signedHigh), ~(allOnes >> 1), allOnes >> 1));
}

template <bool isSigned>
Scalar multiply24(Operands x) {
  const auto low = [](Scalar value) { return binary(isSigned ? LLVMAShr : LLVMLShr, value << 8, value.integer(8)); };
  return low(x[0]) * low(x[1]);
}

Scalar upsample(Operands x) {
  const unsigned bits = x[0].type.bits;
  return resize(x[0], std::min(2 * bits, 64U)) << bits | resize(x[1], std::min(2 * bits, 64U));
}

Scalar selectBits(Operands x) {
  return bitCast((bitsOf(x[0]) & ~bitsOf(x[2])) | (bitsOf(x[1]) & bitsOf(x[2])), x[0].type);
}

constexpr ScalarFunction functions[] = {
    {SAbs, 1, [](Operands x) { return select(isNegative(x[0]), -x[0], x[0]); }},
    {UAbs, 1, [](Operands x) { return x[0]; }},
    {SAbs_diff, 2, difference<true>},
    {UAbs_diff, 2, difference<false>},
    {SAdd_sat, 2, [](Operands x) { return intrinsic("llvm.sadd.sat", x); }},
    {UAdd_sat, 2, [](Operands x) { return intrinsic("llvm.uadd.sat", x); }},
    {SSub_sat, 2, [](Operands x) { return intrinsic("llvm.ssub.sat", x); }},
    {USub_sat, 2, [](Operands x) { return intrinsic("llvm.usub.sat", x); }},
    {SHadd, 2, average<true, false>},
    {UHadd, 2, average<false, false>},
    {SRhadd, 2, average<true, true>},
    {URhadd, 2, average<false, true>},
    {SClamp, 3, clamp<true>},
    {UClamp, 3, clamp<false>},
    {SMin, 2, least<true>},
    {UMin, 2, least<false>},
    {SMax, 2, greatest<true>},
    {UMax, 2, greatest<false>},
    {Clz, 1, [](Operands x) { return leadingZeros(x[0]); }},
    {Ctz, 1, [](Operands x) { return trailingZeros(x[0]); }},
    {Popcount, 1, [](Operands x) { return intrinsic("llvm.ctpop", x); }},
    {Rotate, 2, [](Operands x) { return intrinsic("llvm.fshl", {x[0], x[0], x[1]}); }},
    {SMul_hi, 2, [](Operands x) { return multiplyHigh(x[0], x[1], true); }},
    {UMul_hi, 2, [](Operands x) { return multiplyHigh(x[0], x[1], false); }},
    {SMad_hi, 3, [](Operands x) { return multiplyHigh(x[0], x[1], true) + x[2]; }},
    {UMad_hi, 3, [](Operands x) { return multiplyHigh(x[0], x[1], false) + x[2]; }},
    {SMad_sat, 3, multiplyAddSaturated<true>},
    {UMad_sat, 3, multiplyAddSaturated<false>},
    {SMul24, 2, multiply24<true>},
    {UMul24, 2, multiply24<false>},
    {SMad24, 3, [](Operands x) { return multiply24<true>(x) + x[2]; }},
    {UMad24, 3, [](Operands x) { return multiply24<false>(x) + x[2]; }},
    {S_Upsample, 2, upsample},
    {U_Upsample, 2, upsample},
    {Bitselect, 3, selectBits},
};

} // namespace

const ScalarFunction* findIntegerFunction(uint32_t number) {
  const auto* found = std::ranges::find(functions, number, &ScalarFunction::number);
  return found != std::end(functions) ? found : nullptr;
}

Scalar multiplyHigh(Scalar left, Scalar right, bool isSigned) {
  const unsigned bits = left.type.bits;
  return resize((resize(left, 2 * bits, isSigned) * resize(right, 2 * bits, isSigned)) >> bits, bits);
}

Scalar leadingZeros(Scalar value) {
  return intrinsic("llvm.ctlz", {value}, {value.builder->constant(boolType, 0)});
}

Scalar trailingZeros(Scalar value) {
  return intrinsic("llvm.cttz", {value}, {value.builder->constant(boolType, 0)});
}

} // namespace zesim::kernel
