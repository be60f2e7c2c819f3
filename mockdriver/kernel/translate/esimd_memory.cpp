// The messages by which explicit SIMD reaches memory. Each becomes plain accesses, which are checked like any other.

#include "mockdriver/kernel/translate/translator.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

constexpr uint64_t localSurface = 254;
constexpr uint64_t uncached = 1;

/// By their numbers in a message to the load-store cache, from 8 on. The names are those of the older messages.
constexpr std::string_view lscAtomics[] = {"inc",  "dec",    "load", "xchg",    "add",  "sub",  "imin",
                                           "imax", "min",    "max",  "cmpxchg", "fadd", "fsub", "fmin",
                                           "fmax", "fcmpwr", "and",  "or",      "xor"};

struct AtomicRow {
  std::string_view name;
  uint32_t operation;
  bool isFloat = false;
};
constexpr uint32_t number(auto operation) {
  return static_cast<uint32_t>(operation);
}
constexpr AtomicRow atomics[] = {
    {"inc", number(Combiner::Add)},
    {"dec", number(Combiner::Add)},
    {"add", number(Combiner::Add)},
    {"sub", number(Combiner::Add)},
    {"imin", number(Combiner::Min)},
    {"imax", number(Combiner::Max)},
    {"min", number(Combiner::UnsignedMin)},
    {"max", number(Combiner::UnsignedMax)},
    {"and", number(Combiner::And)},
    {"or", number(Combiner::Or)},
    {"xor", number(Combiner::Xor)},
    {"fadd", number(Combiner::Add), true},
    {"fsub", number(Combiner::Add), true},
    {"fmin", number(Combiner::Min), true},
    {"fmax", number(Combiner::Max), true},
    {"load", number(AtomicOperation::Load)},
    {"xchg", number(AtomicOperation::Exchange)},
    {"cmpxchg", number(AtomicOperation::CompareExchange)},
};

} // namespace

/// Each enabled address has `count` elements in a row. In the register, the first elements of all addresses come first.
struct Translator::Message {
  Scalar addressOf(size_t index) const {
    return offset(addresses[index % addresses.size()], index / addresses.size() * (bits / 8));
  }
  Scalar isEnabled(size_t index) const { return predicate[predicate.size() == 1 ? 0 : index % addresses.size()]; }

  /// The data in the register's elements. Throws unless there are enough of them, and of predicates.
  Scalars elementsIn(const Scalars& data) const {
    Scalars elements = reinterpret(data, integerType(registerBits));
    if (addresses.empty() || (predicate.size() != 1 && predicate.size() < addresses.size()) ||
        elements.size() < addresses.size() * count)
      invalid("the addresses, predicates and data of the message do not fit");
    return elements;
  }

  Scalars addresses, predicate;
  unsigned bits = 32;         ///< of an element in memory
  unsigned registerBits = 32; ///< which may be wider
  uint64_t count = 1;
  bool isVolatile = false; ///< it bypasses the cache, as a kernel that polls does
};

Scalar Translator::localPointer(Scalar offset) {
  const Scalar low = resize(resize(offset, 32), 64);
  return kernel::offset(builder_.constant(pointerType, objectAddress(Region::Local, 0)),
                        (low >> shortObjectShift << objectShift) + low);
}

Translator::Message Translator::lscMessage(const Instruction& call, bool isLocal) {
  constexpr std::pair<unsigned, unsigned> sizes[] = {{8, 8}, {16, 16}, {32, 32}, {64, 64}, {8, 32}, {16, 32}};
  constexpr uint64_t counts[] = {1, 2, 3, 4, 8, 16, 32, 64};
  const uint64_t size = literal(call, 6) - 1, count = literal(call, 7) - 1;
  if (size >= std::size(sizes) || count >= std::size(counts))
    unsupported("an ESIMD message with data size {} and vector size {}", size + 1, count + 1);
  Message message{value(call[13]).leaves, value(call[3]).leaves, sizes[size].first,
                  sizes[size].second,     counts[count],         literal(call, 2) == uncached};
  for (Scalar& address : message.addresses) {
    address = resize(address, 64) * builder_.int64(literal(call, 4)) + resize(scalar(call[8]), 64, true);
    address = isLocal ? localPointer(address) : bitCast(address, pointerType);
  }
  return message;
}

