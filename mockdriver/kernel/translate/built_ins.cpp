// Built-in variables: where a work-item is in its launch.

#include "mockdriver/kernel/translate/translator.h"

namespace zesim::kernel {

/// Compilers take the address of a built-in and read it through casts, so each function gets a copy in private memory.
Scalar Translator::builtInVariable(const spirv::GlobalVariable& variable) {
  if (const auto found = builtIns_.find(variable.id); found != builtIns_.end())
    return found->second;
  const std::vector<spirv::Leaf> leaves = variable.type->leaves();
  if (leaves.size() > 4)
    invalid("a built-in variable cannot have {} components", leaves.size());
  const Scalar address = builder_.allocate(variable.type->size, variable.type->alignment);
  builder_.atEntry([&] {
    for (unsigned component = 0; component < leaves.size(); ++component)
      store(resize(builtIn(variable.builtIn, component), leaves[component].type.bits),
            offset(address, leaves[component].offset));
  });
  return builtIns_[variable.id] = address;
}

Scalar Translator::groupField(size_t offset, unsigned component) {
  return builder_.primitive(Primitive::Kind::GroupField, offset + std::min(component, 2U) * sizeof(uint64_t));
}

Scalar Translator::lane() {
  facts_.usesSubGroups = true;
  return builder_.primitive(Primitive::Kind::Lane);
}

Scalar Translator::subGroupSize() {
  return builder_.int64(translation_.plan != nullptr ? translation_.plan->info.subGroupSize : 1);
}

Scalar Translator::localId(unsigned dimension) {
  const auto size = [&](unsigned which) { return groupField(offsetof(GroupState, groupSize), which); };
  if (translation_.variant.wrapsRows) {
    const Scalar linear = localLinearId();
    if (dimension == 0)
      return linear % size(0);
    return dimension == 1 ? linear / size(0) % size(1) : linear / (size(0) * size(1));
  }
  const size_t field = offsetof(Batch, localId) + std::min(dimension, 2U) * sizeof(uint64_t);
  const Scalar first = builder_.primitive(Primitive::Kind::BatchField, field);
  return dimension == 0 ? first + builder_.primitive(Primitive::Kind::Lane) : first;
}

Scalar Translator::localLinearId() {
  if (translation_.variant.wrapsRows)
    return builtIn(spv::BuiltInSubgroupId, 0) * subGroupSize() + lane();
  const auto size = [&](unsigned which) { return groupField(offsetof(GroupState, groupSize), which); };
  return (localId(2) * size(1) + localId(1)) * size(0) + localId(0);
}

Scalar Translator::builtIn(uint32_t which, unsigned component) {
  const auto size = [&](unsigned dimension) { return builtIn(spv::BuiltInWorkgroupSize, dimension); };
  const auto items = [&] { return size(0) * size(1) * size(2); };
  const auto fromOffset = [&](unsigned dimension) {
    return builtIn(spv::BuiltInWorkgroupId, dimension) * size(dimension) + localId(dimension);
  };
  const auto laneMask = [&](Scalar mask) {
    const Scalar present = binary(LLVMShl, mask.integer(1), builtIn(spv::BuiltInSubgroupSize, 0)) - mask.integer(1);
    return component == 0 ? mask & present : mask.integer(0);
  };
  const auto ownBit = [&] { return binary(LLVMShl, builder_.int64(1), lane()); };

  switch (which) {
  case spv::BuiltInWorkDim:
    return groupField(offsetof(GroupState, dimensions));
  case spv::BuiltInWorkgroupId:
    return groupField(offsetof(GroupState, groupId), component);
  case spv::BuiltInNumWorkgroups:
    return groupField(offsetof(GroupState, groupCount), component);
  case spv::BuiltInWorkgroupSize:
  case spv::BuiltInEnqueuedWorkgroupSize:
    return groupField(offsetof(GroupState, groupSize), component);
  case spv::BuiltInGlobalOffset:
    return groupField(offsetof(GroupState, globalOffset), component);
  case spv::BuiltInGlobalSize:
    return builtIn(spv::BuiltInNumWorkgroups, component) * size(component);
  case spv::BuiltInLocalInvocationId:
    return localId(component);
  case spv::BuiltInLocalInvocationIndex:
    return localLinearId();
  case spv::BuiltInGlobalInvocationId:
    return fromOffset(component) + builtIn(spv::BuiltInGlobalOffset, component);
  case spv::BuiltInGlobalLinearId:
    return (fromOffset(2) * builtIn(spv::BuiltInGlobalSize, 1) + fromOffset(1)) * builtIn(spv::BuiltInGlobalSize, 0) +
           fromOffset(0);
  case spv::BuiltInSubgroupMaxSize:
    return subGroupSize();
  case spv::BuiltInNumSubgroups:
  case spv::BuiltInNumEnqueuedSubgroups:
    return (items() + subGroupSize() - builder_.int64(1)) / subGroupSize();
  case spv::BuiltInSubgroupId:
    facts_.usesSubGroups = true;
    return builder_.primitive(Primitive::Kind::BatchField, offsetof(Batch, index));
  case spv::BuiltInSubgroupSize:
    return intrinsic("llvm.umin", {subGroupSize(), items() - builtIn(spv::BuiltInSubgroupId, 0) * subGroupSize()});
  case spv::BuiltInSubgroupLocalInvocationId:
    return lane();
  case spv::BuiltInSubgroupEqMask:
    return laneMask(ownBit());
  case spv::BuiltInSubgroupGeMask:
    return laneMask(-ownBit());
  case spv::BuiltInSubgroupGtMask:
    return laneMask(-(ownBit() << 1));
  case spv::BuiltInSubgroupLeMask:
    return laneMask(~-(ownBit() << 1));
  case spv::BuiltInSubgroupLtMask:
    return laneMask(~-ownBit());
  default:
    unsupported("the built-in variable number {}", which);
  }
}

} // namespace zesim::kernel
