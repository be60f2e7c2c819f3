#pragma once

#include "mockdriver/base/assert.h"
#include "mockdriver/base/thread_local.h"

#include <mutex>

#ifdef __clang__
#define ZESIM_THREAD_SAFETY(attribute) __attribute__((attribute))
#else
#define ZESIM_THREAD_SAFETY(attribute)
#endif

/// On a function: its caller must hold the machine's lock.
#define ZESIM_NEEDS_LOCK ZESIM_THREAD_SAFETY(requires_capability(::zesim::base::machineLock))
/// On a data member: only code that holds the machine's lock may name it.
#define ZESIM_GUARDED ZESIM_THREAD_SAFETY(guarded_by(::zesim::base::machineLock))

namespace zesim::base {

/// What clang's -Wthread-safety tracks. It cannot tell that two references lead to one lock, and a thread never holds
/// those of two machines, so this stands for them all.
struct ZESIM_THREAD_SAFETY(capability("mutex")) MachineLock {};
inline MachineLock machineLock;

/// A machine's lock. It knows whether the calling thread holds it.
class Lock {
public:
  void lock() {
    mutex_.lock();
    held_ = this;
  }
  void unlock() {
    held_ = nullptr;
    mutex_.unlock();
  }

  bool isHeld() const { return held_ == this; }
  /// For a function whose callers are not annotated: checks at run time, and tells the analysis.
  void assertHeld() const ZESIM_THREAD_SAFETY(assert_capability(machineLock)) { ZESIM_ASSERT(isHeld()); }

  /// Runs `work` with the lock dropped. The analysis takes a lambda to hold no lock, and so checks its body.
  template <class Work>
  auto without(const Work& work) {
    assertHeld();
    unlock();
    const Retake retake{*this};
    return work();
  }

  /// Lends the mutex to `wait`, which passes it to a condition variable.
  template <class Wait>
  void sleep(const Wait& wait) {
    assertHeld();
    std::unique_lock lent(mutex_, std::adopt_lock);
    held_ = nullptr;
    wait(lent);
    held_ = this;
    lent.release();
  }

  /// Where a thread that is blocked on the lock sleeps.
  const std::mutex& mutex() const { return mutex_; }

private:
  struct Retake {
    ~Retake() { lock.lock(); }
    Lock& lock;
  };

  ZESIM_THREAD_LOCAL static inline const Lock* held_ = nullptr;
  std::mutex mutex_;
};

/// Holds a machine's lock for a scope.
class ZESIM_THREAD_SAFETY(scoped_lockable) Locked {
public:
  explicit Locked(Lock& lock) ZESIM_THREAD_SAFETY(acquire_capability(machineLock)) : lock_(lock) { lock.lock(); }
  ~Locked() ZESIM_THREAD_SAFETY(release_capability()) { lock_.unlock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

private:
  Lock& lock_;
};

} // namespace zesim::base
