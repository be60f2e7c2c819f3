#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <system_error>

/// Running cases in child processes, so that a crash or a hang is one more failure to report.
namespace zesim::proof {

/// A value that a process and the children it forks later all see. It must hold no pointers. It starts as zeros.
template <class Value>
class Shared {
public:
  Shared() {
    void* memory = mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
    value_ = new (memory) Value;
  }
  ~Shared() { munmap(value_, sizeof(Value)); }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;

  Value* operator->() const { return value_; }
  Value& operator*() const { return *value_; }

private:
  Value* value_;
};

/// How a child ended before its work was done.
struct Accident {
  std::string name; ///< "SIGSEGV", "hang", "exit"
  std::string description;
};
inline constexpr std::string_view hang = "hang";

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
  /// Once it has ended: how, unless `work` returned. If that threw SetupError, so does this.
  std::optional<Accident> accident() const;

private:
  struct Ending {
    bool returned, threw;
    std::array<char, 4000> error;
  };

  [[noreturn]] void runAsChild(const std::function<void()>& work) noexcept;
  bool reap(bool block);

  Shared<Ending> ending_;
  pid_t pid_;
  std::optional<int> status_;
};

using Patience = std::chrono::milliseconds;
/// A step takes well under a millisecond, or a second where it compiles a kernel or moves the most that it can.
inline constexpr Patience fullPatience{10'000};
/// For when hangs are known to be about, and each would take the full time. Its verdicts have to be confirmed.
inline constexpr Patience littlePatience{50};

/// In a child: ends it, as hung, unless this is called again in time. Zero calls it off.
void restartWatchdog(Patience patience);
/// In a child: sends its standard output and error nowhere.
void discardOutput();

} // namespace zesim::proof
