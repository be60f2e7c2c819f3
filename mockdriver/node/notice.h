#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace zesim::node {

/// A moment on the host's monotonic clock, in nanoseconds. All processes read the same clock.
using Stamp = uint64_t;
inline constexpr Stamp never = UINT64_MAX;

inline Stamp stampOf(std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now()) {
  return static_cast<Stamp>(std::chrono::nanoseconds(time.time_since_epoch()).count());
}

/// Raises a stamp that several processes write.
inline void advance(std::atomic<Stamp>& stamp, Stamp to) {
  for (Stamp old = stamp; old < to && !stamp.compare_exchange_weak(old, to);) {
  }
}

/// A value in a shared file, under a sequence lock: nobody waits for anybody. It starts as zeros. A process that is
/// killed while it writes leaves this one notice unusable.
template <class Value>
class Notice {
public:
  static_assert(std::is_trivially_copyable_v<Value>);

  /// Lets `change` fill in the value, if this is still the edition and nobody is writing. Gives the new edition.
  template <class Change>
  std::optional<uint64_t> rewrite(uint64_t edition, const Change& change) {
    if (edition % 2 != 0 || !sequence_.compare_exchange_strong(edition, edition + 1))
      return std::nullopt;
    change(value_);
    return sequence_ = edition + 2;
  }
  template <class Change>
  std::optional<uint64_t> write(const Change& change) {
    return rewrite(sequence_, change);
  }

  /// It may be torn, so it serves only to decide against a `read`.
  const Value& glance() const { return value_; }

  /// Nothing while another process writes.
  std::optional<Value> read() const {
    const uint64_t before = sequence_;
    const Value copy = value_;
    std::atomic_thread_fence(std::memory_order_acquire);
    return before % 2 == 0 && sequence_ == before ? std::optional(copy) : std::nullopt;
  }

private:
  std::atomic<uint64_t> sequence_;
  Value value_;
};

} // namespace zesim::node
