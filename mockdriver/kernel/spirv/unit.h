#pragma once

#include "mockdriver/kernel/scalar_type.h"
#include "mockdriver/kernel/spirv/binary.h"

#include <set>
#include <unordered_map>

namespace zesim::kernel::spirv {

struct Type;

/// A part of a composite type. A "leaf" is one of the scalars that a value consists of.
struct Member {
  const Type* type = nullptr;
  uint64_t offset = 0;
  uint64_t firstLeaf = 0;
};

struct Leaf {
  ScalarType type;
  uint64_t offset = 0;
};

/// A type, laid out by the rules of OpenCL C.
struct Type {
  enum class Kind { Void, Scalar, Pointer, Opaque, Vector, Array, Struct, Function };
  Kind kind = Kind::Void;
  uint32_t opcode = 0;
  ScalarType scalar;             ///< Scalar, Pointer, Opaque, and the components of a Vector
  const Type* element = nullptr; ///< Vector, Array; the result of a Function
  uint64_t count = 0;            ///< of elements or members
  std::vector<Member> members;   ///< Struct; the parameters of a Function
  Id pointee = 0;                ///< an id, since it may be declared later
  uint32_t storage = 0;
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint64_t leafCount = 0;
  uint32_t depth = 0;
  /// Of a cooperative matrix, which is an Array with room for a work-item's share in the smallest sub-group.
  uint32_t rows = 0, columns = 0;

  bool isComposite() const { return kind == Kind::Vector || kind == Kind::Array || kind == Kind::Struct; }
  Member member(uint64_t index) const;
  /// Throws if there are too many to hold in registers.
  std::vector<Leaf> leaves() const;
};

inline constexpr uint32_t smallestMatrixSubGroup = 8;

struct Constant {
  const Type* type = nullptr;
  uint64_t bits = 0;
  Id variable = 0;                    ///< if not 0, its address is added to `bits`
  std::vector<const Constant*> parts; ///< of a composite; none if it is all zeros
};

struct Decorations {
  std::string linkName;
  bool imported = false;
  std::string hostName; ///< of a SYCL device_global
  std::optional<uint32_t> builtIn;
  std::optional<uint32_t> specId;
  std::optional<uint32_t> rounding;
  uint64_t alignment = 1;
  bool saturated = false;
  bool packed = false;
  bool byValue = false;
  bool constant = false;
  bool esimd = false;

  bool exported() const { return !imported && !linkName.empty(); }
};

struct GlobalVariable {
  enum class Kind {
    BuiltIn,
    Local,
    Constant, ///< read-only and unknown to the host, so the library holds it
    Device,   ///< the driver allocates it
    Imported,
  };
  Kind kind{};
  Id id = 0;
  const Type* type = nullptr; ///< of its contents
  const Constant* initialiser = nullptr;
  uint32_t builtIn = 0;
};

struct Function {
  Id id = 0;
  Id type = 0;
  std::vector<Instruction> parameters;
  std::span<const Instruction> body; ///< from the first label to just before OpFunctionEnd; empty for an import
};

struct EntryPoint {
  std::string name;
  Id function = 0;
  Extent requiredGroupSize{};
  Extent groupSizeHint{};
  uint32_t requiredSubGroupSize = 0;
  bool roundsToNearest = true;
  uint64_t explicitLocalBytes = 0; ///< that an ESIMD kernel addresses by offsets
};

enum class InstructionSet { OpenCl, DebugInfo, ShaderDebugInfo, Ignored, Unknown };

/// One SPIR-V module with its specialisation constants applied. Everything outside the bodies of functions is checked
/// on construction. Look-ups throw BuildError for an id that is not what was asked for, or that is not simulated.
class Unit {
public:
  explicit Unit(const Source& source);

  const Type& type(Id id) const;
  const Type& pointee(const Type& pointer) const;
  const Constant* findConstant(Id id) const;
  const Constant& constant(Id id) const;
  uint64_t integer(Id id) const;
  const Function& function(Id id) const;
  const GlobalVariable& variable(Id id) const { return variables_.at(id); }
  const Decorations& decorations(Id id) const;
  InstructionSet instructionSet(Id id) const;
  /// What OpName, OpString or OpExtInstImport gave the id, or else its link name; empty if there is neither.
  const std::string& name(Id id) const;
  const Instruction* debugInstruction(Id id) const;
  [[noreturn]] void rejectId(Id id, const char* expected) const;

  const std::map<Id, Function>& functions() const { return functions_; }
  const std::map<Id, GlobalVariable>& variables() const { return variables_; }
  const std::vector<EntryPoint>& entryPoints() const { return entryPoints_; }
  /// The values that were given for the module's specialisation constants, by SpecId.
  const std::map<uint32_t, uint64_t>& specialisations() const { return specialisations_; }
  /// The word that pointers to the function lead to. It is the same in every module that has a function of that name.
  uint64_t functionId(Id function) const;
  /// Those whose address the module takes.
  const std::set<Id>& addressedFunctions() const { return addressedFunctions_; }
  bool hasSourceLines() const { return hasSourceLines_; }

private:
  // unit.cpp
  size_t readFunction(size_t first);
  void declare(const Instruction& instruction, const Source& source);
  void decorate(const Instruction& instruction);
  void declareVariable(const Instruction& instruction);
  void declareFunctionPointer(const Instruction& instruction);
  void applyExecutionMode(const Instruction& instruction);
  void checkReferences(const Instruction& instruction) const;
  // types.cpp
  bool declareType(const Instruction& instruction);
  Type sequenceType(Type::Kind kind, const Type& element, uint64_t count) const;
  Type matrixType(const Instruction& instruction) const;
  Type structType(const Instruction& instruction) const;
  // constants.cpp
  bool declareConstant(const Instruction& instruction, const Source& source);
  Constant scalarConstant(const Instruction& instruction, const Source& source);
  Constant compositeConstant(const Instruction& instruction) const;
  Constant evaluate(const Instruction& instruction) const;
  Constant evaluateAccessChain(const Instruction& instruction, bool hasElement) const;

  Binary binary_;
  std::unordered_map<Id, Type> types_;
  std::unordered_map<Id, Constant> constants_;
  std::unordered_map<Id, Decorations> decorations_;
  std::unordered_map<Id, std::string> names_;
  std::unordered_map<Id, InstructionSet> instructionSets_;
  std::unordered_map<Id, const Instruction*> debugInstructions_;
  std::unordered_map<Id, std::string> unsupported_; ///< declarations that only matter if a kernel uses them
  std::map<Id, Function> functions_;
  std::map<Id, GlobalVariable> variables_;
  std::vector<EntryPoint> entryPoints_;
  std::multimap<Id, size_t> entryPointsOf_; ///< each function, by their indices
  std::map<uint32_t, uint64_t> specialisations_;
  std::set<Id> addressedFunctions_;
  std::string digest_; ///< of the module, if it has any of those
  bool hasMemoryModel_ = false;
  bool hasSourceLines_ = false;
};

/// Calls visit(constant, offset) for each scalar of the constant, leaving out composites that are all zeros.
template <typename Visit>
void forEachScalar(const Constant& constant, uint64_t offset, const Visit& visit) {
  if (!constant.type->isComposite())
    visit(constant, offset);
  else if (constant.type->leafCount != 0)
    for (size_t index = 0; index < constant.parts.size(); ++index)
      forEachScalar(*constant.parts[index], offset + constant.type->member(index).offset, visit);
}

/// Whether values of the two types consist of the same scalars in the same places.
bool sameLayout(const Type& first, const Type& second);

} // namespace zesim::kernel::spirv
