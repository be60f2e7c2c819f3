#pragma once

#include "mockdriver/kernel/spirv/unit.h"

#include <set>

namespace zesim::kernel {

/// A function or variable of one of the SPIR-V modules that make up a program.
struct Symbol {
  const spirv::Unit* unit = nullptr;
  spirv::Id id = 0;
  auto operator<=>(const Symbol&) const = default;
};

/// What checking a function's body found out about it.
struct FunctionFacts {
  std::map<spirv::Id, uint64_t> calls; ///< how often each function is called
  std::set<spirv::Id> variables;
  bool usesSubGroups = false;
  bool usesFp64 = false;
  std::string unsupported; ///< the first thing in it that is not simulated
};

/// A kernel and everything that it reaches.
struct KernelPlan {
  KernelInfo info;
  Symbol entry;
  std::vector<Symbol> functions;
  std::map<Symbol, Symbol> definitions; ///< of the imports that a module exports
  std::vector<Symbol> variables;        ///< in the order of GroupState::variables
  std::vector<Symbol> locals;           ///< numbered from 0 in Region::Local; Local parameters follow them
  std::map<Symbol, size_t> indices;     ///< in whichever of those two lists has it
  bool usesSubGroups = false;

  Symbol definitionOf(Symbol symbol) const {
    const auto found = definitions.find(symbol);
    return found != definitions.end() ? found->second : symbol;
  }
};

} // namespace zesim::kernel
