#pragma once

#include "mockdriver/kernel/translate/builder.h"
#include "mockdriver/kernel/translate/source_lines.h"
#include "mockdriver/kernel/translate/translate.h"

#include <functional>

namespace zesim::kernel {

using spirv::Id;
using spirv::Instruction;

/// The provided import that a GPU's compiler calls in place of the function of this name, whatever its body.
std::optional<std::string> replacementFor(const std::string& name);

/// The memory semantics that name both local and global memory.
inline constexpr uint32_t allMemory =
    uint32_t{spv::MemorySemanticsWorkgroupMemoryMask} | spv::MemorySemanticsCrossWorkgroupMemoryMask;

/// Regroups the bits of the components, lowest first, into numbers of the type.
Scalars reinterpret(const Scalars& from, ScalarType type);
/// `operation` is a Combiner or an AtomicOperation.
Scalar atomicAccess(uint32_t operation, Scalar pointer, Scalar operand, Scalar comparator = {});

/// What the translators of a kernel's functions share.
struct Translation {
  Builder builder;
  const KernelPlan* plan = nullptr; ///< null while functions are only being checked
  Variant variant;
  SourceLines* lines = nullptr;                ///< null if there is no debug information
  std::vector<std::string>* origins = nullptr; ///< Code's; null unless the checks are strict
  std::map<Symbol, LLVMValueRef> functions;

  /// A function takes the scalars of its parameters, after a pointer to its result if it has one.
  LLVMValueRef declare(Symbol function);
};

/// Translates one function. Handlers that return bool say whether the instruction was theirs.
class Translator {
public:
  Translator(Translation& translation, Symbol function, FunctionFacts& facts);
  void translate();

private:
  struct Value {
    const spirv::Type* type = nullptr;
    Scalars leaves;
    /// A long vector of ESIMD's may lie in private memory instead, so that an index into it costs one access.
    Scalar home;
  };
  struct Mentions {
    uint32_t last = 0; ///< the position of the instruction
    bool byPhi = false;
  };
  struct Block {
    std::span<const Instruction> instructions;
    LLVMBasicBlockRef first = nullptr; ///< null until something jumps here
    LLVMBasicBlockRef last = nullptr;
  };
  /// Phis are variables, which each predecessor stores to.
  struct Phi {
    const Instruction* instruction;
    Scalar variable;
  };
  using Operation = std::function<Scalar(const Scalars&)>;

  // function.cpp
  void bindParameters();
  void findBlocks();
  LLVMBasicBlockRef target(Id label);
  void translateBlock(Block& block);
  void translateInstruction(const Instruction& instruction);
  bool control(const Instruction& instruction);
  void multiwayBranch(const Instruction& instruction);
  void extended(const Instruction& instruction);
  void storePhis();

  // calls.cpp
  void call(const Instruction& instruction);
  void indirectCall(const Instruction& instruction);
  /// `result` is where the callee leaves that.
  void emitCall(const Instruction& instruction, Symbol callee, Scalar result);
  Scalar roomForResult(const Instruction& instruction);

  // values.cpp
  Value value(Id id);
  Scalar scalar(Id id);
  /// Null unless the value has a home.
  const Value* findHomed(Id id) const;
  void defineAt(const Instruction& instruction, Scalar home);
  Scalar addressOf(Id variable);
  const spirv::Type& resultType(const Instruction& instruction) const { return unit_.type(instruction[0]); }
  void define(const Instruction& instruction, Scalars leaves);
  /// Applies the operation to each component of `count` operands. A scalar operand serves all components.
  Scalars componentwise(const Instruction& instruction, size_t first, size_t count, const Operation& operation);
  void map(const Instruction& instruction, size_t first, size_t count, const Operation& operation);
  bool composite(const Instruction& instruction);

  // arithmetic.cpp, conversions.cpp
  bool arithmetic(const Instruction& instruction);
  Scalar anyOrAll(const Scalars& flags, bool all);
  bool comparison(const Instruction& instruction);
  bool multiword(const Instruction& instruction);
  void requireNearestRounding(const Instruction& instruction) const;
  void integerDot(const Instruction& instruction);
  bool conversion(const Instruction& instruction);

  // memory.cpp
  bool memory(const Instruction& instruction);
  bool atomic(const Instruction& instruction);
  void leaveUndefined(Id variable, Scalar address, uint64_t size);
  Scalar accessChain(const Instruction& instruction, bool hasElement);
  Scalars loadValue(const spirv::Type& type, Scalar pointer, bool isVolatile = false);
  void storeValue(const Value& value, Scalar pointer, bool isVolatile = false);

