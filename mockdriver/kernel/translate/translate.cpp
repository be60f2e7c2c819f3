#include "mockdriver/kernel/names.h"
#include "mockdriver/kernel/translate/translator.h"

#include <llvm-c/Analysis.h>

#include <algorithm>

namespace zesim::kernel {
namespace {

constexpr size_t maxParameterScalars = 16384;

LLVMValueRef addFunction(Builder& builder, const char* name, std::vector<LLVMTypeRef> parameters) {
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(builder.context()), parameters.data(),
                                      static_cast<unsigned>(parameters.size()), 0);
  LLVMValueRef function = LLVMAddFunction(builder.module(), name, type);
  // An access through a null pointer must stay in the kernel, to be reported.
  for (const char* attribute : {"nounwind", "convergent", "null_pointer_is_valid"})
    builder.addAttribute(function, LLVMAttributeIndex(LLVMAttributeFunctionIndex), attribute);
  constexpr std::string_view noLibrary = "no-builtins";
  LLVMAddAttributeAtIndex(function, LLVMAttributeIndex(LLVMAttributeFunctionIndex),
                          LLVMCreateStringAttribute(builder.context(), noLibrary.data(), noLibrary.size(), "", 0));
  return function;
}

/// Unpacks the arguments and calls the kernel.
void addItemFunction(Translation& translation) {
  Builder& builder = translation.builder;
  const KernelPlan& plan = *translation.plan;
  LLVMValueRef item = addFunction(builder, itemFunctionName, {builder.typeOf(pointerType)});
  builder.addAttribute(item, 1, "noalias");
  builder.addAttribute(item, 1, "readonly");
  if (plan.info.argumentBytes != 0)
    builder.addAttribute(item, 1, "dereferenceable", plan.info.argumentBytes);
  if (translation.lines != nullptr)
    translation.lines->beginFunction(item);
  builder.beginFunction(item);

  const spirv::Unit& unit = *plan.entry.unit;
  const Scalar arguments{&builder, LLVMGetParam(item, 0), pointerType};
  std::vector<LLVMValueRef> operands;
  size_t nextLocal = plan.locals.size();
  for (size_t index = 0; index < plan.info.parameters.size(); ++index) {
    const Parameter& parameter = plan.info.parameters[index];
    const spirv::Type& type = unit.type(unit.function(plan.entry.id).parameters[index][0]);
    const Scalar slot = offset(arguments, parameter.offset);
    if (parameter.kind == Parameter::Kind::Local)
      operands.push_back(builder.primitive(Primitive::Kind::Local, nextLocal++).handle);
    else if (parameter.kind == Parameter::Kind::Value && type.kind == spirv::Type::Kind::Pointer)
      operands.push_back(slot.handle); // passed by value: the kernel makes its own copy
    else
      for (const spirv::Leaf& leaf : type.leaves())
        operands.push_back(load(leaf.type, offset(slot, leaf.offset)).handle);
  }
  LLVMValueRef kernel = translation.declare(plan.entry);
  const auto count = static_cast<unsigned>(operands.size());
  LLVMBuildCall2(builder.raw(), LLVMGlobalGetValueType(kernel), kernel, operands.data(), count, "");
  LLVMBuildRetVoid(builder.raw());
}

} // namespace

IrModule::IrModule() : context_(LLVMContextCreate()), module_(LLVMModuleCreateWithNameInContext("kernel", context_)) {
  LLVMContextSetDiscardValueNames(context_, 1);
}

IrModule::~IrModule() {
  LLVMContextDispose(context_);
}

std::string IrModule::problems() const {
  char* message = nullptr;
  const bool broken = LLVMVerifyModule(module_, LLVMReturnStatusAction, &message) != 0;
  const std::string text = broken ? message : "";
  LLVMDisposeMessage(message);
  return text.substr(0, text.find('\n'));
}

LLVMValueRef Translation::declare(Symbol function) {
  if (const auto found = functions.find(function); found != functions.end())
    return found->second;
  const spirv::Type& type = function.unit->type(function.unit->function(function.id).type);
  if (type.kind != spirv::Type::Kind::Function)
    invalid("the type of function %{} is not a function type", function.id);
  std::vector<LLVMTypeRef> parameters;
  if (type.element->kind != spirv::Type::Kind::Void)
    parameters.push_back(builder.typeOf(pointerType));
  for (const spirv::Member& parameter : type.members) {
    for (const spirv::Leaf& leaf : parameter.type->leaves())
      parameters.push_back(builder.typeOf(leaf.type));
    if (parameters.size() > maxParameterScalars)
      unsupported("a function whose parameters hold more than {} scalars", maxParameterScalars);
  }
  return functions[function] = addFunction(builder, "", std::move(parameters));
}

std::map<Id, FunctionFacts> checkFunctions(const spirv::Unit& unit) {
  const IrModule module;
  Translation translation{Builder(module.get())};
  std::map<Id, FunctionFacts> result;
  for (const auto& [id, function] : unit.functions()) {
    if (function.body.empty())
      continue;
    FunctionFacts& facts = result[id];
    try {
      Translator(translation, {&unit, id}, facts).translate();
      if (LLVMVerifyFunction(translation.declare({&unit, id}), LLVMReturnStatusAction) != 0)
        invalid("it uses a value on a path that does not define it, or applies an instruction to the wrong type");
    } catch (const BuildError& error) {
      if (error.kind() != BuildError::Kind::Unsupported)
        invalid("in function {}: {}", unit.name(id).empty() ? fmt::format("%{}", id) : readableName(unit.name(id)),
                error.what());
      facts.unsupported = error.what();
    }
  }
  return result;
}

void translateKernel(const KernelPlan& plan, Variant variant, const IrModule& module, Code& code) {
  Translation translation{Builder(module.get()), &plan, variant};
  if (variant.checks.has(Check::Strict))
    translation.origins = &code.origins;
  std::optional<SourceLines> lines;
  if (std::ranges::any_of(plan.functions, [](const Symbol& symbol) { return symbol.unit->hasSourceLines(); }))
    translation.lines = &lines.emplace(translation.builder, code.sourceLines);
  for (const Symbol& function : plan.functions) {
    FunctionFacts known;
    Translator(translation, function, known).translate();
    LLVMSetLinkage(translation.declare(function), LLVMInternalLinkage);
    translation.builder.addAttribute(translation.declare(function), LLVMAttributeIndex(LLVMAttributeFunctionIndex),
                                     "alwaysinline");
  }
  addItemFunction(translation);
}

} // namespace zesim::kernel
