#include "mockdriver/kernel/spirv/unit.h"

#include <algorithm>
#include <bit>

namespace zesim::kernel::spirv {
namespace {

constexpr uint64_t maxTypeBytes = uint64_t{1} << 36;
constexpr uint32_t maxTypeDepth = 255;
constexpr uint64_t maxLeaves = 4096;

Type scalarType(Type::Kind kind, ScalarType scalar) {
  const uint64_t size = std::bit_ceil(scalar.bytes());
  return {.kind = kind, .scalar = scalar, .size = size, .alignment = size, .leafCount = 1};
}

void requireData(const Type& type) {
  if (type.kind == Type::Kind::Void || type.kind == Type::Kind::Function)
    invalid("a composite cannot hold {}", opcodeName(type.opcode));
}

void appendLeaves(const Type& type, uint64_t offset, std::vector<Leaf>& leaves) {
  if (type.leafCount == 0)
    return;
  if (!type.isComposite())
    return leaves.push_back({type.scalar, offset});
  for (uint64_t index = 0; index < type.count; ++index) {
    const Member member = type.member(index);
    appendLeaves(*member.type, offset + member.offset, leaves);
  }
}

} // namespace

Member Type::member(uint64_t index) const {
  if (!isComposite())
    invalid("an index is applied to {}, which has no parts", opcodeName(opcode));
  if (index >= count)
    invalid("index {} is outside a composite of {} parts", index, count);
  return kind == Kind::Struct ? members[index] : Member{element, index * element->size, index * element->leafCount};
}

std::vector<Leaf> Type::leaves() const {
  if (leafCount > maxLeaves)
    unsupported("a value of {} scalars (the limit is {})", leafCount, maxLeaves);
  std::vector<Leaf> result;
  appendLeaves(*this, 0, result);
  return result;
}

bool sameLayout(const Type& first, const Type& second) {
  // Producers declare equal arrays and structures more than once. Equal size is what keeps writes inside them.
  return &first == &second ||
         (first.kind == second.kind && first.scalar == second.scalar && first.size == second.size &&
          first.count == second.count && first.leafCount == second.leafCount && first.depth == second.depth &&
          first.columns == second.columns);
}

const Type& Unit::type(Id id) const {
  const auto found = types_.find(id);
  if (found == types_.end())
    rejectId(id, "a type");
  return found->second;
}

const Type& Unit::pointee(const Type& pointer) const {
  if (pointer.kind != Type::Kind::Pointer)
    invalid("a pointer is needed, not {}", opcodeName(pointer.opcode));
  return type(pointer.pointee);
}

Type Unit::sequenceType(Type::Kind kind, const Type& element, uint64_t count) const {
  requireData(element);
  if (count > maxTypeBytes / std::max<uint64_t>(element.size, 1))
    invalid("{} elements of {} bytes exceed the limit of {} bytes for a type", count, element.size, maxTypeBytes);
  Type result{.kind = kind, .element = &element, .count = count};
  result.size = count * element.size;
  result.alignment = element.alignment;
  result.leafCount = count * element.leafCount;
  result.depth = element.depth + 1;
  if (kind == Type::Kind::Vector) {
    if (element.isComposite() || count == 0)
      invalid("a vector needs one or more scalars");
    result.scalar = element.scalar;
    result.size = result.alignment = std::bit_ceil(result.size);
  }
  return result;
}

Type Unit::matrixType(const Instruction& instruction) const {
  constexpr uint64_t longestSide = 64;
  const uint64_t rows = integer(instruction[3]), columns = integer(instruction[4]);
  if (type(instruction[1]).kind != Type::Kind::Scalar || rows == 0 || columns == 0)
    invalid("a matrix needs one or more numbers");
  if (integer(instruction[2]) != spv::ScopeSubgroup)
    unsupported("a matrix that is not a sub-group's");
  if (rows > longestSide || columns > longestSide || !std::has_single_bit(columns) ||
      type(instruction[1]).scalar.bits % 8 != 0)
    unsupported("a matrix of {} x {} numbers of {} bits", rows, columns, type(instruction[1]).scalar.bits);
  Type result = sequenceType(Type::Kind::Array, type(instruction[1]),
                             alignUp(rows * columns, smallestMatrixSubGroup) / smallestMatrixSubGroup);
  result.rows = static_cast<uint32_t>(rows);
  result.columns = static_cast<uint32_t>(columns);
  return result;
}

Type Unit::structType(const Instruction& instruction) const {
  const bool packed = decorations(instruction[0]).packed;
  Type result{.kind = Type::Kind::Struct, .count = instruction.size() - 1};
  for (const Id id : instruction.operands.subspan(1)) {
    const Type& member = type(id);
    requireData(member);
    const uint64_t alignment = packed ? 1 : member.alignment;
    const uint64_t offset = alignUp(result.size, alignment);
    result.members.push_back({&member, offset, result.leafCount});
    result.size = offset + member.size;
    result.alignment = std::max(result.alignment, alignment);
    result.leafCount += member.leafCount;
    result.depth = std::max(result.depth, member.depth + 1);
    if (result.size > maxTypeBytes)
      invalid("the structure exceeds the limit of {} bytes for a type", maxTypeBytes);
  }
  result.size = alignUp(result.size, result.alignment);
  return result;
}

bool Unit::declareType(const Instruction& instruction) {
  Type result;
  switch (instruction.opcode) {
  case spv::OpTypeVoid:
    break;
  case spv::OpTypeBool:
    result = scalarType(Type::Kind::Scalar, boolType);
    break;
  case spv::OpTypeInt:
    if (instruction[1] == 0 || instruction[1] > 4096)
      invalid("an integer cannot have {} bits", instruction[1]);
    if (instruction[1] > 64)
      unsupported("OpTypeInt of {} bits", instruction[1]);
    result = scalarType(Type::Kind::Scalar, integerType(instruction[1]));
    break;
  case spv::OpTypeFloat:
    if (instruction.size() > 2)
      unsupported("OpTypeFloat with an encoding other than IEEE 754");
    if (instruction[1] != 16 && instruction[1] != 32 && instruction[1] != 64)
      invalid("a floating-point number cannot have {} bits", instruction[1]);
    result = scalarType(Type::Kind::Scalar, floatType(instruction[1]));
    break;
  case spv::OpTypeVector:
    result = sequenceType(Type::Kind::Vector, type(instruction[1]), instruction[2]);
    break;
  case spv::OpTypeArray:
    result = sequenceType(Type::Kind::Array, type(instruction[1]), integer(instruction[2]));
    break;
  case spv::OpTypeRuntimeArray:
    result = sequenceType(Type::Kind::Array, type(instruction[1]), 0);
    break;
  case spv::OpTypeStruct:
    result = structType(instruction);
    break;
  case newer::opTypeCooperativeMatrix:
    result = matrixType(instruction);
    break;
  case spv::OpTypeOpaque:
    result.kind = Type::Kind::Struct;
    break;
  case spv::OpTypeForwardPointer:
  case spv::OpTypePointer:
    result = scalarType(Type::Kind::Pointer, pointerType);
    result.storage = instruction[1];
    result.pointee = instruction.opcode == spv::OpTypePointer ? instruction[2] : 0;
    break;
  case spv::OpTypeFunction:
    result = {.kind = Type::Kind::Function, .element = &type(instruction[1])};
    for (const Id id : instruction.operands.subspan(2))
      result.members.push_back({&type(id)});
    break;
  // Handles may be passed around, so that the instruction which really uses one is the one that gets named.
  case spv::OpTypeEvent:
  case spv::OpTypeImage:
  case spv::OpTypeSampler:
  case spv::OpTypeSampledImage:
  case spv::OpTypeDeviceEvent:
  case spv::OpTypeReserveId:
  case spv::OpTypeQueue:
  case spv::OpTypePipe:
    result = scalarType(Type::Kind::Opaque, pointerType);
    break;
  default:
    return false;
  }
  if (result.depth > maxTypeDepth)
    invalid("types are nested deeper than the limit of {}", maxTypeDepth);
  result.opcode = instruction.opcode;

  const auto [slot, added] = types_.try_emplace(instruction[0]);
  const bool completesPointer = slot->second.opcode == spv::OpTypeForwardPointer && result.opcode == spv::OpTypePointer;
  if (!added && !completesPointer) {
    if (slot->second.kind == Type::Kind::Pointer && result.opcode == spv::OpTypeForwardPointer)
      return true;
    invalid("%{} is already a type", instruction[0]);
  }
  slot->second = std::move(result);
  return true;
}

} // namespace zesim::kernel::spirv
