#pragma once

#include "mockdriver/base/thread_local.h"
#include "mockdriver/host/running_test.h"
#include "support/ze_names.h"

#include <cstdint>
#include <span>
#include <vector>

namespace zesim::host {

/// Return addresses of the program's frames, innermost first. Stacks are interned and never freed.
struct Stack {
  std::vector<uintptr_t> frames;
};

/// Where the program did something.
struct Site {
  Function function = Function::Count; ///< Count: outside any Level Zero call
  const Stack* stack = nullptr;
  const std::string* test = nullptr; ///< that was running then
};

/// An argument, kept raw so that only a finding pays for formatting it.
struct Argument {
  enum class Type : uint8_t { Omitted, Handle, Address, Wide, Number };
  Type type = Type::Omitted;
  uint64_t value = 0;
};

/// The Level Zero call that a thread is in. It lives on that thread's stack.
class Call {
public:
  /// `frame` is the entry point's canonical frame address: the program's frames lie above it.
  Call(Function function, const void* frame, std::span<const Argument> arguments)
      : function_(function), frame_(frame), arguments_(arguments), outer_(current_) {
    current_ = this;
  }
  ~Call() { current_ = outer_; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// Null on the simulator's own threads.
  static Call* current() { return current_; }

  Function function() const { return function_; }
  std::span<const Argument> arguments() const { return arguments_; }
  /// Captures the stack when first asked.
  Site site();
  /// Its site then has no stack.
  void forgoStack() { frame_ = nullptr; }

private:
  ZESIM_THREAD_LOCAL static inline Call* current_ = nullptr;

  Function function_;
  const void* frame_;
  std::span<const Argument> arguments_;
  Call* outer_;
  const Stack* stack_ = nullptr;
};

/// The site of the current call; an empty one outside any.
inline Site here() {
  if (!Call::current())
    return {};
  Site site = Call::current()->site();
  site.test = runningTest();
  return site;
}

/// For a signal handler: the stack of the code that was interrupted.
Stack interruptedStack();
/// The same without allocating. Returns the number of frames.
size_t interruptedStack(std::span<uintptr_t> frames);

} // namespace zesim::host
