// Works out what a kernel reaches, and whether a device can run it.

#include "mockdriver/kernel/abi.h"
#include "mockdriver/kernel/names.h"
#include "mockdriver/kernel/program.h"

#include <algorithm>
#include <bit>

namespace zesim::kernel {
namespace {

constexpr uint64_t maxInlinedInstructions = 4'000'000;
constexpr size_t maxCallDepth = 500;

template <typename... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw BuildError(BuildError::Kind::Refused, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// The shapes that DPC++ lists for Intel's matrix engines.
bool offers(uint32_t columns, MatrixProduct product) {
  if (product.rows <= 8 && product.columns == columns && product.depth * product.bits == 256)
    return product.bits < 32 || columns == 16; // only the wider engines have TF32
  constexpr MatrixProduct onNarrow[] = {{32, 32, 16, 16}};
  constexpr MatrixProduct onWide[] = {
      {16, 16, 16, 16}, {1, 64, 16, 16}, {32, 64, 16, 16}, {1, 64, 32, 16}, {32, 64, 32, 16}};
  return (columns == 8 ? std::ranges::count(onNarrow, product) : std::ranges::count(onWide, product)) != 0;
}

void requireDeviceHas(const FunctionFacts& facts, const Target& target) {
  if (!facts.unsupported.empty())
    unsupported("{}", facts.unsupported);
  if (facts.usesFp64 && !target.fp64)
    refuse("computes with doubles. Double type is not supported on this platform.");
  if (facts.usesImages && !target.images)
    refuse("uses images, which the device does not have");
  if (facts.usesMatrices && target.matrixColumns == 0)
    refuse("uses joint_matrix, and the device has no matrix engines");
  for (const MatrixProduct& product : facts.products)
    if (!offers(target.matrixColumns, product))
      refuse(
          "multiplies matrices with M = {}, N = {} and K = {} and elements of {} bits, which the device does not offer",
          product.rows, product.columns, product.depth, product.bits);
}

/// The functions that a pointer of that signature could lead to.
std::set<Symbol> candidatesFor(const Program& program, const Signature& signature) {
  std::set<Symbol> found;
  for (const std::shared_ptr<Part>& part : program.parts())
    for (const auto& [id, facts] : part->facts) {
      const Symbol own{&part->unit, id};
      const spirv::Decorations& decorations = part->unit.decorations(id);
      if ((decorations.exported() ? program.findExport(decorations.linkName) == own
                                  : part->unit.addressedFunctions().contains(id)) &&
          facts.unsupported.empty() && signatureOf(own) == signature)
        found.insert(own);
    }
  return found;
}

class Planner {
public:
  Planner(const Program& program, const Target& target, KernelPlan plan)
      : plan(std::move(plan)), program_(&program), target_(&target) {}

  /// Returns the function's size with everything that it calls inlined.
  uint64_t visit(Symbol function, size_t depth) {
    if (const auto [known, added] = sizes_.try_emplace(function, 0); !added) {
      if (known->second == 0)
        unsupported("recursion");
      return known->second;
    }
    if (depth > maxCallDepth)
      unsupported("calls nested more than {} deep", maxCallDepth);
    const FunctionFacts& facts = program_->partOf(function).facts.at(function.id);
    requireDeviceHas(facts, *target_);
    plan.usesSubGroups |= facts.usesSubGroups;
    plan.explicitLocalBytes = std::max(plan.explicitLocalBytes, facts.explicitLocalBytes);
    shuffles |= facts.shuffles;
    usesMatrices |= facts.usesMatrices;
    plan.functions.push_back(function);
    for (const spirv::Id id : facts.variables)
      addVariable(resolve({function.unit, id}));

    uint64_t size = function.unit->function(function.id).body.size();
    const auto add = [&](uint64_t instructions) {
      if ((size += instructions) > maxInlinedInstructions)
        unsupported("more than {} instructions once its calls are inlined", maxInlinedInstructions);
    };
    for (const auto& [id, calls] : facts.calls)
      if (const Symbol callee = resolve({function.unit, id}); !callee.unit->function(callee.id).body.empty())
        add(calls * visit(callee, depth + 1));
    for (const Signature& signature : facts.indirectCalls)
      for (const Symbol callee : candidatesFor(*program_, signature))
        add(visitCandidate(function, callee, depth + 1));
    return sizes_[function] = size;
  }

  KernelPlan plan;
  bool shuffles = false;
  bool usesMatrices = false;

private:
  /// One that cannot run here, as through recursion, is left out. Only a call that reaches it is a fault.
  uint64_t visitCandidate(Symbol caller, Symbol callee, size_t depth) {
    Planner trial = *this;
    try {
      const uint64_t size = trial.visit(callee, depth);
      *this = std::move(trial);
      plan.indirectCallees[caller].insert(callee);
      return size;
    } catch (const BuildError&) {
      return 0;
    }
  }

  Symbol resolve(Symbol symbol) {
    if (!isLinkedImport(*symbol.unit, symbol.id))
      return symbol;
    const std::string& name = symbol.unit->decorations(symbol.id).linkName;
    const std::optional<Symbol> found = program_->findExport(name);
    if (!found || found->unit->variables().contains(found->id) != symbol.unit->variables().contains(symbol.id))
      throw BuildError(BuildError::Kind::Unlinked,
                       fmt::format("imports {}, which no linked module exports", readableName(name)));
    return plan.definitions[symbol] = *found;
  }

  void addVariable(Symbol symbol) {
    const spirv::GlobalVariable& variable = symbol.unit->variable(symbol.id);
    const bool isLocal = variable.kind == spirv::GlobalVariable::Kind::Local;
    std::vector<Symbol>& list = isLocal ? plan.locals : plan.variables;
    if (!plan.indices.try_emplace(symbol, list.size()).second)
      return;
    list.push_back(symbol);
    plan.info.localBytes += isLocal ? variable.type->size : 0;
    const std::string_view name = isLocal ? std::string_view(symbol.unit->name(symbol.id)) : "";
    plan.isHierarchical |= name.starts_with("ArgShadow") || name.starts_with("WGCopy"); // DPC++ makes these
  }

  const Program* program_;
  const Target* target_;
  std::map<Symbol, uint64_t> sizes_; ///< zero while the function is being visited
};

void layOutParameters(const spirv::Unit& unit, const spirv::Function& function, KernelInfo& info) {
  if (unit.type(function.type).element->kind != spirv::Type::Kind::Void)
    invalid("returns a value");
  uint64_t end = 0;
  for (const spirv::Instruction& instruction : function.parameters) {
    const spirv::Type* type = &unit.type(instruction[0]);
    auto kind = Parameter::Kind::Value;
    if (type->opcode == spv::OpTypeImage)
      kind = Parameter::Kind::Image;
    else if (type->opcode == spv::OpTypeSampler)
      kind = Parameter::Kind::Sampler;
    else if (type->kind == spirv::Type::Kind::Opaque)
      unsupported("a parameter of {}", spirv::opcodeName(type->opcode));
    if (type->kind == spirv::Type::Kind::Pointer) {
      if (unit.decorations(instruction[1]).byValue || type->storage == spv::StorageClassFunction)
        type = &unit.pointee(*type);
      else
        kind = type->storage == spv::StorageClassWorkgroup ? Parameter::Kind::Local : Parameter::Kind::Pointer;
    }
    const uint64_t offset = alignUp(end, type->alignment);
    end = offset + type->size;
    if (end > maxArgumentBytes)
      refuse("has {} bytes of arguments or more, and the limit is {}; pass a pointer to them", end, maxArgumentBytes);
    info.parameters.push_back({kind, static_cast<uint32_t>(offset), static_cast<uint32_t>(type->size)});
  }
  info.argumentBytes = static_cast<uint32_t>(end);
}

/// As Intel's compiler chooses for a kernel that fits its registers.
uint32_t chooseSubGroupSize(uint32_t required, const Planner& planner, const Target& target) {
  const auto offered = [&](uint32_t size) { return std::ranges::count(target.subGroupSizes, size) != 0; };
  if (required != 0 && !offered(required))
    refuse("requires sub-groups of {}, which the device does not offer", required);
  if (required != 0)
    return required;
  if (planner.usesMatrices && offered(target.matrixColumns))
    return target.matrixColumns;
  if (planner.shuffles && target.narrowShuffles && target.defaultSubGroupSize > 16 && offered(16))
    return 16;
  return offered(target.defaultSubGroupSize) || target.subGroupSizes.empty() ? target.defaultSubGroupSize
                                                                             : target.subGroupSizes.back();
}

std::string describeAttributes(const spirv::EntryPoint& entry) {
  std::string text;
  const auto add = [&](const std::string& attribute) { text += (text.empty() ? "" : " ") + attribute; };
  const auto addExtent = [&](const char* name, Extent extent) {
    if (extent != Extent{})
      add(fmt::format("{}({},{},{})", name, extent[0], extent[1], extent[2]));
  };
  addExtent("reqd_work_group_size", entry.requiredGroupSize);
  addExtent("work_group_size_hint", entry.groupSizeHint);
  if (entry.requiredSubGroupSize != 0)
    add(fmt::format("intel_reqd_sub_group_size({})", entry.requiredSubGroupSize));
  return text;
}

} // namespace

Signature signatureOf(const spirv::Type& result, std::span<const spirv::Type* const> parameters) {
  Signature signature;
  const auto add = [&](const spirv::Type& type) {
    for (const spirv::Leaf& leaf : type.leaves())
      signature.push_back(leaf.type);
    signature.emplace_back();
  };
  add(result);
  for (const spirv::Type* parameter : parameters)
    add(*parameter);
  return signature;
}

Signature signatureOf(Symbol function) {
  const spirv::Type& type = function.unit->type(function.unit->function(function.id).type);
  std::vector<const spirv::Type*> parameters(type.members.size());
  std::ranges::transform(type.members, parameters.begin(), &spirv::Member::type);
  return signatureOf(*type.element, parameters);
}

KernelPlan planKernel(const Program& program, const Part& part, const spirv::EntryPoint& entry, const Target& target) {
  Planner planner(program, target,
                  {.info = {.name = entry.name,
                            .readableName = readableName(entry.name),
                            .requiredGroupSize = entry.requiredGroupSize,
                            .requiredSubGroupSize = entry.requiredSubGroupSize,
                            .attributes = describeAttributes(entry)},
                   .entry = {&part.unit, entry.function},
                   .explicitLocalBytes = entry.explicitLocalBytes});
  KernelPlan& plan = planner.plan;
  const bool isEsimd = part.unit.decorations(entry.function).esimd;
  if (isEsimd)
    plan.locals.emplace_back();
  try {
    planner.visit(plan.entry, 0);
    if (!entry.roundsToNearest)
      unsupported("an execution mode that rounds other than to nearest");
    layOutParameters(part.unit, part.unit.function(entry.function), plan.info);
    // Each work-item of an ESIMD kernel is a whole thread of the GPU.
    plan.info.subGroupSize = isEsimd ? 1 : chooseSubGroupSize(entry.requiredSubGroupSize, planner, target);
    plan.usesSubGroups |= isEsimd;
    plan.info.localBytes += isEsimd ? plan.explicitLocalBytes : 0;
    if ((plan.usesSubGroups && (plan.info.subGroupSize > 32 || !std::has_single_bit(plan.info.subGroupSize))) ||
        (planner.usesMatrices && plan.info.subGroupSize < spirv::smallestMatrixSubGroup))
      unsupported("sub-groups of {}", plan.info.subGroupSize);
    if (plan.info.localBytes > target.localBytes)
      refuse("needs {} bytes of local memory, and the device has {}", plan.info.localBytes, target.localBytes);
    if (plan.locals.size() + plan.info.parameters.size() > maxObjects)
      unsupported("more than {} local variables", maxObjects);
  } catch (const BuildError& error) {
    if (error.kind() == BuildError::Kind::Unsupported)
      throw BuildError(error.kind(),
                       fmt::format("kernel {} uses {}, which is not simulated", plan.info.readableName, error.what()));
    throw BuildError(error.kind(), fmt::format("kernel {} {}", plan.info.readableName, error.what()));
  }
  return std::move(plan);
}

} // namespace zesim::kernel