  // built_ins.cpp
  Scalar builtInVariable(const spirv::GlobalVariable& variable);
  Scalar builtIn(uint32_t which, unsigned component);
  Scalar groupField(size_t offset, unsigned component = 0);
  Scalar localId(unsigned dimension);
  Scalar localLinearId();
  Scalar lane();
  Scalar subGroupSize();

  // groups.cpp
  bool synchronisation(const Instruction& instruction);
  bool collective(const Instruction& instruction);
  bool shuffle(const Instruction& instruction);
  bool ballot(const Instruction& instruction);
  /// Tells the check for races, if that is on.
  void order(Ordering ordering, Scalar scope, Scalar semantics);
  void meet(Meeting meeting);
  void orderSubGroup();
  void meetWithoutFence(Meeting meeting);
  void barrier(Id scope, Scalar memoryScope, Scalar semantics);
  void gridBarrier();
  void asyncCopy(const Instruction& instruction);
  bool isSubGroupScope(Id scope);
  Scalar combine(Id scope, Combiner combiner, Gathering gathering, Scalar value, Scalar clusterSize = {});
  Scalar acrossWorkGroup(Combiner combiner, Gathering gathering, Scalar value, Scalar item);
  Scalar fromLane(Scalar value, Scalar source);
  Scalar lanesWhere(Scalar condition);

  // images.cpp
  bool image(const Instruction& instruction);
  Scalars imageOperands(Id image, Id coordinate);
  void readTexel(const Instruction& instruction, uint32_t operation);

  // matrices.cpp
  struct Element;
  bool matrix(const Instruction& instruction);
  uint32_t matrixLanes() const;
  /// This work-item's share of a matrix, whose type it checks.
  std::vector<Element> elementsOf(const spirv::Type& type);
  void transferMatrix(const Instruction& instruction, bool stores, bool checked);
  void multiplyMatrices(const Instruction& instruction);
  void defineMatrix(const Instruction& instruction, Scalars leaves);

  // esimd.cpp, esimd_memory.cpp
  void esimd(const Instruction& instruction, const std::string& symbol);
  /// A parameter of an intrinsic that must be a constant.
  uint64_t literal(const Instruction& call, size_t index) const;
  /// The byte offset of each element of the region whose description starts at that parameter.
  Scalars regionOffsets(const Instruction& call, size_t first, size_t count, uint64_t bytes);
  void readRegion(const Instruction& call);
  void writeRegion(const Instruction& call);
  Scalar homeOf(Id vector);
  /// Whether the instruction may overwrite the home of its operand.
  bool isLastUse(Id vector, const Instruction& instruction);
  struct Message;
  bool esimdMemory(const Instruction& call, std::string_view name);
  Message lscMessage(const Instruction& call, bool isLocal);
  Message olderMessage(const Instruction& call, size_t predicate, Scalars addresses, uint64_t log2Blocks,
                       ScalarType data);
  void loadMessage(const Instruction& call, const Message& message, const Scalars& old);
  void storeMessage(const Message& message, const Scalars& data);
  void atomicMessage(const Instruction& call, const Message& message, std::string_view operation,
                     const Scalars& operands, const Scalars& comparators);
  bool maskedAccess(const Instruction& instruction);
  Scalar localPointer(Scalar offset);

  // opencl.cpp, imports.cpp
  void openCl(const Instruction& instruction, uint32_t which, size_t first);
  bool openClVector(const Instruction& instruction, uint32_t which);
  void openClTwoResults(const Instruction& instruction, uint32_t which);
  void print(const Instruction& instruction);
  void callProvided(const Instruction& instruction, const std::string& name);
  void withOverflow(const Instruction& instruction, std::string_view stem);

  Translation& translation_;
  Builder& builder_;
  const spirv::Unit& unit_;
  const spirv::Function& function_;
  FunctionFacts& facts_;
  LLVMValueRef output_;
  Scalar result_;
  std::unordered_map<Id, Value> values_;
  std::unordered_map<Id, Scalar> builtIns_;
  std::unordered_map<Id, Block> blocks_;
  std::vector<Block*> reached_;
  std::vector<Phi> phis_;
  std::unordered_map<Id, Scalar> homesInBlock_; ///< of the vectors that the current block has put in memory
  std::unordered_map<Id, Mentions> mentions_;   ///< filled on first need
};

} // namespace zesim::kernel
