#include "mockdriver/kernel/widen/calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace zesim::kernel {

using namespace llvm;

std::optional<Primitive> primitiveOf(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr ? Primitive::parse(callee->getName()) : std::nullopt;
}

bool isPrimitive(const Value& value, Primitive::Kind kind) {
  const std::optional<Primitive> primitive = primitiveOf(value);
  return primitive && primitive->kind == kind;
}

bool isService(const Value& value, Service service) {
  const std::optional<Primitive> primitive = primitiveOf(value);
  return primitive && primitive->kind == Primitive::Kind::Service && primitive->service == service;
}

bool isAtomic(const Value& value, AtomicOperation operation) {
  return isService(value, Service::Atomic) &&
         primitiveOf(value).value_or(Primitive{}).index == static_cast<uint32_t>(operation);
}

bool readsArguments(const LoadInst& load) {
  return isa<Argument>(getUnderlyingObject(load.getPointerOperand()));
}

CallInst* callPrimitive(IRBuilder<>& builder, Primitive primitive, Type* result, ArrayRef<Value*> operands) {
  primitive.operands = static_cast<uint32_t>(operands.size());
  SmallVector<Type*, 4> types;
  for (const Value* operand : operands)
    types.push_back(operand->getType());
  llvm::Module* module = builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module->getOrInsertFunction(primitive.name(), FunctionType::get(result, types, false)),
                            operands);
}

uint32_t sourceLineOf(const Instruction& instruction) {
  uint32_t innermost = 0;
  for (const DILocation* location = instruction.getDebugLoc(); location != nullptr;
       location = location->getInlinedAt()) {
    if (location->getLine() != 0 && location->getColumn() != libraryColumn)
      return location->getLine();
    innermost = innermost != 0 ? innermost : location->getLine();
  }
  return innermost;
}

uint64_t sizeOf(const AllocaInst& variable) {
  return variable.getAllocationSize(variable.getDataLayout()).value_or(TypeSize::getZero());
}

uint64_t laneStride(const AllocaInst& variable) {
  return alignUp(std::max<uint64_t>(sizeOf(variable), 1), variable.getAlign().value());
}

} // namespace zesim::kernel
