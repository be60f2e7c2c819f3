// Functions that modules import and that a GPU's compiler supplies itself.

#include "mockdriver/kernel/names.h"
#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

namespace zesim::kernel {
namespace {

constexpr std::string_view assertFailName = "__devicelib_assert_fail";
constexpr std::string_view toBfloat16 = "__devicelib_ConvertFToBF16INTEL";
constexpr std::string_view fromBfloat16 = "__devicelib_ConvertBF16ToFINTEL";

/// LLVM's intrinsics that OpenCL.std has under another name.
constexpr std::pair<std::string_view, uint32_t> renamedIntrinsics[] = {
    {"minnum", OpenCLLIB::Fmin},    {"maxnum", OpenCLLIB::Fmax},    {"fmuladd", OpenCLLIB::Mad},
    {"nearbyint", OpenCLLIB::Rint}, {"roundeven", OpenCLLIB::Rint}, {"powi", OpenCLLIB::Pown},
    {"abs", OpenCLLIB::SAbs},       {"ctlz", OpenCLLIB::Clz},       {"cttz", OpenCLLIB::Ctz},
    {"ctpop", OpenCLLIB::Popcount}, {"sadd", OpenCLLIB::SAdd_sat},  {"uadd", OpenCLLIB::UAdd_sat},
    {"ssub", OpenCLLIB::SSub_sat},  {"usub", OpenCLLIB::USub_sat},
};

/// "llvm.tanh.f32" gives "tanh", "llvm.fpbuiltin.sin.f32" gives "sin".
std::string_view intrinsicStem(std::string_view name) {
  for (const std::string_view prefix : {"llvm.", "fpbuiltin."})
    if (name.starts_with(prefix))
      name.remove_prefix(prefix.size());
  return name.substr(0, name.find('.'));
}

std::optional<uint32_t> openClNumberOf(std::string_view stem) {
  const auto* renamed = std::ranges::find(renamedIntrinsics, stem, &std::pair<std::string_view, uint32_t>::first);
  const std::optional<uint32_t> number =
      renamed != std::end(renamedIntrinsics) ? renamed->second : spirv::findOpenClInstruction(stem);
  return number && findFunction(*number) != nullptr ? number : std::nullopt;
}

/// Like minnum and maxnum, but a NaN wins, and -0 is less than +0.
template <bool largest>
Scalar propagating(Operands x) {
  const Scalar ofEqual = bitCast(binary(largest ? LLVMAnd : LLVMOr, bitsOf(x[0]), bitsOf(x[1])), x[0].type);
  const Scalar ofOthers = intrinsic(largest ? "llvm.maxnum" : "llvm.minnum", x);
  return select(isNan(x[0]) | isNan(x[1]), x[0] + x[1], select(compare(LLVMRealOEQ, x[0], x[1]), ofEqual, ofOthers));
}

template <bool isSigned>
Scalar threeWay(Operands x) {
  return resize(compare(isSigned ? LLVMIntSGT : LLVMIntUGT, x[0], x[1]), 64) -
         resize(compare(isSigned ? LLVMIntSLT : LLVMIntULT, x[0], x[1]), 64);
}

struct OtherIntrinsic {
  std::string_view stem;
  uint32_t operands;
  Scalar (*apply)(Operands);
};

constexpr OtherIntrinsic otherIntrinsics[] = {
    {"fadd", 2, plain<LLVMFAdd>},
    {"fsub", 2, plain<LLVMFSub>},
    {"fmul", 2, plain<LLVMFMul>},
    {"fdiv", 2, plain<LLVMFDiv>},
    {"minimum", 2, propagating<false>},
    {"maximum", 2, propagating<true>},
    {"scmp", 2, threeWay<true>},
    {"ucmp", 2, threeWay<false>},
    {"bswap", 1, [](Operands x) { return intrinsic("llvm.bswap", x); }},
    {"bitreverse", 1, [](Operands x) { return intrinsic("llvm.bitreverse", x); }},
    {"fshl", 3, [](Operands x) { return intrinsic("llvm.fshl", x); }},
    {"fshr", 3, [](Operands x) { return intrinsic("llvm.fshr", x); }},
    {"canonicalize", 1, [](Operands x) { return x[0]; }},
    {"expect", 1, [](Operands x) { return x[0]; }},
};

/// For each llvm.*.with.overflow: the operation, and the test of its operands and its wrapped result.
struct CheckedOperation {
  std::string_view stem;
  LLVMOpcode opcode;
  Scalar (*overflows)(Scalar a, Scalar b, Scalar result);
};

constexpr CheckedOperation checkedOperations[] = {
    {"uadd", LLVMAdd, [](Scalar a, Scalar, Scalar sum) { return compare(LLVMIntULT, sum, a); }},
    {"sadd", LLVMAdd, [](Scalar a, Scalar b, Scalar sum) { return isNegative((a ^ sum) & (b ^ sum)); }},
    {"usub", LLVMSub, [](Scalar a, Scalar b, Scalar) { return compare(LLVMIntULT, a, b); }},
    {"ssub", LLVMSub, [](Scalar a, Scalar b, Scalar difference) { return isNegative((a ^ b) & (a ^ difference)); }},
    {"umul", LLVMMul, [](Scalar a, Scalar b, Scalar) { return ~isZero(multiplyHigh(a, b, false)); }},
    {"smul", LLVMMul,
     [](Scalar a, Scalar b, Scalar low) {
       return compare(LLVMIntNE, multiplyHigh(a, b, true), resize(isNegative(low), low.type.bits, true));
     }},
};

bool hasNoEffect(std::string_view stem) {
  return stem == "assume" || stem == "lifetime" || stem == "dbg" || stem == "sideeffect" || stem == "donothing";
}

} // namespace

bool isProvidedImport(const std::string& name) {
  // A name that only a GPU's compiler could supply counts too: it is not simulated, rather than not linked.
  return name.starts_with("llvm.") || name.starts_with("__builtin_IB_") || name.starts_with("__builtin_spirv_") ||
         name.find("__spirv_") != std::string::npos || name == assertFailName || name == toBfloat16 ||
         name == fromBfloat16;
}

std::optional<std::string> replacementFor(const std::string& name) {
  if (name == assertFailName) // DPC++ links in a stand-in that only sets a flag
    return name;
  // The SPIR-V translator writes spirv.llvm_fshl_i32 for llvm.fshl.i32, and so on. Its own reader goes by the name, so
  // faults in the bodies go unnoticed. Its llvm_* functions, without the prefix, are plain code to every reader.
  constexpr std::string_view prefix = "spirv.";
  if (!name.starts_with("spirv.llvm_"))
    return std::nullopt;
  std::string intrinsicName = name.substr(prefix.size());
  std::ranges::replace(intrinsicName, '_', '.');
  return intrinsicName;
}

/// The result is a structure of the wrapped values and the flags.
void Translator::withOverflow(const Instruction& instruction, std::string_view stem) {
  const auto* checked = std::ranges::find(checkedOperations, stem, &CheckedOperation::stem);
  if (checked == std::end(checkedOperations))
    unsupported("the function llvm.{}.with.overflow", stem);
  const auto wrapped = [&](Operands x) { return binary(checked->opcode, x[0], x[1]); };
  Scalars leaves = componentwise(instruction, 3, 2, wrapped);
  const Scalars flags =
      componentwise(instruction, 3, 2, [&](Operands x) { return checked->overflows(x[0], x[1], wrapped(x)); });
  leaves.insert(leaves.end(), flags.begin(), flags.end());
  define(instruction, std::move(leaves));
}

void Translator::callProvided(const Instruction& instruction, const std::string& name) {
  const auto argument = [&](size_t index) { return scalar(instruction[3 + index]); };
  if (name == assertFailName) {
    builder_.service(Service::Assert, 0, int64Type, {argument(0), argument(1), argument(2), argument(3)});
    return;
  }
  if (name == toBfloat16)
    return define(instruction, {floatToBfloat16(load(singleType, argument(0)))});
  if (name == fromBfloat16)
    return define(instruction, {bfloat16ToFloat(load(int16Type, argument(0)))});
  if (name.starts_with("llvm.genx."))
    return esimd(instruction, name);
  if (!name.starts_with("llvm."))
    unsupported("the function {}", readableName(name));

  const std::string_view stem = intrinsicStem(name);
  if (hasNoEffect(stem))
    return;
  if (name.find(".with.overflow.") != std::string::npos)
    return withOverflow(instruction, stem);
  if (stem == "memcpy" || stem == "memmove")
    return move(argument(0), argument(1), argument(2));
  if (stem == "memset")
    return fill(argument(0), argument(1), argument(2));
  if (stem == "trap") {
    const Scalar none = builder_.int64(0);
    builder_.service(Service::Assert, 0, int64Type, {none, none, none, none});
    return;
  }
  if (const std::optional<uint32_t> number = openClNumberOf(stem))
    return openCl(instruction, *number, 3);
  const auto* other = std::ranges::find(otherIntrinsics, stem, &OtherIntrinsic::stem);
  if (other == std::end(otherIntrinsics))
    unsupported("the function {}", name);
  map(instruction, 3, other->operands, [&](Operands x) {
    const Scalar result = other->apply(x);
    return result.type.isInteger() ? resize(result, resultType(instruction).scalar.bits) : result;
  });
}

} // namespace zesim::kernel
