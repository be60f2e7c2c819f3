#include "mockdriver/kernel/translate/source_lines.h"

#include <llvm-c/DebugInfo.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

namespace zesim::kernel {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Unit;

constexpr size_t firstOperand = 4; // of OpExtInst, after its type, result, set and number
constexpr unsigned maxInliningDepth = 100;

bool isLibraryHeader(std::string_view path) {
  for (const std::string_view folder : {"/include/sycl/", "/include/syclcompat/", "/include/CL/", "/include/c++/"})
    if (path.find(folder) != std::string_view::npos)
      return true;
  return false;
}

// Debug information only ever adds a line to a finding, so whatever is wrong with it reads as zero.

uint32_t operand(const Instruction* instruction, size_t index) {
  const bool present = instruction != nullptr && firstOperand + index < instruction->size();
  return present ? instruction->operands[firstOperand + index] : 0;
}

uint64_t number(const Unit& unit, const Instruction& instruction, size_t index) {
  if (unit.instructionSet(instruction[2]) == spirv::InstructionSet::DebugInfo)
    return operand(&instruction, index);
  const spirv::Constant* constant = unit.findConstant(operand(&instruction, index));
  return constant != nullptr ? constant->bits : 0;
}

/// DPC++ names the file's string where the specification wants a DebugSource.
Id fileOfSource(const Unit& unit, Id source) {
  const Instruction* instruction = unit.debugInstruction(source);
  return instruction != nullptr ? operand(instruction, 0) : source;
}

Id fileOfScope(const Unit& unit, Id scope) {
  const Instruction* instruction = unit.debugInstruction(scope);
  const bool isFunction = instruction != nullptr && instruction->size() > firstOperand &&
                          (*instruction)[3] == NonSemanticShaderDebugInfo100DebugFunction;
  return fileOfSource(unit, operand(instruction, isFunction ? 2 : 0));
}

} // namespace

SourceLines::SourceLines(Builder& builder, std::vector<std::string>& lines)
    : builder_(builder), lines_(lines), debugBuilder_(LLVMCreateDIBuilder(builder.module())),
      debugFile_(LLVMDIBuilderCreateFile(debugBuilder_, "kernel", 6, "", 0)) {
  LLVMDIBuilderCreateCompileUnit(debugBuilder_, LLVMDWARFSourceLanguageOpenCL, debugFile_, "", 0, 0, "", 0, 0, "", 0,
                                 LLVMDWARFEmissionNone, 0, 0, 0, "", 0, "", 0);
}

SourceLines::~SourceLines() {
  LLVMDIBuilderFinalize(debugBuilder_);
  LLVMDisposeDIBuilder(debugBuilder_);
}

void SourceLines::beginFunction(LLVMValueRef function) {
  LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(debugBuilder_, debugFile_, nullptr, 0, LLVMDIFlagZero);
  subprogram_ = LLVMDIBuilderCreateFunction(debugBuilder_, debugFile_, "", 0, "", 0, debugFile_, 0, type, 1, 1, 0,
                                            LLVMDIFlagZero, 0);
  LLVMSetSubprogram(function, subprogram_);
  file_ = inlinedAt_ = 0;
  mark(0, true);
}

void SourceLines::observe(const Unit& unit, const Instruction& instruction) {
  if (instruction.opcode == spv::OpLine && instruction.size() > 1) {
    file_ = instruction[0];
    line_ = instruction[1];
    return update(unit);
  }
  if (instruction.opcode != spv::OpExtInst)
    return;
  const spirv::InstructionSet set = unit.instructionSet(instruction[2]);
  if (set != spirv::InstructionSet::DebugInfo && set != spirv::InstructionSet::ShaderDebugInfo)
    return;
  // The two sets number these instructions alike.
  if (instruction[3] == NonSemanticShaderDebugInfo100DebugLine) {
    file_ = fileOfSource(unit, operand(&instruction, 0));
    line_ = number(unit, instruction, 1);
    update(unit);
  } else if (instruction[3] == NonSemanticShaderDebugInfo100DebugScope) {
    inlinedAt_ = operand(&instruction, 1);
    update(unit);
  }
}

void SourceLines::update(const Unit& unit) {
  Id file = file_;
  uint64_t line = line_;
  const Instruction* call = unit.debugInstruction(inlinedAt_);
  for (unsigned depth = 0; call != nullptr && depth < maxInliningDepth && isLibraryHeader(unit.name(file)); ++depth) {
    const size_t scope = unit.debugInstruction(operand(call, 1)) != nullptr ? 1 : 2; // newer sets put a column first
    line = number(unit, *call, 0);
    file = fileOfScope(unit, operand(call, scope));
    call = unit.debugInstruction(operand(call, scope + 1));
  }
  const std::string& path = unit.name(file);
  if (path.empty() || line == 0)
    return mark(0, true);
  const std::string text = fmt::format("{}:{}", path, line);
  const auto [entry, added] = indices_.try_emplace(text, static_cast<uint32_t>(lines_.size()));
  if (added)
    lines_.push_back(text);
  mark(entry->second, isLibraryHeader(path));
}

void SourceLines::mark(uint32_t index, bool inLibrary) {
  const unsigned column = inLibrary ? libraryColumn : 0;
  LLVMSetCurrentDebugLocation2(
      builder_.raw(), LLVMDIBuilderCreateDebugLocation(builder_.context(), index, column, subprogram_, nullptr));
}

} // namespace zesim::kernel
