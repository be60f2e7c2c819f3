// The intrinsics of explicit SIMD, llvm.genx.*: the dispatch, regions of vectors, and arithmetic.

#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <utility>

namespace zesim::kernel {
namespace {

/// "llvm.genx.lsc.load.slm.v16i32.v1i1" gives "lsc.load.slm".
std::string_view withoutTypes(std::string_view name) {
  name.remove_prefix(std::string_view("llvm.genx.").size());
  for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1))
    if (const std::string_view next = name.substr(dot + 1, 2);
        next.size() == 2 && std::string_view("vifp").find(next[0]) != std::string_view::npos && next[1] >= '0' &&
        next[1] <= '9')
      return name.substr(0, dot);
  return name;
}

/// The hardware gives all ones where there is no such bit.
Scalar positionOrNone(Scalar bits, Scalar position) {
  return select(isZero(bits), bits.integer(-1), position);
}

/// Adds the four products of the bytes of the second and third operands to the first.
template <bool isSigned>
Scalar packedDot(Operands x) {
  const auto bytes = [](Scalar word) {
    Scalars parts = reinterpret({word}, int8Type);
    for (Scalar& part : parts)
      part = resize(part, 32, isSigned);
    return parts;
  };
  return x[0] + dot(bytes(x[1]), bytes(x[2]));
}

struct Elementwise {
  std::string_view name;
  uint32_t operands;
  Scalar (*apply)(Operands);
};

constexpr Elementwise elementwise[] = {
    {"absf", 1, asOpenCl<OpenCLLIB::Fabs>},
    {"absi", 1, asOpenCl<OpenCLLIB::SAbs>},
    {"fmax", 2, asOpenCl<OpenCLLIB::Fmax>},
    {"fmin", 2, asOpenCl<OpenCLLIB::Fmin>},
    {"smax", 2, asOpenCl<OpenCLLIB::SMax>},
    {"smin", 2, asOpenCl<OpenCLLIB::SMin>},
    {"umax", 2, asOpenCl<OpenCLLIB::UMax>},
    {"umin", 2, asOpenCl<OpenCLLIB::UMin>},
    {"rndd", 1, asOpenCl<OpenCLLIB::Floor>},
    {"rnde", 1, asOpenCl<OpenCLLIB::Rint>},
    {"rndu", 1, asOpenCl<OpenCLLIB::Ceil>},
    {"rndz", 1, asOpenCl<OpenCLLIB::Trunc>},
    {"frc", 1, [](Operands x) { return x[0] - asOpenCl<OpenCLLIB::Floor>(x); }},
    {"inv", 1, asOpenCl<OpenCLLIB::Native_recip>},
    {"sqrt", 1, asOpenCl<OpenCLLIB::Sqrt>},
    {"ieee.sqrt", 1, asOpenCl<OpenCLLIB::Sqrt>},
    {"ieee.div", 2, plain<LLVMFDiv>},
    {"rsqrt", 1, asOpenCl<OpenCLLIB::Rsqrt>},
    {"exp", 1, asOpenCl<OpenCLLIB::Exp2>},
    {"log", 1, asOpenCl<OpenCLLIB::Log2>},
    {"pow", 2, asOpenCl<OpenCLLIB::Pow>},
    {"sin", 1, asOpenCl<OpenCLLIB::Sin>},
    {"cos", 1, asOpenCl<OpenCLLIB::Cos>},
    {"sat", 1, [](Operands x) { return asOpenCl<OpenCLLIB::FClamp>({x[0], x[0].real(0), x[0].real(1)}); }},
    {"cbit", 1, [](Operands x) { return resize(asOpenCl<OpenCLLIB::Popcount>(x), 32); }},
    {"lzd", 1, asOpenCl<OpenCLLIB::Clz>},
    {"fbl", 1, [](Operands x) { return positionOrNone(x[0], trailingZeros(x[0])); }},
    {"ufbh", 1, [](Operands x) { return positionOrNone(x[0], leadingZeros(x[0])); }},
    {"rol", 2, asOpenCl<OpenCLLIB::Rotate>},
    {"ror", 2, [](Operands x) { return asOpenCl<OpenCLLIB::Rotate>({x[0], -x[1]}); }},
    {"ssdp4a", 3, packedDot<true>},
    {"uudp4a", 3, packedDot<false>},
};

} // namespace

uint64_t Translator::literal(const Instruction& call, size_t index) const {
  if (values_.contains(call[3 + index]))
    unsupported("ESIMD that was built without optimisation");
  return unit_.integer(call[3 + index]);
}

Scalar Translator::homeOf(Id vector) {
  if (const Value* homed = findHomed(vector))
    return homed->home;
  if (const auto known = homesInBlock_.find(vector); known != homesInBlock_.end())
    return known->second;
  const Value whole = value(vector);
  const Scalar home = builder_.allocate(whole.leaves.size() * whole.type->scalar.bytes(), whole.type->scalar.bytes());
  storeValue(whole, home);
  return homesInBlock_[vector] = home;
}

bool Translator::isLastUse(Id vector, const Instruction& instruction) {
  if (mentions_.empty())
    for (const Instruction& other : function_.body)
      for (size_t index = 0; index < other.size(); ++index) { // a literal that equals an id only costs a copy
        auto& mention = mentions_[other[index]];
        mention = {other.position, mention.byPhi || (other.opcode == spv::OpPhi && index >= 2)};
      }
  return homesInBlock_.contains(vector) && mentions_[vector].last == instruction.position && !mentions_[vector].byPhi;
}

