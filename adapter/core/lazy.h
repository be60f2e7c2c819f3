#pragma once

#include <atomic>
#include <mutex>

namespace zesim::adapter {

/// A value that is computed on first use, by one thread. If that throws, the next use tries again.
template <class T>
class Lazy {
public:
  template <class Compute>
  const T& get(Compute compute) const {
    if (!ready_.load(std::memory_order_acquire)) {
      const std::lock_guard lock(mutex_);
      if (!ready_.load(std::memory_order_relaxed)) {
        value_ = compute();
        ready_.store(true, std::memory_order_release);
      }
    }
    return value_;
  }

private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> ready_{false};
  mutable T value_{};
};

} // namespace zesim::adapter
