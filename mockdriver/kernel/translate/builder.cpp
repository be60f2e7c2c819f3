#include "mockdriver/kernel/translate/builder.h"

#include "mockdriver/kernel/errors.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

// Values of LLVM's `memory` attribute.
constexpr uint64_t touchesNothing = 0;
constexpr uint64_t touchesHiddenStateOnly = 3 << 2;

std::string describe(ScalarType type) {
  if (type.isPointer())
    return "a pointer";
  return type == boolType ? "a Boolean" : fmt::format("a {}-bit {}", type.bits, type.isFloat() ? "float" : "integer");
}

void requireType(Scalar value, ScalarType type) {
  if (value.type != type)
    invalid("{} stands where {} is needed", describe(value.type), describe(type));
}

Scalar derived(Scalar from, LLVMValueRef handle, ScalarType type) {
  return {from.builder, handle, type};
}

/// Whether it counts within a work-group. The optimiser then drops conversions to and from 32 bits.
bool isSmall(const Primitive& primitive) {
  return primitive.kind == Primitive::Kind::Lane || primitive.kind == Primitive::Kind::BatchField ||
         (primitive.kind == Primitive::Kind::GroupField &&
          primitive.index - offsetof(GroupState, groupSize) < sizeof(GroupState::groupSize));
}

bool isFloatOperation(LLVMOpcode opcode) {
  return opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv;
}

} // namespace

std::optional<uint64_t> knownValue(Scalar value) {
  return LLVMIsAConstantInt(value.handle) != nullptr ? std::optional<uint64_t>(LLVMConstIntGetZExtValue(value.handle))
                                                     : std::nullopt;
}

void requireInteger(Scalar value) {
  if (!value.type.isInteger())
    invalid("{} stands where an integer is needed", describe(value.type));
}

void requireFloat(Scalar value) {
  if (!value.type.isFloat())
    invalid("{} stands where a float is needed", describe(value.type));
}

Scalar Scalar::integer(int64_t value) const {
  return builder->constant(type, static_cast<uint64_t>(value));
}

Scalar Scalar::real(double value) const {
  requireFloat(*this);
  return {builder, LLVMConstReal(builder->typeOf(type), value), type};
}

Builder::Builder(LLVMModuleRef module)
    : module_(module), context_(LLVMGetModuleContext(module)), builder_(LLVMCreateBuilderInContext(context_)) {}

Builder::~Builder() {
  LLVMDisposeBuilder(builder_);
}

LLVMTypeRef Builder::typeOf(ScalarType type) const {
  if (type.bits == 0)
    invalid("a scalar or vector type is needed");
  if (type.isPointer())
    return LLVMPointerTypeInContext(context_, 0);
  if (type.isInteger())
    return LLVMIntTypeInContext(context_, type.bits);
  if (type == halfType)
    return LLVMHalfTypeInContext(context_);
  return type == singleType ? LLVMFloatTypeInContext(context_) : LLVMDoubleTypeInContext(context_);
}

void Builder::addAttribute(LLVMValueRef function, LLVMAttributeIndex position, std::string_view name, uint64_t value) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  LLVMAddAttributeAtIndex(function, position, LLVMCreateEnumAttribute(context_, kind, value));
}

void Builder::beginFunction(LLVMValueRef function) {
  function_ = function;
  moveTo(newBlock());
  LLVMBasicBlockRef body = newBlock();
  jump(body);
  moveTo(body);
}

LLVMBasicBlockRef Builder::newBlock() {
  return LLVMAppendBasicBlockInContext(context_, function_, "");
}

void Builder::branch(Scalar condition, LLVMBasicBlockRef whenTrue, LLVMBasicBlockRef whenFalse) {
  requireType(condition, boolType);
  LLVMBuildCondBr(builder_, condition.handle, whenTrue, whenFalse);
}

Scalar Builder::constant(ScalarType type, uint64_t bits) {
  const ScalarType asInteger = integerType(type.bits);
  return bitCast({this, LLVMConstInt(typeOf(asInteger), bits & lowBits(type.bits), 0), asInteger}, type);
}

Scalar Builder::allocate(uint64_t size, uint64_t alignment) {
  Scalar address{this, nullptr, pointerType};
  atEntry([&] { address.handle = LLVMBuildAlloca(builder_, LLVMArrayType2(typeOf(int8Type), size), ""); });
  LLVMSetAlignment(address.handle, static_cast<unsigned>(std::min<uint64_t>(alignment, 4096)));
  return address;
}

