#pragma once

#include "mockdriver/kernel/floating_point.h"

#include <shared_mutex>

namespace zesim::kernel {

/// A scope in which a thread uses LLVM. Scopes do not nest.
///
/// LLVM folds some constants with the host's arithmetic, so the program's floating-point mode is set aside. It also has
/// locks and lazy tables of its own, so a fork waits until no thread is in such a scope.
class CompilerAtWork {
public:
  static void beforeFork() { gate_->lock(); }
  static void afterFork(bool inChild) {
    gate_->unlock(); // in the child only so that a program's ThreadSanitizer does not take it for held
    if (inChild)     // the old one knows its owner by a thread id, and counts waiters that the child lacks
      gate_ = new std::shared_mutex;
  }

private:
  static inline std::shared_mutex first_;
  static inline std::shared_mutex* gate_ = &first_;

  std::shared_lock<std::shared_mutex> inside_{*gate_};
  DefaultFloatingPoint floatingPoint_;
};

} // namespace zesim::kernel
