#pragma once

#include <cstdint>

namespace zesim::base {

/// Addresses or offsets from `begin` up to, but not including, `end`.
struct Range {
  uintptr_t begin = 0, end = 0;

  bool operator==(const Range&) const = default;
  uint64_t size() const { return end - begin; }
  bool contains(uintptr_t address) const { return address >= begin && address < end; }
  bool covers(Range other) const { return other.begin >= begin && other.end <= end; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  /// The part that lies in `other`, which must overlap it.
  Range within(Range other) const {
    return {begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
  }
  /// The distance is added modulo 2^64.
  Range movedBy(uint64_t distance) const { return {begin + distance, end + distance}; }
};

inline constexpr Range everywhere{0, UINTPTR_MAX};

/// The range of `size` bytes at `pointer`, cut short at the end of the address space.
inline Range rangeAt(const void* pointer, uint64_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(pointer);
  return {begin, size > UINTPTR_MAX - begin ? UINTPTR_MAX : begin + size};
}

inline uint64_t roundUp(uint64_t value, uint64_t powerOfTwo) {
  return (value + powerOfTwo - 1) & -powerOfTwo;
}

} // namespace zesim::base
