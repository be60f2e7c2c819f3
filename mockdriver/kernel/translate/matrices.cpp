// Cooperative matrices, which SYCL calls joint_matrix. The elements are dealt to a sub-group's lanes row by row.

#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

namespace zesim::kernel {
namespace {

enum Layout : int64_t { RowMajor, ColumnMajor, Packed };

/// The flags of a product.
enum : uint32_t {
  SignedA = 0x1,
  SignedB = 0x2,
  Saturates = 0x10,
  Tf32Factors = 0x20,
  Bfloat16Factors = 0x40,
  Bfloat16Addend = 0x80,
  Bfloat16Result = 0x100
};

/// The engines compute in 32 bits.
Scalar widened(Scalar element, bool isSigned, bool isBfloat16) {
  if (isBfloat16)
    return bfloat16ToFloat(bitsOf(element));
  return element.type.isFloat() ? resizeFloat(element, 32) : resize(element, 32, isSigned);
}

} // namespace

struct Translator::Element {
  Scalar row, column;
  Scalar exists; ///< false for the lanes past the end of a matrix that does not divide evenly
};

uint32_t Translator::matrixLanes() const {
  return translation_.plan != nullptr ? translation_.plan->info.subGroupSize : spirv::smallestMatrixSubGroup;
}

std::vector<Translator::Element> Translator::elementsOf(const spirv::Type& type) {
  if (type.rows == 0)
    invalid("a matrix is needed, not {}", spirv::opcodeName(type.opcode));
  facts_.usesMatrices = true;
  const uint64_t lanes = matrixLanes(), columns = type.columns, total = type.rows * columns;
  std::vector<Element> elements;
  for (uint64_t first = 0; first < total; first += lanes) {
    const Scalar row = builder_.int64(first / columns), own = lane();
    const Scalar exists = first + lanes <= total ? builder_.constant(boolType, 1)
                                                 : compare(LLVMIntULT, own, builder_.int64(total - first));
    elements.push_back(columns >= lanes
                           ? Element{row, builder_.int64(first % columns) + own, exists}
                           : Element{row + own / builder_.int64(columns), own % builder_.int64(columns), exists});
  }
  return elements;
}

void Translator::defineMatrix(const Instruction& instruction, Scalars leaves) {
  const spirv::Type& type = resultType(instruction);
  leaves.resize(type.leafCount, builder_.constant(type.element->scalar, 0));
  define(instruction, std::move(leaves));
}

/// A checked access also has the matrix's place in a larger one, and that one's size. It skips what lies outside.
void Translator::transferMatrix(const Instruction& instruction, bool stores, bool checked) {
  size_t next = stores ? 0 : 2;
  const auto number = [&] { return resize(scalar(instruction[next++]), 64, true); };
  const Scalar base = scalar(instruction[next++]), zero = builder_.int64(0);
  const Scalar firstLine = checked ? number() : zero;
  const Scalar firstPlace = checked ? number() : zero;
  const Value stored = stores ? value(instruction[next++]) : Value{&resultType(instruction)};
  const Scalar layout = number();
  const Scalar lines = checked ? number() : zero;
  const Scalar places = checked ? number() : zero;
  const Scalar stride = number();

  const std::vector<Element> elements = elementsOf(*stored.type);
  const ScalarType type = stored.type->element->scalar;
  const auto is = [&](Layout wanted) { return compare(LLVMIntEQ, layout, layout.integer(wanted)); };
  // The packed layout puts rows side by side, to fill 32 bits.
  const Scalar packing = select(is(Packed), builder_.int64(std::max(4 / type.bytes(), 1U)), builder_.int64(1));
  meet(Meeting::SubGroupCollective);
  Scalars loaded;
  for (const Element& element : elements) {
    const Scalar line = firstLine + select(is(ColumnMajor), element.column, element.row / packing);
    const Scalar place =
        firstPlace + select(is(ColumnMajor), element.row, element.column * packing + element.row % packing);
    const Scalar address = offset(base, (line * stride + place) * builder_.int64(type.bytes()));
    const Scalar inside = checked
                              ? element.exists & compare(LLVMIntULT, line, lines) & compare(LLVMIntULT, place, places)
                              : element.exists;
    const auto access = [&] {
      if (!stores)
        return load(type, address);
      store(stored.leaves[loaded.size()], address);
      return builder_.constant(type, 0);
    };
    loaded.push_back(builder_.whenElse(inside, access, builder_.constant(type, 0)));
  }
  if (stores)
    meet(Meeting::SubGroupCollective);
  else
    defineMatrix(instruction, std::move(loaded));
}

void Translator::multiplyMatrices(const Instruction& instruction) {
  Value a = value(instruction[2]), b = value(instruction[3]);
  const Value c = value(instruction[4]);
  const spirv::Type& type = resultType(instruction);
  const uint32_t flags = instruction.size() > 5 ? instruction[5] : 0;
  const uint64_t shares = elementsOf(type).size(), lanes = matrixLanes(), columns = type.columns,
                 depth = a.type->columns;
  if (a.type->rows != type.rows || b.type->rows != depth || b.type->columns != columns || c.type->rows != type.rows ||
      c.type->columns != columns)
    invalid("the shapes of the matrices do not fit");
  facts_.products.insert({type.rows, type.columns, a.type->columns, a.type->element->scalar.bits});
  meet(Meeting::SubGroupCollective);
  for (auto [factor, signedFlag] : {std::pair{&a, SignedA}, {&b, SignedB}})
    for (Scalar& element : factor->leaves) {
      element = widened(element, (flags & signedFlag) != 0, (flags & Bfloat16Factors) != 0);
      if ((flags & Tf32Factors) != 0)
        element = bitCast(bitsOf(element) & bitsOf(element).integer(~0x1FFF), singleType);
    }

  // A share that is wider than a row spans several rows, and each lane needs the A of its own.
  const uint64_t rowsInShare = std::max<uint64_t>(lanes / columns, 1);
  std::map<uint64_t, Scalar> ofA, ofB; // by the index of the element that lane 0 needs
  const auto fromA = [&](uint64_t row, uint64_t k) {
    const auto [known, isNew] = ofA.try_emplace(row * depth + k);
    for (uint64_t below = 0; isNew && below < rowsInShare && row + below < type.rows; ++below) {
      const uint64_t index = (row + below) * depth + k;
      const Scalar element = fromLane(a.leaves[index / lanes], builder_.int64(index % lanes));
      known->second =
          below == 0 ? element
                     : select(compare(LLVMIntUGE, lane(), builder_.int64(below * columns)), element, known->second);
    }
    return known->second;
  };
  const auto fromB = [&](uint64_t index) {
    const auto [known, isNew] = ofB.try_emplace(index, b.leaves[index / lanes]);
    if (isNew && rowsInShare > 1)
      known->second = fromLane(known->second, builder_.int64(index % lanes) + lane() % builder_.int64(columns));
    return known->second;
  };

  const ScalarType result = type.element->scalar;
  Scalars sums;
  for (uint64_t share = 0; share < shares; ++share) {
    const Scalar addend = widened(c.leaves[share], true, (flags & Bfloat16Addend) != 0);
    const bool saturates = (flags & Saturates) != 0 && addend.type.isInteger();
    Scalar sum = saturates ? addend.integer(0) : addend;
    for (uint64_t k = 0; k < depth; ++k) {
      const Scalar left = fromA(share * lanes / columns, k), right = fromB(k * columns + share * lanes % columns);
      sum = sum.type.isFloat() ? intrinsic("llvm.fma", {left, right, sum}) : left * right + sum;
    }
    if (saturates)
      sum = intrinsic("llvm.sadd.sat", {sum, addend});
    if ((flags & Bfloat16Result) != 0)
      sums.push_back(bitCast(floatToBfloat16(sum), result));
    else
      sums.push_back(result.isFloat() ? resizeFloat(sum, result.bits) : resize(sum, result.bits));
  }
  defineMatrix(instruction, std::move(sums));
}

bool Translator::matrix(const Instruction& instruction) {
  using namespace spirv::newer;
  switch (instruction.opcode) {
  case opMatrixLoad:
  case opMatrixLoadChecked:
    transferMatrix(instruction, false, instruction.opcode == opMatrixLoadChecked);
    return true;
  case opMatrixStore:
  case opMatrixStoreChecked:
    transferMatrix(instruction, true, instruction.opcode == opMatrixStoreChecked);
    return true;
  case opMatrixMulAdd:
    multiplyMatrices(instruction);
    return true;
  case opMatrixPrefetch:
    return true;
  case spv::OpCompositeConstruct:
    if (resultType(instruction).rows == 0)
      return false;
    define(instruction, Scalars(resultType(instruction).leafCount, scalar(instruction[2])));
    return true;
  case opMatrixConstructChecked: {
    const auto number = [&](size_t position) { return resize(scalar(instruction[position]), 64, true); };
    const Scalar filling = scalar(instruction[6]);
    Scalars leaves;
    for (const Element& element : elementsOf(resultType(instruction)))
      leaves.push_back(select(compare(LLVMIntULT, number(2) + element.row, number(4)) &
                                  compare(LLVMIntULT, number(3) + element.column, number(5)),
                              filling, builder_.constant(filling.type, 0)));
    defineMatrix(instruction, std::move(leaves));
    return true;
  }
  case opMatrixLength: { // the specification gives it a type, and DPC++ a matrix
    const bool isValue = values_.contains(instruction[2]) || unit_.findConstant(instruction[2]) != nullptr;
    const std::vector<Element> elements =
        elementsOf(isValue ? *value(instruction[2]).type : unit_.type(instruction[2]));
    const Scalar length = builder_.int64(elements.size() - 1) + resize(elements.back().exists, 64);
    define(instruction, {resize(length, resultType(instruction).scalar.bits)});
    return true;
  }
  case opJointMatrixCoordinates: {
    const spirv::Type& type = *value(instruction[2]).type;
    elementsOf(type);
    const Scalar index = resize(scalar(instruction[3]), 64) * builder_.int64(matrixLanes()) + lane();
    const Scalar columns = builder_.int64(type.columns);
    define(instruction, {resize(index / columns, 32), resize(index % columns, 32)});
    return true;
  }
  default:
    return false;
  }
}

} // namespace zesim::kernel
