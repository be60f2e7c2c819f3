// SPIR-V values as lists of scalars, and the instructions that only rearrange those.

#include "mockdriver/kernel/translate/translator.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

constexpr uint32_t undefinedComponent = 0xFFFFFFFF;

spirv::Member locate(const spirv::Type& type, std::span<const uint32_t> indices) {
  spirv::Member place{&type};
  for (const uint32_t index : indices) {
    const spirv::Member member = place.type->member(index);
    place = {member.type, place.offset + member.offset, place.firstLeaf + member.firstLeaf};
  }
  return place;
}

} // namespace

Translator::Value Translator::value(Id id) {
  if (const auto found = values_.find(id); found != values_.end())
    return found->second.home.handle == nullptr
               ? found->second
               : Value{found->second.type, loadValue(*found->second.type, found->second.home)};
  const spirv::Constant* constant = unit_.findConstant(id);
  if (constant == nullptr)
    unit_.rejectId(id, "a value");

  Value result{constant->type};
  const std::vector<spirv::Leaf> leaves = constant->type->leaves();
  for (const spirv::Leaf& leaf : leaves)
    result.leaves.push_back(builder_.constant(leaf.type, 0));
  if (leaves.empty())
    return result;
  spirv::forEachScalar(*constant, 0, [&](const spirv::Constant& part, uint64_t position) {
    const auto leaf = std::ranges::lower_bound(leaves, position, {}, &spirv::Leaf::offset);
    if (leaf == leaves.end())
      invalid("a constituent of %{} has the wrong type", id);
    Scalar& target = result.leaves[static_cast<size_t>(leaf - leaves.begin())];
    if (part.variable == 0 && part.type->storage == spv::StorageClassWorkgroup && unit_.decorations(function_.id).esimd)
      target = localPointer(builder_.int64(part.bits));
    else if (part.variable == 0)
      target = builder_.constant(leaf->type, part.bits);
    else if (leaf->type.isPointer())
      target = offset(addressOf(part.variable), part.bits);
    else
      target = bitCast(resize(bitsOf(offset(addressOf(part.variable), part.bits)), leaf->type.bits), leaf->type);
  });
  return result;
}

Scalar Translator::scalar(Id id) {
  const Value found = value(id);
  if (found.leaves.size() != 1)
    invalid("%{} is not a scalar", id);
  return found.leaves[0];
}

const Translator::Value* Translator::findHomed(Id id) const {
  const auto found = values_.find(id);
  return found != values_.end() && found->second.home.handle != nullptr ? &found->second : nullptr;
}

void Translator::defineAt(const Instruction& instruction, Scalar home) {
  values_[instruction[1]] = {.type = &resultType(instruction), .home = home};
  homesInBlock_[instruction[1]] = home;
}

Scalar Translator::addressOf(Id variable) {
  const spirv::GlobalVariable& declared = unit_.variable(variable);
  if (declared.kind == spirv::GlobalVariable::Kind::BuiltIn)
    return builtInVariable(declared);
  facts_.variables.insert(variable);
  const KernelPlan* plan = translation_.plan;
  if (plan == nullptr)
    return builder_.primitive(Primitive::Kind::Variable);
  const bool isLocal = declared.kind == spirv::GlobalVariable::Kind::Local;
  return builder_.primitive(isLocal ? Primitive::Kind::Local : Primitive::Kind::Variable,
                            plan->indices.at(plan->definitionOf({&unit_, variable})));
}

void Translator::define(const Instruction& instruction, Scalars leaves) {
  const spirv::Type& type = resultType(instruction);
  if (!std::ranges::equal(leaves, type.leaves(), {}, &Scalar::type, &spirv::Leaf::type))
    invalid("the operands do not give the result type");
  values_[instruction[1]] = {&type, std::move(leaves)};
}

