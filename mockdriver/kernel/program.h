#pragma once

#include "mockdriver/kernel/plan.h"
#include "mockdriver/kernel/run/constant_pool.h"

namespace zesim::kernel {

/// One checked SPIR-V module, and where its variables are.
struct Part {
  explicit Part(const Source& source);

  const std::vector<std::byte> spirv;
  const spirv::Unit unit;
  const std::map<spirv::Id, FunctionFacts> facts; ///< of the functions that have a body
  const std::set<spirv::Id> used; ///< the functions and variables that a body or an initial value refers to
  const ConstantPool constants;
  std::string digest;                    ///< of the SPIR-V and its specialisations
  std::map<spirv::Id, Window> variables; ///< the Constant ones at once, the Device ones once they are placed
};

/// Some parts, and what they export. Of two exports of one name, the first counts.
struct Exporters {
  explicit Exporters(std::vector<std::shared_ptr<Part>> parts);

  const std::vector<std::shared_ptr<Part>> parts;
  std::map<std::string, Symbol> exports;
};

/// The parts whose exports a module can use. It is replaced, not changed, by linking.
class Program {
public:
  /// The module's own parts, then for each link all that it joined, which its modules share. Each includes the one
  /// before.
  using Layers = std::vector<std::shared_ptr<const Exporters>>;

  explicit Program(Layers layers) : layers_(std::move(layers)) {}

  const Layers& layers() const { return layers_; }
  const std::vector<std::shared_ptr<Part>>& parts() const { return layers_.back()->parts; }
  const Part& partOf(Symbol symbol) const;
  std::optional<Symbol> findExport(const std::string& name) const;
  /// Null for one that has no memory yet, or whose import is not resolved.
  const Window* findVariable(Symbol variable) const;

private:
  Layers layers_;
};

/// Throws BuildError if the kernel cannot run on the target.
KernelPlan planKernel(const Program& program, const Part& part, const spirv::EntryPoint& entry, const Target& target);

/// Writes the initial values of the part's variables.
void initialiseVariables(const Program& program, const Part& part);
/// Writes only those parts of them that are addresses of imports which `program` resolves and `earlier` did not.
void initialiseNewImports(const Program& program, const Program& earlier, const Part& part);

/// Whether the function or variable comes from another module.
bool isLinkedImport(const spirv::Unit& unit, spirv::Id id);

} // namespace zesim::kernel
