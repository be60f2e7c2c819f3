#pragma once

#include "mockdriver/kernel/abi.h"

namespace llvm::orc {
class JITDylib;
}

namespace zesim::kernel {

/// A kernel's machine code, linked into the process for as long as this lives. Thread-safe. Throws BuildError.
class LoadedCode {
public:
  explicit LoadedCode(const std::string& object);
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  PassFunction pass() const { return pass_; }

private:
  llvm::orc::JITDylib* library_;
  PassFunction pass_ = nullptr;
};

/// For a fork, so that the child finds ORC's own locks free.
void lockLinker();
void unlockLinker();

} // namespace zesim::kernel
