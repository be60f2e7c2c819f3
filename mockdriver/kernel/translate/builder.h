#pragma once

// Scalar LLVM IR, built through the C interface. Every operation checks its operands' types and throws BuildError,
// so that nothing in a module can make LLVM misbehave.

#include "mockdriver/kernel/primitive.h"

#include <llvm-c/Core.h>

namespace zesim::kernel {

class Builder;

struct Scalar {
  Builder* builder = nullptr;
  LLVMValueRef handle = nullptr;
  ScalarType type;

  /// A constant of the same type. An integer is cut to its width.
  Scalar integer(int64_t value) const;
  Scalar real(double value) const;
};

using Scalars = std::vector<Scalar>;

/// Nothing unless it is a constant integer.
std::optional<uint64_t> knownValue(Scalar value);

class Builder {
public:
  explicit Builder(LLVMModuleRef module);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  LLVMModuleRef module() const { return module_; }
  LLVMContextRef context() const { return context_; }
  LLVMBuilderRef raw() const { return builder_; }
  LLVMTypeRef typeOf(ScalarType type) const;
  void addAttribute(LLVMValueRef function, LLVMAttributeIndex position, std::string_view name, uint64_t value = 0);

  /// Starts a body. Its first block is kept for allocate() and atEntry().
  void beginFunction(LLVMValueRef function);
  LLVMBasicBlockRef newBlock();
  void moveTo(LLVMBasicBlockRef block) { LLVMPositionBuilderAtEnd(builder_, block); }
  void moveBeforeEnd(LLVMBasicBlockRef block) {
    LLVMPositionBuilder(builder_, block, LLVMGetBasicBlockTerminator(block));
  }
  LLVMBasicBlockRef currentBlock() const { return LLVMGetInsertBlock(builder_); }
  void jump(LLVMBasicBlockRef target) { LLVMBuildBr(builder_, target); }
  void branch(Scalar condition, LLVMBasicBlockRef whenTrue, LLVMBasicBlockRef whenFalse);

  template <typename Emit>
  void atEntry(const Emit& emit) {
    LLVMBasicBlockRef resume = currentBlock();
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(resume);
    moveBeforeEnd(LLVMGetEntryBasicBlock(function_));
    emit();
    LLVMPositionBuilder(builder_, resume, terminator);
  }

  template <typename Emit>
  void when(Scalar condition, const Emit& emit) {
    if (knownValue(condition) == 1)
      return emit();
    LLVMBasicBlockRef then = newBlock();
    LLVMBasicBlockRef after = newBlock();
    branch(condition, then, after);
    moveTo(then);
    emit();
    jump(after);
    moveTo(after);
  }

  /// What `emit` gives, which runs only where the condition holds.
  template <typename Emit>
  Scalar whenElse(Scalar condition, const Emit& emit, Scalar otherwise);

  Scalar constant(ScalarType type, uint64_t bits);
  Scalar int64(uint64_t value) { return constant(int64Type, value); }
  /// Private memory that lasts as long as the function's call.
  Scalar allocate(uint64_t size, uint64_t alignment);
  Scalar primitive(Primitive::Kind kind, uint64_t index = 0);
  /// The operands may have any scalar type. The result has `type`, which the service also learns.
  Scalar service(Service service, uint32_t operation, ScalarType type, const Scalars& operands);
  /// The same, with the result left as 64 bits.
  Scalar rawService(Service service, uint32_t operation, ScalarType type, const Scalars& operands);

private:
  Scalar call(const Primitive& primitive, std::vector<LLVMValueRef> operands);

  LLVMModuleRef module_;
  LLVMContextRef context_;
  LLVMBuilderRef builder_;
  LLVMValueRef function_ = nullptr;
};

Scalar binary(LLVMOpcode opcode, Scalar left, Scalar right);
Scalar compare(LLVMIntPredicate predicate, Scalar left, Scalar right);
Scalar compare(LLVMRealPredicate predicate, Scalar left, Scalar right);
Scalar select(Scalar condition, Scalar whenTrue, Scalar whenFalse);
Scalar cast(LLVMOpcode opcode, Scalar value, ScalarType type);
Scalar freeze(Scalar value);
/// An LLVM intrinsic whose operands and result all have one type. Those of `flags` follow the operands.
Scalar intrinsic(std::string_view name, const Scalars& operands, const Scalars& flags = {});

/// Extends or truncates an integer.
Scalar resize(Scalar value, unsigned bits, bool isSigned = false);
/// Converts between floating-point types, rounding to nearest.
Scalar resizeFloat(Scalar value, unsigned bits);
/// The same bits as another type of the same width.
Scalar bitCast(Scalar value, ScalarType type);
inline Scalar bitsOf(Scalar value) {
  return bitCast(value, integerType(value.type.bits));
}

Scalar offset(Scalar pointer, Scalar bytes);
Scalar offset(Scalar pointer, uint64_t bytes);
Scalar load(ScalarType type, Scalar pointer, bool isVolatile = false);
void store(Scalar value, Scalar pointer, bool isVolatile = false);
void copy(Scalar target, Scalar source, Scalar bytes);
void move(Scalar target, Scalar source, Scalar bytes);
void fill(Scalar target, Scalar byte, Scalar bytes);

template <typename Emit>
Scalar Builder::whenElse(Scalar condition, const Emit& emit, Scalar otherwise) {
  if (const std::optional<uint64_t> known = knownValue(condition))
    return *known != 0 ? emit() : otherwise;
  const Scalar result = allocate(otherwise.type.bytes(), 1);
  store(otherwise, result);
  when(condition, [&] { store(bitCast(emit(), otherwise.type), result); });
  return load(otherwise.type, result);
}

void requireInteger(Scalar value);
void requireFloat(Scalar value);

inline Scalar operator+(Scalar a, Scalar b) {
  return binary(a.type.isFloat() ? LLVMFAdd : LLVMAdd, a, b);
}
inline Scalar operator-(Scalar a, Scalar b) {
  return binary(a.type.isFloat() ? LLVMFSub : LLVMSub, a, b);
}
inline Scalar operator*(Scalar a, Scalar b) {
  return binary(a.type.isFloat() ? LLVMFMul : LLVMMul, a, b);
}
/// Integers divide as unsigned.
inline Scalar operator/(Scalar a, Scalar b) {
  return binary(a.type.isFloat() ? LLVMFDiv : LLVMUDiv, a, b);
}
inline Scalar operator%(Scalar a, Scalar b) {
  return binary(LLVMURem, a, b);
}
inline Scalar operator&(Scalar a, Scalar b) {
  return binary(LLVMAnd, a, b);
}
inline Scalar operator|(Scalar a, Scalar b) {
  return binary(LLVMOr, a, b);
}
inline Scalar operator^(Scalar a, Scalar b) {
  return binary(LLVMXor, a, b);
}
inline Scalar operator~(Scalar a) {
  return a ^ a.integer(-1);
}
inline Scalar operator<<(Scalar a, unsigned count) {
  return binary(LLVMShl, a, a.integer(count));
}
/// Shifts zeros in.
inline Scalar operator>>(Scalar a, unsigned count) {
  return binary(LLVMLShr, a, a.integer(count));
}
Scalar operator-(Scalar value);

inline Scalar isZero(Scalar value) {
  return compare(LLVMIntEQ, value, value.integer(0));
}
inline Scalar isNegative(Scalar value) {
  return compare(LLVMIntSLT, bitsOf(value), bitsOf(value).integer(0));
}

} // namespace zesim::kernel