Scalars Translator::componentwise(const Instruction& instruction, size_t first, size_t count,
                                  const Operation& operation) {
  std::vector<Scalars> operands;
  size_t components = 0;
  for (size_t index = first; index < first + count; ++index) {
    operands.push_back(value(instruction[index]).leaves);
    components = std::max(components, operands.back().size());
  }
  Scalars results;
  Scalars column(count);
  for (size_t component = 0; component < components; ++component) {
    for (size_t index = 0; index < count; ++index) {
      if (operands[index].size() != 1 && operands[index].size() != components)
        invalid("the operands have different numbers of components");
      column[index] = operands[index][operands[index].size() == 1 ? 0 : component];
    }
    results.push_back(operation(column));
  }
  return results;
}

void Translator::map(const Instruction& instruction, size_t first, size_t count, const Operation& operation) {
  define(instruction, componentwise(instruction, first, count, [&](const Scalars& operands) {
           facts_.usesFp64 |= operands[0].type == doubleType;
           return operation(operands);
         }));
}

bool Translator::composite(const Instruction& instruction) {
  Scalars leaves;
  switch (instruction.opcode) {
  case spv::OpUndef:
    for (const spirv::Leaf& leaf : resultType(instruction).leaves())
      leaves.push_back(builder_.constant(leaf.type, 0));
    break;
  case spv::OpCopyObject:
  case spv::OpCopyLogical:
  case spv::OpExpectKHR:
  case spv::OpFPGARegINTEL:
  case spirv::newer::opArithmeticFence:
    leaves = value(instruction[2]).leaves;
    break;
  case spv::OpCompositeConstruct:
    for (size_t index = 2; index < instruction.size() && leaves.size() <= resultType(instruction).leafCount; ++index)
      std::ranges::copy(value(instruction[index]).leaves, std::back_inserter(leaves));
    break;
  case spv::OpCompositeExtract: {
    const Value whole = value(instruction[2]);
    const spirv::Member part = locate(*whole.type, instruction.operands.subspan(3));
    std::ranges::copy(std::span(whole.leaves).subspan(part.firstLeaf, part.type->leafCount),
                      std::back_inserter(leaves));
    break;
  }
  case spv::OpCompositeInsert: {
    const Value whole = value(instruction[3]);
    const Value inserted = value(instruction[2]);
    const spirv::Member part = locate(*whole.type, instruction.operands.subspan(4));
    if (!sameLayout(*part.type, *inserted.type))
      invalid("the object does not have the type of the part that it replaces");
    leaves = whole.leaves;
    std::ranges::copy(inserted.leaves, leaves.begin() + static_cast<ptrdiff_t>(part.firstLeaf));
    break;
  }
  case spv::OpVectorShuffle: {
    Scalars both = value(instruction[2]).leaves;
    std::ranges::copy(value(instruction[3]).leaves, std::back_inserter(both));
    for (const uint32_t component : instruction.operands.subspan(4)) {
      if (component >= both.size() && component != undefinedComponent)
        invalid("the operands have no component {}", component);
      leaves.push_back(component < both.size() ? both[component]
                                               : builder_.constant(resultType(instruction).scalar, 0));
    }
    break;
  }
  case spv::OpVectorExtractDynamic: {
    const Scalar index = resize(scalar(instruction[3]), 32);
    int64_t position = 0;
    for (const Scalar& component : value(instruction[2]).leaves) {
      const Scalar chosen = compare(LLVMIntEQ, index, index.integer(position++));
      leaves = {leaves.empty() ? component : select(chosen, component, leaves[0])};
    }
    break;
  }
  case spv::OpVectorInsertDynamic: {
    const Scalar index = resize(scalar(instruction[4]), 32);
    int64_t position = 0;
    for (const Scalar& component : value(instruction[2]).leaves)
      leaves.push_back(select(compare(LLVMIntEQ, index, index.integer(position++)), scalar(instruction[3]), component));
    break;
  }
  case spv::OpSelect:
    leaves = componentwise(instruction, 2, 3, [](const Scalars& x) { return select(x[0], x[1], x[2]); });
    break;
  default:
    return false;
  }
  define(instruction, std::move(leaves));
  return true;
}

} // namespace zesim::kernel
