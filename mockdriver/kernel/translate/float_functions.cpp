// The math, common and geometric functions of OpenCL.std.

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/translate/numbers.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace zesim::kernel {
namespace {

using namespace OpenCLLIB;

Scalar least(Operands x) {
  return intrinsic("llvm.minnum", {x[0], x[1]});
}
Scalar greatest(Operands x) {
  return intrinsic("llvm.maxnum", {x[0], x[1]});
}
Scalar clamp(Operands x) {
  return least({greatest(x), x[2]});
}
Scalar squareRoot(Operands x) {
  // Without the fence, LLVM's code generator drops `x < 0 ? NAN : sqrt(x)` for the host's NaN, which is negative.
  const Scalar root = intrinsic("llvm.sqrt", {resizeFloat(x[0], std::max<unsigned>(x[0].type.bits, 32))});
  return resizeFloat(intrinsic("llvm.arithmetic.fence", {root}), x[0].type.bits);
}
Scalar inverseRoot(Operands x) {
  // A half may err by 1 ulp, which two roundings exceed.
  const Scalar wide = resizeFloat(x[0], std::max<unsigned>(x[0].type.bits, 32));
  return resizeFloat(wide.real(1) / squareRoot({wide}), x[0].type.bits);
}
Scalar reciprocal(Operands x) {
  return x[0].real(1) / x[0];
}
Scalar withSign(Scalar magnitude, Scalar sign) {
  return intrinsic("llvm.copysign", {magnitude, sign});
}

Scalar fusedMultiplyAdd(Operands x) {
  if (x[0].type != halfType)
    return intrinsic("llvm.fma", x);
  // Going through float would round twice.
  return resizeFloat(intrinsic("llvm.fma", {resizeFloat(x[0], 64), resizeFloat(x[1], 64), resizeFloat(x[2], 64)}), 16);
}

template <bool largest>
Scalar byMagnitude(Operands x) {
  const Scalar firstWins = compare(largest ? LLVMRealOGT : LLVMRealOLT, absolute(x[0]), absolute(x[1]));
  const Scalar secondWins = compare(largest ? LLVMRealOLT : LLVMRealOGT, absolute(x[0]), absolute(x[1]));
  return select(firstWins, x[0], select(secondWins, x[1], largest ? greatest(x) : least(x)));
}

Scalar nanWithCode(Operands x) {
  if (x[0].type != int16Type && x[0].type != int32Type && x[0].type != int64Type)
    invalid("the code of a NaN must be an integer as wide as a float");
  const Scalar quiet = x[0].builder->constant(floatType(x[0].type.bits), 0).real(NAN);
  return bitCast(bitsOf(quiet) | (x[0] & (x[0].integer(-1) >> 1)), quiet.type);
}

Scalar sign(Operands x) {
  const Scalar unit = select(compare(LLVMRealOEQ, x[0], x[0].real(0)), x[0], withSign(x[0].real(1), x[0]));
  return select(isNan(x[0]), x[0].real(0), unit);
}

Scalar smoothStep(Operands x) {
  const Scalar t = clamp({(x[2] - x[0]) / (x[1] - x[0]), x[0].real(0), x[0].real(1)});
  return t * t * (t.real(3) - t.real(2) * t);
}

constexpr ScalarFunction functions[] = {
    {Fabs, 1, [](Operands x) { return absolute(x[0]); }},
    {Ceil, 1, [](Operands x) { return intrinsic("llvm.ceil", x); }},
    {Floor, 1, [](Operands x) { return intrinsic("llvm.floor", x); }},
    {Trunc, 1, [](Operands x) { return intrinsic("llvm.trunc", x); }},
    {Rint, 1, [](Operands x) { return intrinsic("llvm.rint", x); }},
    {Round, 1, [](Operands x) { return intrinsic("llvm.round", x); }},
    {Copysign, 2, [](Operands x) { return withSign(x[0], x[1]); }},
    {Fdim, 2, [](Operands x) { return select(compare(LLVMRealOLE, x[0], x[1]), x[0].real(0), x[0] - x[1]); }},
    {Fma, 3, fusedMultiplyAdd},
    {Mad, 3, [](Operands x) { return intrinsic("llvm.fmuladd", x); }},
    {Fmin, 2, least},
    {Fmax, 2, greatest},
    {FMin_common, 2, least},
    {FMax_common, 2, greatest},
    {Minmag, 2, byMagnitude<false>},
    {Maxmag, 2, byMagnitude<true>},
    {Nan, 1, nanWithCode},
    {Sqrt, 1, squareRoot},
    {Half_sqrt, 1, squareRoot},
    {Native_sqrt, 1, squareRoot},
    {Rsqrt, 1, inverseRoot},
    {Half_rsqrt, 1, inverseRoot},
    {Native_rsqrt, 1, inverseRoot},
    {Half_recip, 1, reciprocal},
    {Native_recip, 1, reciprocal},
    {Half_divide, 2, plain<LLVMFDiv>},
    {Native_divide, 2, plain<LLVMFDiv>},
    {FClamp, 3, clamp},
    {Degrees, 1, [](Operands x) { return x[0] * x[0].real(180 / std::numbers::pi); }},
    {Radians, 1, [](Operands x) { return x[0] * x[0].real(std::numbers::pi / 180); }},
    {Mix, 3, [](Operands x) { return x[0] + (x[1] - x[0]) * x[2]; }},
    {Step, 2, [](Operands x) { return select(compare(LLVMRealOLT, x[1], x[0]), x[0].real(0), x[0].real(1)); }},
    {Smoothstep, 3, smoothStep},
    {Sign, 1, sign},
    {Ilogb, 1, [](Operands x) { return libraryMath(Ilogb, x, true); }},
    // clang-format off
    {Acos, 1}, {Acosh, 1}, {Acospi, 1}, {Asin, 1}, {Asinh, 1}, {Asinpi, 1}, {Atan, 1}, {Atanh, 1}, {Atanpi, 1},
    {Cbrt, 1}, {Cos, 1}, {Cosh, 1}, {Cospi, 1}, {Erf, 1}, {Erfc, 1}, {Exp, 1}, {Exp2, 1}, {Exp10, 1}, {Expm1, 1},
    {Lgamma, 1}, {Log, 1}, {Log2, 1}, {Log10, 1}, {Log1p, 1}, {Logb, 1}, {Sin, 1}, {Sinh, 1}, {Sinpi, 1}, {Tan, 1},
    {Tanh, 1}, {Tanpi, 1}, {Tgamma, 1},
    {Atan2, 2}, {Atan2pi, 2}, {Fmod, 2}, {Hypot, 2}, {Ldexp, 2}, {Nextafter, 2}, {Pow, 2}, {Pown, 2}, {Powr, 2},
    {Remainder, 2}, {Rootn, 2},
    {Half_cos, 1, nullptr, Cos}, {Native_cos, 1, nullptr, Cos},
    {Half_sin, 1, nullptr, Sin}, {Native_sin, 1, nullptr, Sin},
    {Half_tan, 1, nullptr, Tan}, {Native_tan, 1, nullptr, Tan},
    {Half_exp, 1, nullptr, Exp}, {Native_exp, 1, nullptr, Exp},
    {Half_exp2, 1, nullptr, Exp2}, {Native_exp2, 1, nullptr, Exp2},
    {Half_exp10, 1, nullptr, Exp10}, {Native_exp10, 1, nullptr, Exp10},
    {Half_log, 1, nullptr, Log}, {Native_log, 1, nullptr, Log},
    {Half_log2, 1, nullptr, Log2}, {Native_log2, 1, nullptr, Log2},
    {Half_log10, 1, nullptr, Log10}, {Native_log10, 1, nullptr, Log10},
    // Compilers turn pow into these under fast math, also where the base is negative.
    {Half_powr, 2, nullptr, Pow}, {Native_powr, 2, nullptr, Pow},
    // clang-format on
};

Scalars transformed(const Scalars& vector, const auto& function) {
  Scalars result;
  for (const Scalar& component : vector)
    result.push_back(function(component));
  return result;
}

Scalars subtract(const Scalars& left, const Scalars& right) {
  if (left.size() != right.size())
    invalid("the operands have different numbers of components");
  Scalars result;
  for (size_t index = 0; index < left.size(); ++index)
    result.push_back(left[index] - right[index]);
  return result;
}

/// Halves and floats are squared as doubles, where that can neither overflow nor underflow.
Scalars asDoubles(const Scalars& vector) {
  return transformed(vector, [](Scalar component) { return resizeFloat(component, 64); });
}

Scalar length(const Scalars& vector) {
  if (vector[0].type != doubleType)
    return resizeFloat(squareRoot({dot(asDoubles(vector), asDoubles(vector))}), vector[0].type.bits);
  Scalar result = absolute(vector[0]);
  for (size_t index = 1; index < vector.size(); ++index)
    result = libraryMath(Hypot, {result, vector[index]});
  return result;
}

Scalars normalise(const Scalars& vector) {
  Scalars wide = asDoubles(vector);
  Scalar largest = wide[0].real(0);
  for (const Scalar& component : wide)
    largest = greatest({largest, absolute(component)});
  const Scalar allZero = compare(LLVMRealOEQ, largest, largest.real(0));
  const Scalar scale = select(allZero, largest.real(1), largest);
  // An infinite component counts as one, and then every finite one as zero.
  wide = transformed(wide, [&](Scalar x) { return select(isInfinite(x), withSign(x.real(1), x), x / scale); });
  const Scalar square = dot(wide, wide);
  const Scalar norm = select(compare(LLVMRealOEQ, square, square.real(0)), square.real(1), squareRoot({square}));
  return transformed(wide, [&](Scalar x) { return resizeFloat(x / norm, vector[0].type.bits); });
}

Scalars cross(const Scalars& a, const Scalars& b) {
  if (a.size() != b.size() || (a.size() != 3 && a.size() != 4))
    invalid("a cross product needs two vectors of three or four components");
  Scalars result{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  result.resize(a.size(), a[0].real(0));
  return result;
}

} // namespace

const ScalarFunction* findFloatFunction(uint32_t number) {
  const auto* found = std::ranges::find(functions, number, &ScalarFunction::number);
  return found != std::end(functions) ? found : nullptr;
}

Scalar applyFunction(const ScalarFunction& function, const Scalars& operands) {
  return function.apply != nullptr ? function.apply(operands) : libraryMath(function.computedAs, operands);
}

Scalar libraryMath(uint32_t number, const Scalars& operands, bool isInteger) {
  const Scalar first = operands[0];
  requireFloat(first);
  const Scalar bits = first.builder->rawService(Service::Math, number, first.type, operands);
  return isInteger ? resize(bits, 32) : bitCast(resize(bits, first.type.bits), first.type);
}

Scalar absolute(Scalar value) {
  return intrinsic("llvm.fabs", {value});
}

Scalar isInfinite(Scalar value) {
  return compare(LLVMRealOEQ, absolute(value), value.real(INFINITY));
}

Scalar isNan(Scalar value) {
  return compare(LLVMRealUNO, value, value);
}

Scalar dot(const Scalars& left, const Scalars& right) {
  if (left.empty() || left.size() != right.size())
    invalid("the operands have different numbers of components");
  Scalar sum = left[0] * right[0];
  for (size_t index = 1; index < left.size(); ++index)
    sum = sum + left[index] * right[index];
  return sum;
}

Scalars geometric(uint32_t number, const Scalars& first, const Scalars& second) {
  if (first.empty())
    invalid("the operand is not a scalar or a vector");
  switch (number) {
  case Cross:
    return cross(first, second);
  case Length:
  case Fast_length:
    return {length(first)};
  case Distance:
  case Fast_distance:
    return {length(subtract(first, second))};
  default:
    return normalise(first);
  }
}

} // namespace zesim::kernel
