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

/// The scalars of a function's result and then of its parameters, with an empty type after each.
using Signature = std::vector<ScalarType>;
Signature signatureOf(const spirv::Type& result, std::span<const spirv::Type* const> parameters);
Signature signatureOf(Symbol function);

/// The shape of D = A x B + C.
struct MatrixProduct {
  uint32_t rows = 0, columns = 0, depth = 0;
  uint32_t bits = 0; ///< of A's and B's elements
  auto operator<=>(const MatrixProduct&) const = default;
};

/// What checking a function's body found out about it.
struct FunctionFacts {
  std::map<spirv::Id, uint64_t> calls; ///< how often each function is called
  std::set<spirv::Id> variables;
  std::vector<Signature> indirectCalls;
  std::set<MatrixProduct> products;
  uint64_t explicitLocalBytes = 0; ///< as in spirv::EntryPoint
  bool usesSubGroups = false;
  bool shuffles = false;
  bool usesMatrices = false;
  bool usesImages = false;
  bool usesFp64 = false;
  std::string unsupported; ///< the first thing in it that is not simulated
};

/// A kernel and everything that it reaches.
struct KernelPlan {
  KernelInfo info;
  Symbol entry;
  std::vector<Symbol> functions;
  std::map<Symbol, Symbol> definitions;               ///< of the imports that a module exports
  std::map<Symbol, std::set<Symbol>> indirectCallees; ///< for each function, what its calls through pointers may reach
  std::vector<Symbol> variables;                      ///< in the order of GroupState::variables
  std::vector<Symbol> locals;       ///< numbered from 0 in Region::Local; Local parameters follow them
  std::map<Symbol, size_t> indices; ///< in whichever of those two lists has it
  /// The first of an ESIMD kernel's locals is no variable, but this much memory that it addresses by offsets.
  uint64_t explicitLocalBytes = 0;
  bool usesSubGroups = false;
  /// It comes from SYCL's parallel_for_work_group, whose barriers the compiler writes. They fence only local memory.
  bool isHierarchical = false;

  uint64_t sizeOfLocal(size_t index) const {
    const Symbol& local = locals[index];
    return local.unit != nullptr ? local.unit->variable(local.id).type->size : explicitLocalBytes;
  }
  Symbol definitionOf(Symbol symbol) const {
    const auto found = definitions.find(symbol);
    return found != definitions.end() ? found->second : symbol;
  }
};

} // namespace zesim::kernel
