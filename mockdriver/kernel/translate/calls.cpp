// Calls, direct and through pointers.

#include "mockdriver/kernel/translate/translator.h"

namespace zesim::kernel {

Scalar Translator::roomForResult(const Instruction& instruction) {
  const spirv::Type& type = resultType(instruction);
  return type.kind != spirv::Type::Kind::Void ? builder_.allocate(type.size, type.alignment) : Scalar{};
}

void Translator::emitCall(const Instruction& instruction, Symbol callee, Scalar result) {
  LLVMValueRef function = translation_.declare(callee);
  if (!sameLayout(resultType(instruction), *callee.unit->type(callee.unit->function(callee.id).type).element))
    invalid("the result type is not the function's");
  std::vector<LLVMValueRef> operands;
  if (result.handle != nullptr)
    operands.push_back(result.handle);
  const unsigned count = LLVMCountParams(function);
  for (size_t index = 3; index < instruction.size() && operands.size() <= count; ++index)
    for (const Scalar& leaf : value(instruction[index]).leaves)
      operands.push_back(leaf.handle);
  bool matches = operands.size() == count;
  for (unsigned index = 0; matches && index < count; ++index)
    matches = LLVMTypeOf(operands[index]) == LLVMTypeOf(LLVMGetParam(function, index));
  if (!matches)
    invalid("the arguments do not match the function's parameters");
  LLVMBuildCall2(builder_.raw(), LLVMGlobalGetValueType(function), function, operands.data(), count, "");
}

void Translator::call(const Instruction& instruction) {
  const Symbol named{&unit_, instruction[2]};
  const Symbol callee = translation_.plan != nullptr ? translation_.plan->definitionOf(named) : named;
  const std::string& linkName = unit_.decorations(named.id).linkName;
  for (const std::string& name : {unit_.name(named.id), linkName})
    if (const std::optional<std::string> provided = replacementFor(name))
      return callProvided(instruction, *provided);
  ++facts_.calls[named.id];
  if (callee.unit->function(callee.id).body.empty() && isProvidedImport(linkName))
    return callProvided(instruction, linkName);
  const Scalar result = roomForResult(instruction);
  emitCall(instruction, callee, result);
  define(instruction, loadValue(resultType(instruction), result));
}

/// Compares the id that the pointer leads to with that of each function that it may be, and calls that one directly.
void Translator::indirectCall(const Instruction& instruction) {
  std::vector<const spirv::Type*> parameters;
  for (const Id argument : instruction.operands.subspan(std::min<size_t>(3, instruction.size())))
    parameters.push_back(value(argument).type);
  const Signature& signature = facts_.indirectCalls.emplace_back(signatureOf(resultType(instruction), parameters));
  const Scalar id = load(int64Type, scalar(instruction[2]));
  const Scalar result = roomForResult(instruction);
  Scalar isStray = builder_.constant(boolType, 1);
  const KernelPlan* plan = translation_.plan;
  if (const Symbol self{&unit_, function_.id}; plan != nullptr && plan->indirectCallees.contains(self)) {
    for (const Symbol callee : plan->indirectCallees.at(self)) {
      if (signatureOf(callee) != signature)
        continue;
      const Scalar chosen = compare(LLVMIntEQ, id, builder_.int64(callee.unit->functionId(callee.id)));
      builder_.when(chosen, [&] { emitCall(instruction, callee, result); });
      isStray = isStray & ~chosen;
    }
  }
  builder_.when(isStray, [&] { builder_.service(Service::StrayCall, 0, int64Type, {id}); });
  define(instruction, loadValue(resultType(instruction), result));
}

} // namespace zesim::kernel
