#pragma once

#include "mockdriver/kernel/widen/bundles.h"
#include "mockdriver/kernel/widen/widen.h"

#include <llvm/IR/IRBuilder.h>

namespace zesim::kernel {

/// Writes the step function from the item function. Pointers become 64-bit simulated addresses, and sets of lanes are
/// the bits of 32-bit masks.
class Widener {
public:
  Widener(llvm::Function& item, const llvm::LoopInfo& loops, const KernelPlan& plan, Variant variant, Code& code);
  void run();

private:
  /// What stands for a value of the item function in the step function.
  enum Form : unsigned {
    First, ///< lane 0's, for a linear value
    Holds, ///< whether an assumed shape is the true one
    Lanes, ///< a vector, for a varying value or a phi whose shape is assumed
  };
  using Key = std::pair<const llvm::Value*, unsigned>;
  struct Definition {
    llvm::Value* value = nullptr;
    llvm::AllocaInst* variable = nullptr; ///< carries it to other blocks
  };
  struct Block {
    llvm::BasicBlock* test = nullptr; ///< skips the body if no lane waits here
    llvm::BasicBlock* body = nullptr;
    llvm::BasicBlock* end = nullptr; ///< where the body's instructions end and its branch starts
    llvm::AllocaInst* mask = nullptr;
  };

  // control.cpp
  std::vector<llvm::BasicBlock*> chooseCuts() const;
  void emitBlock(unsigned position);
  void emitBranch(unsigned position);
  /// The lanes, active or not, in which a Boolean holds.
  llvm::Value* lanesWhere(llvm::Value* condition);
  llvm::Value* lanesWhereCounted(llvm::ICmpInst& comparison);
  void emitEdge(unsigned position, const llvm::BasicBlock& successor, llvm::Value* mask);
  llvm::BasicBlock* earliestOf(const llvm::SparseBitVector<>& positions) const;
  llvm::SmallVector<Form, 3> formsOfPhi(const llvm::PHINode& phi) const;
  llvm::AllocaInst* phiVariable(const llvm::PHINode& phi, Form form);
  llvm::AllocaInst* newVariable(llvm::Type* type);
  llvm::BasicBlock* newBlock();
  using Path = llvm::function_ref<llvm::Value*()>;
  /// Emits both paths, and gives the value of the one that runs; null if they give none.
  llvm::Value* either(llvm::Value* condition, Path likely, Path otherwise);

  // values.cpp
  llvm::Type* scalarType(llvm::Type* type);
  llvm::Type* vectorType(llvm::Type* type);
  llvm::Value* defined(const llvm::Instruction& instruction, Form form);
  llvm::Value* first(llvm::Value* value);
  llvm::Value* holds(llvm::Value* value);
  llvm::Value* lanes(llvm::Value* value);
  llvm::Value* splat(llvm::Value* scalar);
  llvm::Value* choose(llvm::Value* condition, llvm::Value* whenTrue, llvm::Value* whenFalse);
  llvm::Value* toMask(llvm::Value* conditions);
  llvm::Value* fromMask(llvm::Value* mask);
  llvm::Value* field(StepArgument record, uint64_t offset, llvm::Type* type);
  llvm::Value* field(llvm::Value* record, uint64_t offset, llvm::Type* type);
  llvm::Value* apply(const llvm::Instruction& instruction, llvm::ArrayRef<llvm::Value*> operands, bool wide);
  llvm::Value* applyToLanes(const llvm::Instruction& instruction);
  llvm::Value* safeDivisor(const llvm::Instruction& division, llvm::Value* dividend, llvm::Value* divisor);
  llvm::Value* primitiveValue(const llvm::Instruction& call, const Primitive& primitive);
  llvm::Value* privateAddress(const llvm::AllocaInst& variable);
  void emitLinear(const llvm::Instruction& instruction);
  void emit(llvm::Instruction& instruction);
  void define(const llvm::Instruction& instruction, llvm::Value* value);