Scalar Builder::call(const Primitive& primitive, std::vector<LLVMValueRef> operands) {
  using Kind = Primitive::Kind;
  const ScalarType result = primitive.kind == Kind::Variable || primitive.kind == Kind::Local ? pointerType : int64Type;
  const std::string name = primitive.name();
  LLVMValueRef callee = LLVMGetNamedFunction(module_, name.c_str());
  if (callee == nullptr) {
    std::vector<LLVMTypeRef> types(operands.size(), typeOf(int64Type));
    callee =
        LLVMAddFunction(module_, name.c_str(), LLVMFunctionType(typeOf(result), types.data(), primitive.operands, 0));
    const auto add = [&](std::string_view attribute, uint64_t value = 0) {
      addAttribute(callee, LLVMAttributeIndex(LLVMAttributeFunctionIndex), attribute, value);
    };
    const bool isService = primitive.kind == Kind::Service;
    const bool crossesLanes = isService && primitive.service >= Service::Shuffle;
    add("nounwind");
    if (primitive.kind <= Kind::Local || (isService && primitive.service == Service::Math)) {
      add("memory", touchesNothing);
      add("willreturn");
    }
    if (primitive.kind <= Kind::Local)
      add("speculatable");
    if (isSmall(primitive)) {
      constexpr std::string_view range = "range";
      constexpr uint64_t first = 0, end = 1 << 16;
      LLVMAddAttributeAtIndex(
          callee, LLVMAttributeReturnIndex,
          LLVMCreateConstantRangeAttribute(context_, LLVMGetEnumAttributeKindForName(range.data(), range.size()), 64,
                                           &first, &end));
    }
    if (crossesLanes)
      add("memory", touchesHiddenStateOnly);
    if (crossesLanes || primitive.kind == Kind::Barrier || primitive.kind == Kind::LaneBarrier)
      add("convergent");
  }
  LLVMTypeRef type = LLVMGlobalGetValueType(callee);
  return {this, LLVMBuildCall2(builder_, type, callee, operands.data(), primitive.operands, ""), result};
}

Scalar Builder::primitive(Primitive::Kind kind, uint64_t index) {
  return call({kind, static_cast<uint32_t>(index)}, {});
}

Scalar Builder::rawService(Service service, uint32_t operation, ScalarType type, const Scalars& operands) {
  std::vector<LLVMValueRef> handles;
  handles.reserve(operands.size());
  for (const Scalar& operand : operands)
    handles.push_back(resize(bitsOf(operand), 64).handle);
  return call({Primitive::Kind::Service, operation, service, type, static_cast<uint32_t>(operands.size())}, handles);
}

Scalar Builder::service(Service service, uint32_t operation, ScalarType type, const Scalars& operands) {
  return bitCast(resize(rawService(service, operation, type, operands), type.bits), type);
}

Scalar binary(LLVMOpcode opcode, Scalar left, Scalar right) {
  if (isFloatOperation(opcode))
    requireFloat(left);
  else
    requireInteger(left);
  requireType(right, left.type);
  return derived(left, LLVMBuildBinOp(left.builder->raw(), opcode, left.handle, right.handle, ""), left.type);
}

Scalar operator-(Scalar value) {
  if (!value.type.isFloat())
    return value.integer(0) - value;
  return derived(value, LLVMBuildFNeg(value.builder->raw(), value.handle, ""), value.type);
}

Scalar compare(LLVMIntPredicate predicate, Scalar left, Scalar right) {
  if (!left.type.isPointer())
    requireInteger(left);
  requireType(right, left.type);
  return derived(left, LLVMBuildICmp(left.builder->raw(), predicate, left.handle, right.handle, ""), boolType);
}

Scalar compare(LLVMRealPredicate predicate, Scalar left, Scalar right) {
  requireFloat(left);
  requireType(right, left.type);
  return derived(left, LLVMBuildFCmp(left.builder->raw(), predicate, left.handle, right.handle, ""), boolType);
}

Scalar select(Scalar condition, Scalar whenTrue, Scalar whenFalse) {
  requireType(condition, boolType);
  requireType(whenFalse, whenTrue.type);
  LLVMBuilderRef raw = condition.builder->raw();
  return derived(whenTrue, LLVMBuildSelect(raw, condition.handle, whenTrue.handle, whenFalse.handle, ""),
                 whenTrue.type);
}

Scalar cast(LLVMOpcode opcode, Scalar value, ScalarType type) {
  LLVMTypeRef target = value.builder->typeOf(type);
  return derived(value, LLVMBuildCast(value.builder->raw(), opcode, value.handle, target, ""), type);
}

