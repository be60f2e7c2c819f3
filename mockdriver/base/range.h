#pragma once

#include <cstdint>

namespace zesim::base {

/// Addresses or offsets from `begin` up to, but not including, `end`.
struct Range {
  uintptr_t begin = 0, end = 0;
  uint64_t size() const { return end - begin; }
  bool contains(uintptr_t address) const { return address >= begin && address < end; }
  bool covers(Range other) const { return other.begin >= begin && other.end <= end; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

/// The range of `size` bytes at `pointer`, cut short at the end of the address space.
inline Range rangeAt(const void* pointer, uint64_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(pointer);
  return {begin, size > UINTPTR_MAX - begin ? UINTPTR_MAX : begin + size};
}

} // namespace zesim::base
