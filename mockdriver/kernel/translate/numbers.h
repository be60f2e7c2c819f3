#pragma once

// Arithmetic on single numbers, shared by core instructions, OpenCL.std and the imports that the simulator provides.

#include "mockdriver/kernel/translate/builder.h"

namespace zesim::kernel {

/// One component of each operand of an instruction.
using Operands = const Scalars&;

template <LLVMOpcode opcode>
Scalar plain(Operands x) {
  return binary(opcode, x[0], x[1]);
}

/// An instruction of OpenCL.std that works on each component alone.
struct ScalarFunction {
  uint32_t number;
  uint32_t operands;
  Scalar (*apply)(Operands); ///< null if the run-time library computes it
  uint32_t computedAs = number;
};

/// Null if the instruction is not of that sort.
const ScalarFunction* findIntegerFunction(uint32_t number);
const ScalarFunction* findFloatFunction(uint32_t number);
inline const ScalarFunction* findFunction(uint32_t number) {
  const ScalarFunction* function = findFloatFunction(number);
  return function != nullptr ? function : findIntegerFunction(number);
}
Scalar applyFunction(const ScalarFunction& function, const Scalars& operands);
template <uint32_t number>
Scalar asOpenCl(Operands x) {
  return applyFunction(*findFunction(number), x);
}
/// Calls the run-time library. The result has the first operand's type, unless `isInteger` makes it an int.
Scalar libraryMath(uint32_t number, const Scalars& operands, bool isInteger = false);

/// The instructions from cross to fast_normalize. `second` is empty for those with one operand.
Scalars geometric(uint32_t number, const Scalars& first, const Scalars& second);
Scalar dot(const Scalars& left, const Scalars& right);

Scalar absolute(Scalar value);
Scalar isInfinite(Scalar value);
Scalar isNan(Scalar value);
Scalar multiplyHigh(Scalar left, Scalar right, bool isSigned);
Scalar leadingZeros(Scalar value);
Scalar trailingZeros(Scalar value);

/// `rounding` is a SPIR-V FPRoundingMode.
Scalar convertFloat(Scalar value, unsigned bits, uint32_t rounding);
/// Truncates. NaN gives zero.
Scalar saturatedFromFloat(Scalar value, unsigned bits, bool isSigned);
Scalar saturate(Scalar value, bool isSigned, unsigned bits, bool resultIsSigned);
Scalar floatToBfloat16(Scalar value);
Scalar bfloat16ToFloat(Scalar value);

} // namespace zesim::kernel
