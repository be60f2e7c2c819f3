#pragma once

#include "mockdriver/kernel/abi.h"

#include <functional>
#include <memory>

namespace llvm::orc {
class JITDylib;
}

namespace zesim::kernel {

/// A kernel's machine code, linked into the process for as long as this lives. Thread-safe. Throws BuildError.
class LoadedCode {
public:
  explicit LoadedCode(Code code);
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  /// Without its object file.
  const Code& code() const { return code_; }
  PassFunction pass() const { return pass_; }

private:
  Code code_;
  llvm::orc::JITDylib* library_;
  PassFunction pass_ = nullptr;
};

/// For a fork, so that the child finds ORC's own locks free.
void lockLinker();
void unlockLinker();

/// For a process that has no cache on disk: the latest few kernels stay loaded, and are not compiled again.
std::shared_ptr<const LoadedCode> loadOrRecall(const std::string& identity, const std::function<Code()>& compile);

} // namespace zesim::kernel
