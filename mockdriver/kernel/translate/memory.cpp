// Variables, addresses, loads, stores and atomics.

#include "mockdriver/kernel/names.h"
#include "mockdriver/kernel/translate/translator.h"

namespace zesim::kernel {
namespace {

bool isVolatile(const Instruction& instruction, size_t position) {
  return position < instruction.size() && (instruction[position] & spv::MemoryAccessVolatileMask) != 0;
}

std::optional<Combiner> combinerOfAtomic(uint32_t opcode) {
  switch (opcode) {
  case spv::OpAtomicIAdd:
  case spv::OpAtomicFAddEXT:
    return Combiner::Add;
  case spv::OpAtomicSMin:
  case spv::OpAtomicFMinEXT:
    return Combiner::Min;
  case spv::OpAtomicSMax:
  case spv::OpAtomicFMaxEXT:
    return Combiner::Max;
  case spv::OpAtomicUMin:
    return Combiner::UnsignedMin;
  case spv::OpAtomicUMax:
    return Combiner::UnsignedMax;
  case spv::OpAtomicAnd:
    return Combiner::And;
  case spv::OpAtomicOr:
    return Combiner::Or;
  case spv::OpAtomicXor:
    return Combiner::Xor;
  default:
    return std::nullopt;
  }
}

Scalar atomicAccess(auto operation, Scalar pointer, Scalar operand, Scalar comparator = {}) {
  return kernel::atomicAccess(static_cast<uint32_t>(operation), pointer, operand, comparator);
}

} // namespace

/// Every atomic is sequentially consistent across the whole machine, which satisfies any scope and order.
Scalar atomicAccess(uint32_t operation, Scalar pointer, Scalar operand, Scalar comparator) {
  const unsigned bits = operand.type.bits;
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
    invalid("there are no atomics of {} bits", bits);
  Scalars operands{pointer, operand};
  if (comparator.handle != nullptr)
    operands.push_back(comparator);
  return pointer.builder->service(Service::Atomic, operation, operand.type, operands);
}

Scalars Translator::loadValue(const spirv::Type& type, Scalar pointer, bool isVolatile) {
  Scalars leaves;
  for (const spirv::Leaf& leaf : type.leaves())
    leaves.push_back(load(leaf.type, offset(pointer, leaf.offset), isVolatile));
  return leaves;
}

void Translator::storeValue(const Value& value, Scalar pointer, bool isVolatile) {
  size_t index = 0;
  for (const spirv::Leaf& leaf : value.type->leaves())
    store(value.leaves[index++], offset(pointer, leaf.offset), isVolatile);
}

/// The optimiser would choose a value for a variable that is never set, but knows nothing about one that is copied.
void Translator::leaveUndefined(Id variable, Scalar address, uint64_t size) {
  if (translation_.origins == nullptr)
    return;
  std::vector<std::string>& origins = *translation_.origins;
  const uint64_t index = origins.size() < maxObjects ? origins.size() : 0;
  const std::string &name = unit_.name(variable), &function = unit_.name(function_.id);
  origins.push_back((name.empty() ? origins[0] : "the private variable " + name) +
                    (function.empty() ? "" : " of " + readableName(function)));
  copy(address, builder_.constant(pointerType, objectAddress(Region::Undefined, index)), builder_.int64(size));
}

Scalar Translator::accessChain(const Instruction& instruction, bool hasElement) {
  const spirv::Type* current = &unit_.pointee(*value(instruction[2]).type);
  Scalar address = scalar(instruction[2]);
  for (size_t position = 3; position < instruction.size(); ++position) {
    const bool isElement = hasElement && position == 3;
    if (!isElement && current->kind != spirv::Type::Kind::Array && current->kind != spirv::Type::Kind::Vector) {
      const spirv::Member member = current->member(unit_.integer(instruction[position]));
      address = offset(address, member.offset);
      current = member.type;
      continue;
    }
    current = isElement ? current : current->element;
    address = offset(address, resize(scalar(instruction[position]), 64, true) * builder_.int64(current->size));
  }
  return address;
}

bool Translator::memory(const Instruction& instruction) {
  const auto pointee = [&](Id pointer) -> const spirv::Type& { return unit_.pointee(*value(pointer).type); };
  switch (instruction.opcode) {
  case spv::OpVariable: {
    const spirv::Type& type = unit_.pointee(resultType(instruction));
    const Scalar address =
        builder_.allocate(type.size, std::max(type.alignment, unit_.decorations(instruction[1]).alignment));
    if (instruction.size() > 3)
      storeValue(value(instruction[3]), address);
    else
      leaveUndefined(instruction[1], address, type.size);
    define(instruction, {address});
    return true;
  }
  case spv::OpVariableLengthArrayINTEL: {
    if (unit_.findConstant(instruction[2]) == nullptr)
      unsupported("OpVariableLengthArrayINTEL with a length that is not constant");
    const spirv::Type& element = unit_.pointee(resultType(instruction));
    uint64_t size = 0;
    if (__builtin_mul_overflow(element.size, unit_.integer(instruction[2]), &size) || size > UINT32_MAX)
      invalid("the array exceeds 4 GiB");
    const Scalar address = builder_.allocate(size, element.alignment);
    leaveUndefined(instruction[1], address, size);
    define(instruction, {address});
    return true;
  }
  case spv::OpSaveMemoryINTEL:
    define(instruction, {builder_.constant(pointerType, 0)});
    return true;
  case spv::OpRestoreMemoryINTEL:
  case spv::OpLifetimeStart:
  case spv::OpLifetimeStop:
  case spirv::newer::opSubgroupBlockPrefetch:
    return true;
  case spv::OpLoad:
    pointee(instruction[2]);
    define(instruction, loadValue(resultType(instruction), scalar(instruction[2]), isVolatile(instruction, 3)));
    return true;
  case spv::OpStore:
    storeValue(value(instruction[1]), scalar(instruction[0]), isVolatile(instruction, 2));
    return true;
  case spv::OpCopyMemory:
    copy(scalar(instruction[0]), scalar(instruction[1]), builder_.int64(pointee(instruction[0]).size));
    return true;
  case spv::OpCopyMemorySized:
    copy(scalar(instruction[0]), scalar(instruction[1]), scalar(instruction[2]));
    return true;
  case spv::OpAccessChain:
  case spv::OpInBoundsAccessChain:
    define(instruction, {accessChain(instruction, false)});
    return true;
  case spv::OpPtrAccessChain:
  case spv::OpInBoundsPtrAccessChain:
    define(instruction, {accessChain(instruction, true)});
    return true;
  case spv::OpPtrDiff: {
    const Scalar size = builder_.int64(std::max<uint64_t>(pointee(instruction[2]).size, 1));
    const Scalar bytes = bitsOf(scalar(instruction[2])) - bitsOf(scalar(instruction[3]));
    define(instruction, {resize(binary(LLVMSDiv, bytes, size), resultType(instruction).scalar.bits)});
    return true;
  }
  case spv::OpSizeOf:
    define(instruction, {builder_.constant(resultType(instruction).scalar, pointee(instruction[2]).size)});
    return true;
  default:
    return false;
  }
}

bool Translator::atomic(const Instruction& instruction) {
  const auto pointer = [&] { return scalar(instruction[2]); };
  const auto constant = [&](int64_t number) {
    return builder_.constant(resultType(instruction).scalar, static_cast<uint64_t>(number));
  };
  const std::optional<Combiner> combiner = combinerOfAtomic(instruction.opcode);
  if (combiner || (instruction.opcode >= spv::OpAtomicLoad && instruction.opcode <= spv::OpAtomicXor) ||
      instruction.opcode == spv::OpAtomicFlagTestAndSet || instruction.opcode == spv::OpAtomicFlagClear) {
    const size_t scope =
        instruction.opcode == spv::OpAtomicStore || instruction.opcode == spv::OpAtomicFlagClear ? 1 : 3;
    order(Ordering::Atomic, scalar(instruction[scope]), scalar(instruction[scope + 1]));
  }
  if (combiner) {
    facts_.usesFp64 |= resultType(instruction).scalar == doubleType;
    define(instruction, {atomicAccess(*combiner, pointer(), scalar(instruction[5]))});
    return true;
  }
  Scalar result;
  switch (instruction.opcode) {
  case spv::OpAtomicStore:
    atomicAccess(AtomicOperation::Store, scalar(instruction[0]), scalar(instruction[3]));
    return true;
  case spv::OpAtomicFlagClear:
    atomicAccess(AtomicOperation::Store, scalar(instruction[0]), builder_.constant(int32Type, 0));
    return true;
  case spv::OpAtomicFlagTestAndSet:
    result = ~isZero(atomicAccess(AtomicOperation::Exchange, pointer(), builder_.constant(int32Type, 1)));
    break;
  case spv::OpAtomicLoad:
    result = atomicAccess(AtomicOperation::Load, pointer(), constant(0));
    break;
  case spv::OpAtomicExchange:
    result = atomicAccess(AtomicOperation::Exchange, pointer(), scalar(instruction[5]));
    break;
  case spv::OpAtomicCompareExchange:
  case spv::OpAtomicCompareExchangeWeak:
    result = atomicAccess(AtomicOperation::CompareExchange, pointer(), scalar(instruction[6]), scalar(instruction[7]));
    break;
  case spv::OpAtomicIIncrement:
  case spv::OpAtomicIDecrement:
    result = atomicAccess(Combiner::Add, pointer(), constant(instruction.opcode == spv::OpAtomicIIncrement ? 1 : -1));
    break;
  case spv::OpAtomicISub:
    result = atomicAccess(Combiner::Add, pointer(), -scalar(instruction[5]));
    break;
  default:
    return false;
  }
  define(instruction, {result});
  return true;
}

} // namespace zesim::kernel