/// For the gathers and scatters of older GPUs, which move blocks of a byte, or of the data's own size.
Translator::Message Translator::olderMessage(const Instruction& call, size_t predicate, Scalars addresses,
                                             uint64_t log2Blocks, ScalarType data) {
  if (log2Blocks > (data.bits < 32 ? 2 : 3))
    unsupported("an ESIMD message with 2^{} blocks", log2Blocks);
  Message message{std::move(addresses), value(call[3 + predicate]).leaves};
  for (Scalar& address : message.addresses)
    address = bitCast(address, pointerType);
  if (data.bits < 32) {
    message.bits = 8U << log2Blocks;
  } else {
    message.bits = message.registerBits = data.bits;
    message.count = uint64_t{1} << log2Blocks;
  }
  return message;
}

void Translator::loadMessage(const Instruction& call, const Message& message, const Scalars& old) {
  Scalars elements = message.elementsIn(old);
  for (size_t index = 0; index < message.addresses.size() * message.count; ++index) {
    const auto read = [&] {
      return resize(load(integerType(message.bits), message.addressOf(index), message.isVolatile),
                    message.registerBits);
    };
    elements[index] = builder_.whenElse(message.isEnabled(index), read, elements[index]);
  }
  define(call, reinterpret(elements, resultType(call).scalar));
}

void Translator::storeMessage(const Message& message, const Scalars& data) {
  const Scalars elements = message.elementsIn(data);
  for (size_t index = 0; index < message.addresses.size() * message.count; ++index)
    builder_.when(message.isEnabled(index),
                  [&] { store(resize(elements[index], message.bits), message.addressOf(index), message.isVolatile); });
}

void Translator::atomicMessage(const Instruction& call, const Message& message, std::string_view operation,
                               const Scalars& operands, const Scalars& comparators) {
  const auto* row = std::ranges::find(atomics, operation, &AtomicRow::name);
  if (row == std::end(atomics) || message.bits < 16 || message.count != 1)
    unsupported("the ESIMD atomic operation {} on {} bits", operation, message.bits * message.count);
  const ScalarType type = row->isFloat ? floatType(message.bits) : integerType(message.bits);
  Scalars elements = message.elementsIn(operands);
  const Scalars expected = message.elementsIn(comparators);
  for (size_t index = 0; index < message.addresses.size(); ++index) {
    Scalar operand = bitCast(resize(elements[index], message.bits), type);
    if (operation == "inc" || operation == "dec")
      operand = operand.integer(operation == "inc" ? 1 : -1);
    else if (operation.ends_with("sub"))
      operand = -operand;
    const auto update = [&] {
      order(Ordering::Atomic, builder_.int64(spv::ScopeDevice), builder_.int64(spv::MemorySemanticsMaskNone));
      const Scalar comparator = operation == "cmpxchg" ? resize(expected[index], message.bits) : Scalar{};
      return resize(bitsOf(atomicAccess(row->operation, message.addressOf(index), operand, comparator)),
                    message.registerBits);
    };
    elements[index] = builder_.whenElse(message.isEnabled(index), update, elements[index].integer(0));
  }
  define(call, reinterpret(elements, resultType(call).scalar));
}

