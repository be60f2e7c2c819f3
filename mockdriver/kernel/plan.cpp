// Works out what a kernel reaches, and whether a device can run it.

#include "mockdriver/kernel/abi.h"
#include "mockdriver/kernel/program.h"

#include <algorithm>
#include <bit>

namespace zesim::kernel {
namespace {

constexpr uint64_t maxInlinedInstructions = 4'000'000;
constexpr size_t maxCallDepth = 500;

template <typename... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throwBuildError(BuildError::Kind::Refused, format, fmt::make_format_args(arguments...));
}

class Planner {
public:
  Planner(const Program& program, KernelPlan& plan) : program_(program), plan_(plan) {}

  /// Returns the function's size with everything that it calls inlined.
  uint64_t visit(Symbol function, size_t depth) {
    const auto [known, added] = sizes_.try_emplace(function, 0);
    if (!added && known->second == 0)
      unsupported("recursion");
    if (!added)
      return known->second;
    if (depth > maxCallDepth)
      unsupported("calls nested more than {} deep", maxCallDepth);

    const FunctionFacts& facts = program_.partOf(function).facts.at(function.id);
    if (!facts.unsupported.empty())
      unsupported("{}", facts.unsupported);
    usesFp64 |= facts.usesFp64;
    plan_.usesSubGroups |= facts.usesSubGroups;
    plan_.functions.push_back(function);
    for (const spirv::Id id : facts.variables)
      addVariable(resolve({function.unit, id}));

    uint64_t size = function.unit->function(function.id).body.size();
    for (const auto& [id, calls] : facts.calls) {
      const Symbol callee = resolve({function.unit, id});
      if (!callee.unit->function(callee.id).body.empty())
        size += calls * visit(callee, depth + 1);
      if (size > maxInlinedInstructions)
        unsupported("more than {} instructions once its calls are inlined", maxInlinedInstructions);
    }
    return known->second = size;
  }

  bool usesFp64 = false;

private:
  Symbol resolve(Symbol symbol) {
    if (!isLinkedImport(*symbol.unit, symbol.id))
      return symbol;
    const std::string& name = symbol.unit->decorations(symbol.id).linkName;
    const std::optional<Symbol> found = program_.findExport(name);
    if (!found || found->unit->variables().contains(found->id) != symbol.unit->variables().contains(symbol.id))
      throw BuildError(BuildError::Kind::Unlinked, fmt::format("imports {}, which no linked module exports", name));
    return plan_.definitions[symbol] = *found;
  }

  void addVariable(Symbol symbol) {
    const spirv::GlobalVariable& variable = symbol.unit->variable(symbol.id);
    const bool isLocal = variable.kind == spirv::GlobalVariable::Kind::Local;
    std::vector<Symbol>& list = isLocal ? plan_.locals : plan_.variables;
    if (!plan_.indices.try_emplace(symbol, list.size()).second)
      return;
    list.push_back(symbol);
    plan_.info.localBytes += isLocal ? variable.type->size : 0;
  }

  const Program& program_;
  KernelPlan& plan_;
  std::map<Symbol, uint64_t> sizes_; ///< zero while the function is being visited
};

void layOutParameters(const spirv::Unit& unit, const spirv::Function& function, KernelInfo& info) {
  if (unit.type(function.type).element->kind != spirv::Type::Kind::Void)
    invalid("returns a value");
  uint64_t end = 0;
  for (const spirv::Instruction& instruction : function.parameters) {
    const spirv::Type* type = &unit.type(instruction[0]);
    auto kind = Parameter::Kind::Value;
    if (type->kind == spirv::Type::Kind::Opaque)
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

uint32_t chooseSubGroupSize(uint32_t required, const Target& target) {
  const auto offered = [&](uint32_t size) { return std::ranges::count(target.subGroupSizes, size) != 0; };
  if (required != 0 && !offered(required))
    refuse("requires sub-groups of {}, which the device does not offer", required);
  if (required != 0)
    return required;
  return offered(target.defaultSubGroupSize) || target.subGroupSizes.empty() ? target.defaultSubGroupSize
                                                                             : target.subGroupSizes.front();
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

KernelPlan planKernel(const Program& program, const Part& part, const spirv::EntryPoint& entry, const Target& target) {
  KernelPlan plan{.info = {.name = entry.name,
                           .requiredGroupSize = entry.requiredGroupSize,
                           .requiredSubGroupSize = entry.requiredSubGroupSize,
                           .attributes = describeAttributes(entry)},
                  .entry = {&part.unit, entry.function}};
  try {
    Planner planner(program, plan);
    planner.visit(plan.entry, 0);
    if (!entry.roundsToNearest)
      unsupported("an execution mode that rounds other than to nearest");
    layOutParameters(part.unit, part.unit.function(entry.function), plan.info);
    plan.info.subGroupSize = chooseSubGroupSize(entry.requiredSubGroupSize, target);
    if (plan.usesSubGroups && (plan.info.subGroupSize > 32 || !std::has_single_bit(plan.info.subGroupSize)))
      unsupported("sub-groups of {}", plan.info.subGroupSize);
    if (planner.usesFp64 && !target.fp64)
      refuse("computes with doubles. Double type is not supported on this platform.");
    if (plan.info.localBytes > target.localBytes)
      refuse("needs {} bytes of local memory, and the device has {}", plan.info.localBytes, target.localBytes);
    if (plan.locals.size() + plan.info.parameters.size() > maxObjects)
      unsupported("more than {} local variables", maxObjects);
  } catch (const BuildError& error) {
    if (error.kind() == BuildError::Kind::Unsupported)
      throw BuildError(error.kind(),
                       fmt::format("kernel {} uses {}, which is not simulated", entry.name, error.what()));
    throw BuildError(error.kind(), fmt::format("kernel {} {}", entry.name, error.what()));
  }
  return plan;
}

} // namespace zesim::kernel
