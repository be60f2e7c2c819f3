// OpExtInst for OpenCL.std: the dispatch, and the functions that touch memory or whole vectors.

#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>

namespace zesim::kernel {
namespace {

using namespace OpenCLLIB;

constexpr size_t maxPrintedScalars = 256;

Scalar fraction(Scalar x) {
  const Scalar belowOne = bitCast(bitsOf(x.real(1)) - bitsOf(x).integer(1), x.type);
  const Scalar finite = intrinsic("llvm.minnum", {x - intrinsic("llvm.floor", {x}), belowOne});
  const Scalar special = select(isInfinite(x), intrinsic("llvm.copysign", {x.real(0), x}), x);
  return select(isInfinite(x) | compare(LLVMRealUEQ, x, x.real(0)), special, finite);
}

Scalar returnedPart(uint32_t which, Operands x) {
  switch (which) {
  case Fract:
    return fraction(x[0]);
  case Modf:
    return intrinsic("llvm.copysign",
                     {select(isInfinite(x[0]), x[0].real(0), x[0] - intrinsic("llvm.trunc", x)), x[0]});
  case Sincos:
    return libraryMath(Sin, x);
  case Lgamma_r:
    return libraryMath(Lgamma, x);
  default:
    return libraryMath(which == Remquo ? Remainder : Frexp, x);
  }
}

Scalar storedPart(uint32_t which, Operands x) {
  switch (which) {
  case Fract:
    return intrinsic("llvm.floor", x);
  case Modf:
    return intrinsic("llvm.trunc", x);
  case Sincos:
    return libraryMath(Cos, x);
  default:
    return libraryMath(which + secondResult, x, true);
  }
}

Scalar pick(const Scalars& choices, Scalar index) {
  if (choices.empty())
    invalid("the operand is not a vector");
  index = resize(index, 32) & index.builder->constant(int32Type, std::bit_ceil(choices.size()) - 1);
  Scalar result = choices[0];
  for (size_t position = 1; position < choices.size(); ++position)
    result =
        select(compare(LLVMIntEQ, index, index.integer(static_cast<int64_t>(position))), choices[position], result);
  return result;
}

} // namespace

/// `first` is the position of the first argument, since imports of LLVM's intrinsics come here too.
void Translator::openCl(const Instruction& instruction, uint32_t which, size_t first) {
  requireNearestRounding(instruction);
  if (const ScalarFunction* function = findFunction(which))
    return map(instruction, first, function->operands, [&](Operands x) { return applyFunction(*function, x); });
  if (openClVector(instruction, which))
    return;
  if (which >= Cross && which <= Fast_normalize) {
    facts_.usesFp64 |= resultType(instruction).scalar == doubleType;
    const Scalars second = instruction.size() > 5 ? value(instruction[5]).leaves : Scalars{};
    return define(instruction, geometric(which, value(instruction[4]).leaves, second));
  }
  switch (which) {
  case Fract:
  case Modf:
  case Sincos:
  case Frexp:
  case Lgamma_r:
  case Remquo:
    return openClTwoResults(instruction, which);
  case Select: {
    const bool byTopBit = resultType(instruction).kind == spirv::Type::Kind::Vector;
    return map(instruction, 4, 3,
               [&](Operands x) { return select(byTopBit ? isNegative(x[2]) : ~isZero(x[2]), x[1], x[0]); });
  }
  case Shuffle:
  case Shuffle2: {
    Scalars choices = value(instruction[4]).leaves;
    if (which == Shuffle2)
      std::ranges::copy(value(instruction[5]).leaves, std::back_inserter(choices));
    if (choices.size() > 32)
      invalid("the operands have more than 16 components");
    return map(instruction, which == Shuffle2 ? 6 : 5, 1, [&](Operands x) { return pick(choices, x[0]); });
  }
  case Printf:
    return print(instruction);
  case Prefetch:
    return;
  default:
    unsupported("instruction {} of OpenCL.std", which);
  }
}

void Translator::openClTwoResults(const Instruction& instruction, uint32_t which) {
  const size_t operands = which == Remquo ? 2 : 1;
  map(instruction, 4, operands, [&](Operands x) { return returnedPart(which, x); });
  const Scalar pointer = scalar(instruction[4 + operands]);
  uint64_t position = 0;
  for (const Scalar& part : componentwise(instruction, 4, operands, [&](Operands x) { return storedPart(which, x); }))
    store(part, offset(pointer, position++ * part.type.bytes()));
}

/// vloadn, vstoren and their forms for halves.
bool Translator::openClVector(const Instruction& instruction, uint32_t which) {
  if (which < Vloadn || which > Vstorea_halfn_r)
    return false;
  const bool loads = which == Vloadn || which == Vload_half || which == Vload_halfn || which == Vloada_halfn;
  const bool halves = which != Vloadn && which != Vstoren;
  const bool rounds = which == Vstore_half_r || which == Vstore_halfn_r || which == Vstorea_halfn_r;
  const spirv::Type& type = loads ? resultType(instruction) : *value(instruction[4]).type;
  if (type.scalar.bits == 0 || (halves && !type.scalar.isFloat()))
    invalid("the data is not a vector of the right type");
  const ScalarType stored = halves ? halfType : type.scalar;
  const size_t count = type.leaves().size();
  const uint64_t step = (which >= Vloada_halfn ? std::bit_ceil(count) : count) * stored.bytes();
  const size_t first = loads ? 4 : 5;
  const Scalar start =
      offset(scalar(instruction[first + 1]), resize(scalar(instruction[first]), 64) * builder_.int64(step));

  Scalars data = loads ? Scalars(count) : value(instruction[4]).leaves;
  for (size_t index = 0; index < count; ++index) {
    const Scalar address = offset(start, index * stored.bytes());
    if (loads)
      data[index] = halves ? resizeFloat(load(stored, address), type.scalar.bits) : load(stored, address);
    else
      store(halves ? convertFloat(data[index], 16, rounds ? instruction[7] : 0) : data[index], address);
  }
  if (loads)
    define(instruction, std::move(data));
  return true;
}

void Translator::print(const Instruction& instruction) {
  Scalars operands{scalar(instruction[4])};
  for (const Id argument : instruction.operands.subspan(5)) {
    for (const Scalar& leaf : value(argument).leaves) {
      operands.push_back(builder_.int64(leaf.type.bits));
      operands.push_back(leaf);
    }
    if (operands.size() > 2 * maxPrintedScalars + 1)
      unsupported("printf with more than {} values", maxPrintedScalars);
  }
  define(instruction, {builder_.service(Service::Print, 0, int32Type, operands)});
}

} // namespace zesim::kernel
