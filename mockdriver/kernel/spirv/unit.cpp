#include "mockdriver/kernel/spirv/unit.h"

#include "mockdriver/kernel/abi.h"
#include "mockdriver/kernel/records.h"

#include <algorithm>
#include <bit>

namespace zesim::kernel::spirv {
namespace {

constexpr uint64_t maxAlignment = uint64_t{1} << 21;

InstructionSet instructionSetNamed(const std::string& name) {
  if (name == "OpenCL.std")
    return InstructionSet::OpenCl;
  if (name == "OpenCL.DebugInfo.100" || name == "SPIRV.debug")
    return InstructionSet::DebugInfo;
  if (name.starts_with("NonSemantic.Shader.DebugInfo."))
    return InstructionSet::ShaderDebugInfo;
  if (name.starts_with("NonSemantic.") || name == "DebugInfo")
    return InstructionSet::Ignored;
  return InstructionSet::Unknown;
}

bool isDirectedRounding(uint32_t executionMode) {
  return executionMode == spv::ExecutionModeRoundingModeRTZ ||
         executionMode == spv::ExecutionModeRoundingModeRTPINTEL ||
         executionMode == spv::ExecutionModeRoundingModeRTNINTEL;
}

} // namespace

Unit::Unit(const Source& source) : binary_(source.spirv) {
  const std::span<const Instruction> instructions = binary_.instructions();
  for (size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    try {
      if (instruction.opcode == spv::OpFunction)
        index = readFunction(index);
      else
        declare(instruction, source);
    } catch (const BuildError& error) {
      if (error.kind() != BuildError::Kind::Unsupported || !instruction.result())
        instruction.rethrow(error);
      unsupported_[*instruction.result()] = error.what();
    }
  }
  if (!hasMemoryModel_)
    invalid("the module has no OpMemoryModel; it may be truncated");

  // These refer to what is declared after them.
  for (const Instruction& instruction : instructions) {
    try {
      if (instruction.opcode == spv::OpExecutionMode || instruction.opcode == spv::OpExecutionModeId)
        applyExecutionMode(instruction);
      checkReferences(instruction);
    } catch (const BuildError& error) {
      instruction.rethrow(error);
    }
  }
}

/// Returns the index of the function's last instruction.
size_t Unit::readFunction(size_t first) {
  const std::span<const Instruction> instructions = binary_.instructions();
  Function function{.id = instructions[first][1], .type = instructions[first][3]};
  size_t body = 0;
  for (size_t index = first + 1; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    hasSourceLines_ |= instruction.opcode == spv::OpLine;
    if (instruction.opcode == spv::OpFunction)
      break;
    if (instruction.opcode == spv::OpFunctionEnd) {
      if (body != 0)
        function.body = instructions.subspan(body, index - body);
      else if (!decorations(function.id).imported)
        invalid("the function has no body and is not imported");
      functions_.emplace(function.id, std::move(function));
      return index;
    }
    if (body != 0 || instruction.mayStandOutsideBlocks())
      continue;
    if (instruction.opcode == spv::OpLabel)
      body = index;
    else if (instruction.opcode == spv::OpFunctionParameter)
      function.parameters.push_back(instruction);
    else
      invalid("{} comes before the function's first label", opcodeName(instruction.opcode));
  }
  invalid("the function has no OpFunctionEnd; the module may be truncated");
}

void Unit::declare(const Instruction& instruction, const Source& source) {
  switch (instruction.opcode) {
  case spv::OpNop:
  case spv::OpCapability: // what counts is which instructions a kernel really uses
  case spv::OpExtension:
  case spv::OpSource:
  case spv::OpSourceContinued:
  case spv::OpSourceExtension:
  case spv::OpModuleProcessed:
  case spv::OpMemberName:
  case spv::OpMemberDecorate:
  case spv::OpMemberDecorateString:
  case spv::OpGroupMemberDecorate:
  case spv::OpDecorateId:
  case spv::OpDecorationGroup:
  case spv::OpExecutionMode:
  case spv::OpExecutionModeId:
  case spv::OpLine:
  case spv::OpNoLine:
  case spv::OpAliasDomainDeclINTEL:
  case spv::OpAliasScopeDeclINTEL:
  case spv::OpAliasScopeListDeclINTEL:
    return;
  case spv::OpMemoryModel:
    if (instruction[1] != spv::MemoryModelOpenCL)
      invalid("the memory model is not OpenCL; Level Zero does not run shaders");
    if (instruction[0] != spv::AddressingModelPhysical64)
      invalid("the addressing model is not Physical64; compile for spir64");
    hasMemoryModel_ = true;
    return;
  case spv::OpExtInstImport:
    names_[instruction[0]] = instruction.stringAt(1);
    instructionSets_[instruction[0]] = instructionSetNamed(names_[instruction[0]]);
    return;
  case spv::OpName:
  case spv::OpString:
    names_[instruction[0]] = instruction.stringAt(1);
    return;
  case spv::OpEntryPoint:
    if (instruction[0] != spv::ExecutionModelKernel)
      invalid("the entry point is not a kernel");
    entryPointsOf_.emplace(instruction[1], entryPoints_.size());
    entryPoints_.push_back({.name = instruction.stringAt(2), .function = instruction[1]});
    return;
  case spv::OpDecorate:
  case spv::OpDecorateString:
    return decorate(instruction);
  case spv::OpGroupDecorate:
    for (size_t index = 1; index < instruction.size(); ++index) {
      // Compilers put one decoration in each group, and only these.
      const Decorations group = decorations(instruction[0]);
      Decorations& target = decorations_[instruction[index]];
      target.alignment = std::max(target.alignment, group.alignment);
      target.rounding = group.rounding ? group.rounding : target.rounding;
      target.saturated |= group.saturated;
      target.packed |= group.packed;
      target.byValue |= group.byValue;
      target.constant |= group.constant;
    }
    return;
  case spv::OpExtInst:
    hasSourceLines_ |= instructionSet(instruction[2]) == InstructionSet::ShaderDebugInfo;
    debugInstructions_[instruction[1]] = &instruction;
    return;
  case spv::OpVariable:
    return declareVariable(instruction);
  case spv::OpConstantFunctionPointerINTEL:
    if (digest_.empty())
      digest_ = digestOf(asText(source.spirv));
    return declareFunctionPointer(instruction);
  case spv::OpConstantPipeStorage:
  case spv::OpAsmTargetINTEL:
  case spv::OpAsmINTEL:
    unsupported("{}", opcodeName(instruction.opcode));
  default:
    if (declareType(instruction) || declareConstant(instruction, source))
      return;
    if (instruction.opcode <= spv::OpPtrDiff)
      invalid("it cannot stand outside a function");
    unsupported("{}", opcodeName(instruction.opcode));
  }
}

void Unit::decorate(const Instruction& instruction) {
  Decorations& target = decorations_[instruction[0]];
  switch (instruction[1]) {
  case spv::DecorationLinkageAttributes: {
    size_t index = 2;
    target.linkName = instruction.string(index);
    target.imported = instruction[index] == spv::LinkageTypeImport;
    break;
  }
  case newer::decorationHostAccess:
  case newer::decorationHostAccessDraft:
    target.hostName = instruction.stringAt(3);
    break;
  case spv::DecorationBuiltIn:
    target.builtIn = instruction[2];
    break;
  case spv::DecorationSpecId:
    target.specId = instruction[2];
    break;
  case spv::DecorationFPRoundingMode:
    if (instruction[2] > spv::FPRoundingModeRTN)
      invalid("there is no rounding mode {}", instruction[2]);
    target.rounding = instruction[2];
    break;
  case spv::DecorationAlignment:
    target.alignment = std::min(std::bit_ceil(uint64_t{instruction[2]}), maxAlignment);
    break;
  case spv::DecorationSaturatedConversion:
    target.saturated = true;
    break;
  case spv::DecorationCPacked:
    target.packed = true;
    break;
  case spv::DecorationConstant:
    target.constant = true;
    break;
  case spv::DecorationFuncParamAttr:
    target.byValue |= instruction[2] == spv::FunctionParameterAttributeByVal;
    break;
  case spv::DecorationVectorComputeFunctionINTEL:
    target.esimd = true;
    break;
  default:
    break;
  }
}

void Unit::declareVariable(const Instruction& instruction) {
  const Type& pointer = type(instruction[0]);
  const Decorations& decorated = decorations(instruction[1]);
  GlobalVariable variable{.id = instruction[1], .type = &pointee(pointer)};
  if (instruction.size() > 3) {
    variable.initialiser = &constant(instruction[3]);
    if (!sameLayout(*variable.initialiser->type, *variable.type))
      invalid("the initialiser's type is not the variable's");
  }

  const uint32_t storage = instruction[2];
  const bool readOnly = storage == spv::StorageClassUniformConstant || decorated.constant;
  if (decorated.builtIn) {
    variable.kind = GlobalVariable::Kind::BuiltIn;
    variable.builtIn = *decorated.builtIn;
  } else if (storage == spv::StorageClassWorkgroup) {
    variable.kind = GlobalVariable::Kind::Local;
  } else if (decorated.imported) {
    variable.kind = GlobalVariable::Kind::Imported;
  } else if (readOnly && !decorated.exported() && decorated.hostName.empty()) {
    variable.kind = GlobalVariable::Kind::Constant;
  } else if (readOnly || storage == spv::StorageClassCrossWorkgroup || storage == spv::StorageClassDeviceOnlyINTEL) {
    variable.kind = GlobalVariable::Kind::Device;
  } else {
    unsupported("a module-scope OpVariable in storage class {}", storage);
  }
  variables_.emplace(variable.id, variable);
  constants_[variable.id] = {.type = &pointer, .variable = variable.id};
}

uint64_t Unit::functionId(Id function) const {
  const std::string& name = decorations(function).linkName;
  const std::string digest = digestOf(name.empty() ? digest_ + std::to_string(function) : name);
  return functionIdTag << 48 | std::stoull(digest.substr(0, 12), nullptr, 16);
}

/// A function's address is that of a variable which holds its id. So a call through a stale or stray pointer is checked
/// like any other access, and kernels of other modules can call it too.
void Unit::declareFunctionPointer(const Instruction& instruction) {
  static const Type* const word =
      new Type{.kind = Type::Kind::Scalar, .scalar = int64Type, .size = 8, .alignment = 8, .leafCount = 1};
  const Type& pointer = type(instruction[0]);
  if (pointer.kind != Type::Kind::Pointer || !binary_.defines(instruction[2]))
    invalid("it needs a pointer type and a function");
  const Id variable = maxIdBound + instruction[2];
  addressedFunctions_.insert(instruction[2]);
  constants_[variable] = {.type = word, .bits = functionId(instruction[2])};
  variables_[variable] = {GlobalVariable::Kind::Device, variable, word, &constants_[variable]};
  constants_[instruction[1]] = {.type = &pointer, .variable = variable};
}

void Unit::applyExecutionMode(const Instruction& instruction) {
  const auto operand = [&](size_t index) {
    const bool isId = instruction.opcode == spv::OpExecutionModeId;
    return isId ? static_cast<uint32_t>(integer(instruction[index])) : instruction[index];
  };
  for (auto [found, end] = entryPointsOf_.equal_range(instruction[0]); found != end; ++found) {
    EntryPoint& entry = entryPoints_[found->second];
    if (instruction[1] == spv::ExecutionModeLocalSize || instruction[1] == spv::ExecutionModeLocalSizeId)
      entry.requiredGroupSize = {operand(2), operand(3), operand(4)};
    else if (instruction[1] == spv::ExecutionModeLocalSizeHint)
      entry.groupSizeHint = {operand(2), operand(3), operand(4)};
    else if (instruction[1] == spv::ExecutionModeSubgroupSize)
      entry.requiredSubGroupSize = operand(2);
    else if (instruction[1] == spv::ExecutionModeSharedLocalMemorySizeINTEL)
      entry.explicitLocalBytes = operand(2);
    else if (isDirectedRounding(instruction[1]))
      entry.roundsToNearest = false;
  }
}

void Unit::checkReferences(const Instruction& instruction) const {
  if (instruction.opcode == spv::OpEntryPoint && function(instruction[1]).body.empty())
    invalid("the kernel has no body");
  if (instruction.opcode == spv::OpConstantFunctionPointerINTEL && !unsupported_.contains(instruction[1]))
    function(instruction[2]);
  if (instruction.opcode == spv::OpTypePointer && !unsupported_.contains(instruction[2]))
    type(instruction[2]);
  // A module that was cut between two functions shows it only here.
  if (instruction.opcode == spv::OpDecorate && instruction[1] == spv::DecorationLinkageAttributes &&
      !binary_.defines(instruction[0]))
    rejectId(instruction[0], "a function or variable");
}

void Unit::rejectId(Id id, const char* expected) const {
  if (const auto found = unsupported_.find(id); found != unsupported_.end())
    unsupported("{}", found->second);
  if (!binary_.defines(id))
    invalid("%{} should be {}, but the module does not define it", id, expected);
  invalid("%{} is not {} at this point", id, expected);
}

const Function& Unit::function(Id id) const {
  const auto found = functions_.find(id);
  if (found == functions_.end())
    rejectId(id, "a function");
  return found->second;
}

const Decorations& Unit::decorations(Id id) const {
  static const Decorations* const none = new Decorations; // kernels are still built after static destructors have run
  const auto found = decorations_.find(id);
  return found != decorations_.end() ? found->second : *none;
}

InstructionSet Unit::instructionSet(Id id) const {
  const auto found = instructionSets_.find(id);
  if (found == instructionSets_.end())
    rejectId(id, "an instruction set");
  return found->second;
}

const std::string& Unit::name(Id id) const {
  const auto found = names_.find(id);
  return found != names_.end() ? found->second : decorations(id).linkName;
}

const Instruction* Unit::debugInstruction(Id id) const {
  const auto found = debugInstructions_.find(id);
  return found != debugInstructions_.end() ? found->second : nullptr;
}

} // namespace zesim::kernel::spirv