/// A region has rows of `width` elements. It has one offset, and a stride between rows, or else an offset for each.
Scalars Translator::regionOffsets(const Instruction& call, size_t first, size_t count, uint64_t bytes) {
  const uint64_t rowStride = literal(call, first), width = literal(call, first + 1), stride = literal(call, first + 2);
  const Scalars starts = value(call[3 + first + 3]).leaves;
  if (width == 0 || starts.empty() || (starts.size() > 1 && starts.size() * width != count))
    invalid("the region's width does not fit its size");
  Scalars offsets;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t row = index / width, element = index % width * stride + (starts.size() == 1 ? row * rowStride : 0);
    const Scalar start = resize(starts[starts.size() == 1 ? 0 : row], 64);
    offsets.push_back(start + builder_.int64(static_cast<uint64_t>(signExtend(element * bytes, 32))));
  }
  return offsets;
}

void Translator::readRegion(const Instruction& call) {
  const spirv::Type& type = resultType(call);
  const uint64_t bytes = std::max(type.scalar.bytes(), 1U);
  const Value* homed = findHomed(call[3]);
  const Value whole = homed != nullptr ? *homed : value(call[3]);
  if (whole.type->scalar != type.scalar || type.scalar.bits == 0)
    invalid("the region and its vector have different elements");
  Scalars leaves;
  for (const Scalar& position : regionOffsets(call, 1, type.leaves().size(), bytes)) {
    const std::optional<uint64_t> known = knownValue(position);
    if (known && *known / bytes >= whole.type->leafCount) // the library reads past the end what it then drops
      leaves.push_back(builder_.constant(type.scalar, 0));
    else if (known && homed == nullptr)
      leaves.push_back(whole.leaves[*known / bytes]);
    else
      leaves.push_back(load(type.scalar, offset(homeOf(call[3]), position)));
  }
  define(call, std::move(leaves));
}

void Translator::writeRegion(const Instruction& call) {
  const spirv::Type& type = resultType(call);
  const uint64_t bytes = type.scalar.bytes();
  const Value* homed = findHomed(call[3]);
  const Value whole = homed != nullptr ? *homed : value(call[3]);
  const Scalars written = value(call[4]).leaves, mask = value(call[10]).leaves;
  if (bytes == 0 || !sameLayout(*whole.type, type) || written.empty() || written[0].type != type.scalar ||
      (mask.size() != 1 && mask.size() < written.size()))
    invalid("the region, its mask and its vector do not fit");
  const Scalars offsets = regionOffsets(call, 2, written.size(), bytes);
  const auto isKnown = [](Scalar position) { return knownValue(position).has_value(); };
  const auto enabled = [&](size_t index) { return mask[mask.size() == 1 ? 0 : index]; };
  const auto elementAt = [&](size_t index) { return knownValue(offsets[index]).value_or(0) / bytes; };

  if ((homed == nullptr || written.size() >= type.leafCount) && std::ranges::all_of(offsets, isKnown)) {
    Scalars leaves = value(call[3]).leaves;
    for (size_t index = 0; index < written.size(); ++index)
      if (elementAt(index) < leaves.size())
        leaves[elementAt(index)] = select(enabled(index), written[index], leaves[elementAt(index)]);
    return define(call, std::move(leaves));
  }
  Scalar home = homeOf(call[3]);
  if (!isLastUse(call[3], call)) {
    const Scalar old = std::exchange(home, builder_.allocate(type.leafCount * bytes, bytes));
    copy(home, old, builder_.int64(type.leafCount * bytes));
  }
  for (size_t index = 0; index < written.size(); ++index)
    if (elementAt(index) < type.leafCount)
      builder_.when(enabled(index), [&] { store(written[index], offset(home, offsets[index])); });
  if (type.kind == spirv::Type::Kind::Vector)
    defineAt(call, home);
  else
    define(call, loadValue(type, home));
}

void Translator::esimd(const Instruction& instruction, const std::string& symbol) {
  const std::string_view name = withoutTypes(symbol);
  const ScalarType result = resultType(instruction).scalar;
  if (name == "rdregioni" || name == "rdregionf")
    return readRegion(instruction);
  if (name == "wrregioni" || name == "wrregionf")
    return writeRegion(instruction);
  if (const auto* found = std::ranges::find(elementwise, name, &Elementwise::name); found != std::end(elementwise))
    return map(instruction, 3, found->operands, found->apply);
  if (name == "fptosi.sat" || name == "fptoui.sat")
    return map(instruction, 3, 1, [&](Operands x) { return saturatedFromFloat(x[0], result.bits, name[4] == 's'); });
  if (name.size() == 11 && name.ends_with("trunc.sat")) // the letters before say which of result and operand is signed
    return map(instruction, 3, 1,
               [&](Operands x) { return saturate(x[0], name[1] == 's', result.bits, name[0] == 's'); });
  if (name == "any" || name == "all")
    return define(instruction, {anyOrAll(value(instruction[3]).leaves, name == "all")});
  if (!esimdMemory(instruction, name))
    unsupported("the ESIMD intrinsic {}", name);
}

} // namespace zesim::kernel