bool Translator::esimdMemory(const Instruction& call, std::string_view name) {
  const auto argument = [&](size_t index) { return value(call[3 + index]).leaves; };
  const auto zeros = [&] {
    return Scalars(resultType(call).leaves().size(), builder_.constant(resultType(call).scalar, 0));
  };
  const auto localAddresses = [&](size_t surface, size_t offsets, Scalar base) {
    if (values_.contains(call[3 + surface]) || literal(call, surface) != localSurface)
      unsupported("the ESIMD intrinsic {} on a surface", name);
    Scalars addresses = argument(offsets);
    for (Scalar& address : addresses)
      address = localPointer(resize(address, 32) + resize(base, 32));
    return addresses;
  };
  const bool isLocal = name.ends_with(".slm");
  if (name.starts_with("lsc.prefetch"))
    return true;
  if (isLocal || name.ends_with(".stateless"))
    name = name.substr(0, name.rfind('.'));

  if (name == "barrier") {
    order(Ordering::Barrier, builder_.int64(spv::ScopeWorkgroup), builder_.int64(allMemory));
    meet(Meeting::Barrier);
  } else if (name == "fence" || name == "lsc.fence") {
    order(Ordering::Fence, builder_.int64(spv::ScopeDevice),
          builder_.int64(allMemory | spv::MemorySemanticsAcquireReleaseMask));
    LLVMBuildFence(builder_.raw(), LLVMAtomicOrderingSequentiallyConsistent, 0, "");
  } else if (name == "slm.init") {
    facts_.explicitLocalBytes = literal(call, 0);
  } else if (name == "lsc.load" || name == "lsc.load.merge") {
    loadMessage(call, lscMessage(call, isLocal), name == "lsc.load" ? zeros() : argument(12));
  } else if (name == "lsc.store") {
    storeMessage(lscMessage(call, isLocal), argument(11));
  } else if (name == "lsc.xatomic") {
    const uint64_t index = literal(call, 1) - 8;
    const std::string_view operation = index < std::size(lscAtomics) ? lscAtomics[index] : "unknown";
    atomicMessage(call, lscMessage(call, isLocal), operation, argument(operation == "cmpxchg" ? 12 : 11), argument(11));
  } else if (name == "svm.gather") {
    loadMessage(call, olderMessage(call, 0, argument(2), literal(call, 1), resultType(call).scalar), argument(3));
  } else if (name == "svm.scatter") {
    storeMessage(olderMessage(call, 0, argument(2), literal(call, 1), value(call[6]).type->scalar), argument(3));
  } else if (name == "gather.masked.scaled2") {
    loadMessage(call, olderMessage(call, 5, localAddresses(2, 4, scalar(call[6])), literal(call, 0), int8Type),
                zeros());
  } else if (name == "scatter.scaled") {
    storeMessage(olderMessage(call, 0, localAddresses(3, 5, scalar(call[7])), literal(call, 1), int8Type), argument(6));
  } else if (const bool isGlobal = name.starts_with("svm.atomic."); isGlobal || name.starts_with("dword.atomic.")) {
    const std::string_view operation = name.substr(name.rfind('.') + 1);
    const size_t first = isGlobal ? 2 : 3;
    if (resultType(call).scalar.bits < 32)
      return false;
    Scalars addresses = isGlobal ? argument(1) : localAddresses(1, 2, builder_.int64(0));
    atomicMessage(call, olderMessage(call, 0, std::move(addresses), 0, resultType(call).scalar), operation,
                  argument(first), argument(operation == "cmpxchg" ? first + 1 : first));
  } else {
    return false;
  }
  return true;
}

bool Translator::maskedAccess(const Instruction& instruction) {
  const bool gathers = instruction.opcode == spirv::newer::opMaskedGather;
  if (!gathers && instruction.opcode != spirv::newer::opMaskedScatter)
    return false;
  Scalars data = value(instruction[gathers ? 5 : 0]).leaves;
  if (gathers && data.size() == 1)
    data.resize(resultType(instruction).leaves().size(), Scalar(data[0]));
  if (data.empty() || data[0].type.bits % 8 != 0)
    invalid("the data is not a vector of numbers");
  const Message message{value(instruction[gathers ? 2 : 1]).leaves, value(instruction[gathers ? 4 : 3]).leaves,
                        data[0].type.bits, data[0].type.bits};
  if (gathers)
    loadMessage(instruction, message, data);
  else
    storeMessage(message, data);
  return true;
}

} // namespace zesim::kernel
