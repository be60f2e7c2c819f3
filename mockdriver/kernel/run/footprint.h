#pragma once

#include "mockdriver/kernel/interface.h"

namespace zesim::kernel {

/// A set of addresses, with a bit for each byte of the pages that it touches.
class ByteSet {
public:
  void add(uint64_t address, uint64_t size);
  /// Leaves the other set empty.
  void take(ByteSet& other);
  std::vector<Range> ranges() const;

private:
  static constexpr uint64_t pageBytes = 4096;
  using Page = std::array<uint64_t, pageBytes / 64>;

  std::map<uint64_t, Page> pages_;
  uint64_t latestNumber_ = 0;
  Page* latest_ = nullptr;
};

} // namespace zesim::kernel
