#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <cerrno>
#include <functional>
#include <new>
#include <optional>
#include <system_error>

/// Running cases in child processes, so that a crash or a hang is one more failure to report.
namespace zesim::proof {

/// A value that a process and the children it forks later all see. It must hold no pointers.
template <class Value>
class Shared {
public:
  Shared() {
    void* memory = mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
    value_ = new (memory) Value();
  }
  ~Shared() { munmap(value_, sizeof(Value)); }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;

  Value* operator->() const { return value_; }
  Value& operator*() const { return *value_; }

private:
  Value* value_;
};

/// A forked process. It is killed when this object or the parent ends. The parent must have one thread.
class Child {
public:
  /// Throws std::system_error.
  explicit Child(const std::function<void()>& work);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  bool hasEnded() { return reap(false); }
  void wait() { reap(true); }
  /// Once it has ended: how, unless `work` returned.
  std::optional<std::string> accident() const;

private:
  bool reap(bool block);

  pid_t pid_;
  std::optional<int> status_;
};

/// In a child: ends it, as hung, unless this is called again in time.
void restartWatchdog();

} // namespace zesim::proof
