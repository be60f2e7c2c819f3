#pragma once

#include "mockdriver/kernel/spirv/unit.h"
#include "mockdriver/kernel/translate/builder.h"

namespace zesim::kernel {

/// Follows a module's debug instructions, and marks what is built with the line of the user's source that it is from.
class SourceLines {
public:
  SourceLines(Builder& builder, std::vector<std::string>& lines);
  ~SourceLines();
  SourceLines(const SourceLines&) = delete;
  SourceLines& operator=(const SourceLines&) = delete;

  void beginFunction(LLVMValueRef function);
  /// To be shown every instruction of a function, before it is translated.
  void observe(const spirv::Unit& unit, const spirv::Instruction& instruction);

private:
  void update(const spirv::Unit& unit);
  void mark(uint32_t index, bool inLibrary);

  Builder& builder_;
  std::vector<std::string>& lines_;
  std::unordered_map<std::string, uint32_t> indices_;
  LLVMDIBuilderRef debugBuilder_;
  LLVMMetadataRef debugFile_;
  LLVMMetadataRef subprogram_ = nullptr;
  spirv::Id file_ = 0;
  uint64_t line_ = 0;
  spirv::Id inlinedAt_ = 0;
};

} // namespace zesim::kernel