  // accesses.cpp
  struct Access;
  struct Bounds;
  Access accessOf(llvm::Instruction& instruction);
  Site siteOf(const Access& access, uint64_t bytes) const;
  bool takesLaneByLane();
  void emitAccess(llvm::Instruction& instruction);
  void emitBundled(const Bundle& bundle, llvm::LoadInst& load);
  llvm::Value* reachBundle(const Bundle& bundle);
  bool isInterleaved(const llvm::AllocaInst& variable);
  llvm::Value* valueToStore(const Access& access, llvm::Value* value);
  Bounds boundsOf(const Access& access, uint64_t bytes, uint64_t reach);
  std::pair<llvm::Value*, llvm::Value*> checkLinear(const Access& access, llvm::Value* address, uint64_t bytes);
  llvm::Value* linearAccess(const Access& access);
  llvm::Value* scatteredAccess(const Access& access);
  llvm::Value* wholeAccess(const Access& access, llvm::Value* host, int64_t stride);
  llvm::Value* partialStore(const Access& access, llvm::Value* host, int64_t stride);
  llvm::Value* activeOrSpare(llvm::Value* hosts);
  llvm::Value* addLocally(const llvm::Instruction& call, ScalarType type, Path served);
  llvm::Value* laneByLane(const Access& access, llvm::Value* hosts);
  void serveAccess(const Access& access, llvm::Value* displacement = nullptr);
  llvm::Value* servedData(const Access& access);
  llvm::Value* servedAccess(const Access& access);

  // services.cpp
  llvm::Value* emitService(const llvm::Instruction& call, const Primitive& primitive,
                           llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* callService(const llvm::Instruction& call, const Primitive& primitive,
                           llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* exchangeInGroup(const llvm::Instruction& call, const Primitive& primitive,
                               llvm::ArrayRef<llvm::Value*> operands);
  /// These three give null where the run-time library has to do it.
  llvm::Value* shuffleInline(const llvm::Instruction& call, llvm::Value* value, llvm::Value* source);
  llvm::Value* reduceInline(const Primitive& primitive, llvm::Value* value);
  llvm::Value* mathInline(const llvm::Instruction& call, const Primitive& primitive,
                          llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* emitWatched(const llvm::Instruction& call, const Primitive& primitive,
                           llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* emitUse(const llvm::Instruction& call, const Primitive& primitive, llvm::Value* origin);
  /// Checks that the whole batch has come, and notes where it waits.
  void emitMeeting(const llvm::Instruction& call, const Primitive& primitive);
  uint32_t addSite(const llvm::Instruction& instruction, Site site);
  enum Frequency { Always, Rarely };
  void serve(Frequency frequency, uint32_t site, llvm::Value* mask, llvm::Value* firstAddress = nullptr);
  void serveIf(llvm::Value* condition, uint32_t site, llvm::Value* mask);
  llvm::Value* operandSlot(unsigned index);
  llvm::Value* firstActiveLane();

  llvm::Value* everyLane() { return builder_.getInt32(static_cast<uint32_t>(lowBits(width_))); }
  Shape shapeOf(const llvm::Value* value) const { return divergence_.shapeOf(value); }

  llvm::Function& item_;
  const llvm::LoopInfo& loops_;
  const KernelPlan& plan_;
  Code& code_;
  const uint32_t width_;
  bool allPresent_; ///< so far, every lane holds a work-item that has not returned
  const Divergence divergence_;
  llvm::IRBuilder<> builder_;
  llvm::Function* step_ = nullptr;
  llvm::BasicBlock* finished_ = nullptr;
  std::vector<Block> blocks_;
  llvm::DenseMap<Key, Definition> definitions_;
  llvm::DenseMap<Key, llvm::AllocaInst*> phiVariables_;
  llvm::DenseMap<const llvm::AllocaInst*, size_t> privates_; ///< their indices in Code::privates
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, const llvm::Value*>, llvm::Value*> rebuiltLanes_;
  llvm::DenseMap<const llvm::AllocaInst*, bool> interleaved_;
  llvm::DenseMap<const llvm::LoadInst*, llvm::Value*> bundleBytes_; ///< where the host has lane 0's, by the first load
  llvm::DenseMap<std::pair<const llvm::LoadInst*, uint64_t>, llvm::Value*> bundleWords_; ///< and by displacement
  uint64_t stagedBytes_ = 0;
  unsigned laneByLaneAccesses_ = 0;

  const llvm::BasicBlock* current_ = nullptr; ///< of the item function
  llvm::Value* mask_ = nullptr;               ///< the lanes that run it; never none
};

} // namespace zesim::kernel