Scalar freeze(Scalar value) {
  return derived(value, LLVMBuildFreeze(value.builder->raw(), value.handle, ""), value.type);
}

Scalar intrinsic(std::string_view name, const Scalars& operands, const Scalars& flags) {
  const Scalar first = operands.front();
  std::vector<LLVMValueRef> handles;
  for (const Scalar& operand : operands) {
    requireType(operand, first.type);
    handles.push_back(operand.handle);
  }
  for (const Scalar& flag : flags)
    handles.push_back(flag.handle);
  Builder& builder = *first.builder;
  LLVMTypeRef type = builder.typeOf(first.type);
  const unsigned id = LLVMLookupIntrinsicID(name.data(), name.size());
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(builder.module(), id, &type, 1);
  const auto count = static_cast<unsigned>(handles.size());
  return derived(first,
                 LLVMBuildCall2(builder.raw(), LLVMGlobalGetValueType(callee), callee, handles.data(), count, ""),
                 first.type);
}

Scalar resize(Scalar value, unsigned bits, bool isSigned) {
  requireInteger(value);
  if (bits == value.type.bits)
    return value;
  const LLVMOpcode extend = isSigned ? LLVMSExt : LLVMZExt;
  return cast(bits < value.type.bits ? LLVMTrunc : extend, value, integerType(bits));
}

Scalar resizeFloat(Scalar value, unsigned bits) {
  requireFloat(value);
  return bits == value.type.bits ? value
                                 : cast(bits < value.type.bits ? LLVMFPTrunc : LLVMFPExt, value, floatType(bits));
}

Scalar bitCast(Scalar value, ScalarType type) {
  if (value.type == type)
    return value;
  if (value.type.bits != type.bits)
    invalid("{} cannot be reinterpreted as {}", describe(value.type), describe(type));
  if (value.type.isPointer())
    return bitCast(cast(LLVMPtrToInt, value, int64Type), type);
  return type.isPointer() ? cast(LLVMIntToPtr, bitsOf(value), type) : cast(LLVMBitCast, value, type);
}

Scalar offset(Scalar pointer, Scalar bytes) {
  requireType(pointer, pointerType);
  requireType(bytes, int64Type);
  Builder& builder = *pointer.builder;
  LLVMTypeRef byte = builder.typeOf(int8Type);
  return derived(pointer, LLVMBuildGEP2(builder.raw(), byte, pointer.handle, &bytes.handle, 1, ""), pointerType);
}

Scalar offset(Scalar pointer, uint64_t bytes) {
  return bytes == 0 ? pointer : offset(pointer, pointer.builder->int64(bytes));
}

// Accesses claim no alignment: a kernel that lies about it must not crash the host.

Scalar load(ScalarType type, Scalar pointer, bool isVolatile) {
  requireType(pointer, pointerType);
  if (type.bits % 8 != 0)
    return resize(load(integerType(type.bytes() * 8), pointer, isVolatile), type.bits);
  LLVMValueRef access = LLVMBuildLoad2(pointer.builder->raw(), pointer.builder->typeOf(type), pointer.handle, "");
  LLVMSetAlignment(access, 1);
  LLVMSetVolatile(access, isVolatile);
  return derived(pointer, access, type);
}

void store(Scalar value, Scalar pointer, bool isVolatile) {
  requireType(pointer, pointerType);
  if (value.type.bits % 8 != 0)
    value = resize(value, value.type.bytes() * 8);
  LLVMValueRef access = LLVMBuildStore(pointer.builder->raw(), value.handle, pointer.handle);
  LLVMSetAlignment(access, 1);
  LLVMSetVolatile(access, isVolatile);
}

void copy(Scalar target, Scalar source, Scalar bytes) {
  requireType(target, pointerType);
  requireType(source, pointerType);
  LLVMBuildMemCpy(target.builder->raw(), target.handle, 1, source.handle, 1, resize(bytes, 64).handle);
}

void move(Scalar target, Scalar source, Scalar bytes) {
  requireType(target, pointerType);
  requireType(source, pointerType);
  LLVMBuildMemMove(target.builder->raw(), target.handle, 1, source.handle, 1, resize(bytes, 64).handle);
}

void fill(Scalar target, Scalar byte, Scalar bytes) {
  requireType(target, pointerType);
  LLVMBuildMemSet(target.builder->raw(), target.handle, resize(byte, 8).handle, resize(bytes, 64).handle, 1);
}

} // namespace zesim::kernel
