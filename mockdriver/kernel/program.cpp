#include "mockdriver/kernel/program.h"

#include "mockdriver/kernel/records.h"
#include "mockdriver/kernel/translate/translate.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

using VariableKind = spirv::GlobalVariable::Kind;

std::vector<uint64_t> sizesOfConstants(const spirv::Unit& unit) {
  std::vector<uint64_t> sizes;
  for (const auto& [id, variable] : unit.variables())
    if (variable.kind == VariableKind::Constant)
      sizes.push_back(variable.type->size);
  return sizes;
}

std::set<spirv::Id> usedIn(const spirv::Unit& unit, const std::map<spirv::Id, FunctionFacts>& functions) {
  std::set<spirv::Id> used;
  for (const auto& [function, facts] : functions) {
    for (const auto& [callee, calls] : facts.calls)
      used.insert(callee);
    used.insert(facts.variables.begin(), facts.variables.end());
  }
  for (const auto& [id, variable] : unit.variables())
    if (variable.initialiser != nullptr)
      spirv::forEachScalar(*variable.initialiser, 0,
                           [&](const spirv::Constant& scalar, uint64_t) { used.insert(scalar.variable); });
  return used;
}

template <typename Wanted>
void writeInitialisers(const Program& program, const Part& part, const Wanted& wanted) {
  for (const auto& [id, place] : part.variables) {
    const spirv::Constant* initialiser = part.unit.variable(id).initialiser;
    if (initialiser == nullptr)
      continue;
    const Window window = place;
    spirv::forEachScalar(*initialiser, 0, [&](const spirv::Constant& scalar, uint64_t offset) {
      const Window* target = scalar.variable != 0 ? program.findVariable({&part.unit, scalar.variable}) : nullptr;
      const uint64_t bits = scalar.bits + (target != nullptr ? target->begin : 0);
      const uint32_t bytes = scalar.type->scalar.bytes();
      if (wanted(scalar) && bits != 0 && offset + bytes <= window.end - window.begin)
        std::memcpy(reinterpret_cast<void*>(window.begin + window.offset + offset), &bits, bytes);
    });
  }
}

} // namespace

Part::Part(const Source& source) try
    : spirv(source.spirv.begin(), source.spirv.end()), unit(source), facts(checkFunctions(unit)),
      used(usedIn(unit, facts)), constants(sizesOfConstants(unit)), digest(digestOf(asText(spirv))) {
  for (const auto& [id, value] : unit.specialisations())
    digest += fmt::format(" {}={}", id, value);
  auto next = constants.windows().begin();
  for (const auto& [id, variable] : unit.variables())
    if (variable.kind == VariableKind::Constant)
      variables[id] = *next++;
} catch (const BuildError& error) {
  if (error.kind() == BuildError::Kind::Unsupported)
    throw BuildError(error.kind(), fmt::format("the module uses {}, which is not simulated", error.what()));
}

bool isLinkedImport(const spirv::Unit& unit, spirv::Id id) {
  if (const auto variable = unit.variables().find(id); variable != unit.variables().end())
    return variable->second.kind == VariableKind::Imported;
  return unit.function(id).body.empty() && !isProvidedImport(unit.decorations(id).linkName);
}

Exporters::Exporters(std::vector<std::shared_ptr<Part>> parts) : parts(std::move(parts)) {
  for (const std::shared_ptr<Part>& part : this->parts) {
    const auto offer = [&](spirv::Id id) {
      if (part->unit.decorations(id).exported())
        exports.try_emplace(part->unit.decorations(id).linkName, Symbol{&part->unit, id});
    };
    for (const auto& [id, function] : part->unit.functions())
      offer(id);
    for (const auto& [id, variable] : part->unit.variables())
      if (variable.kind == VariableKind::Device)
        offer(id);
  }
}

const Part& Program::partOf(Symbol symbol) const {
  return **std::ranges::find(parts(), symbol.unit, [](const std::shared_ptr<Part>& part) { return &part->unit; });
}

std::optional<Symbol> Program::findExport(const std::string& name) const {
  for (const std::shared_ptr<const Exporters>& layer : layers_)
    if (const auto found = layer->exports.find(name); found != layer->exports.end())
      return found->second;
  return std::nullopt;
}

const Window* Program::findVariable(Symbol variable) const {
  if (variable.unit->variable(variable.id).kind == VariableKind::Imported)
    variable = findExport(variable.unit->decorations(variable.id).linkName).value_or(variable);
  const Part& part = partOf(variable);
  const auto found = part.variables.find(variable.id);
  return found != part.variables.end() ? &found->second : nullptr;
}

void initialiseVariables(const Program& program, const Part& part) {
  writeInitialisers(program, part, [](const spirv::Constant&) { return true; });
}

void initialiseNewImports(const Program& program, const Program& earlier, const Part& part) {
  writeInitialisers(program, part, [&](const spirv::Constant& scalar) {
    const Symbol target{&part.unit, scalar.variable};
    return scalar.variable != 0 && earlier.findVariable(target) == nullptr && program.findVariable(target) != nullptr;
  });
}

} // namespace zesim::kernel
