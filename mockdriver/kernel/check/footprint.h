#pragma once

#include "mockdriver/kernel/check/access_check.h"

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

/// Records the bytes of global memory that a launch touches, from which the driver finds races with other commands.
class FootprintCheck : public AccessCheck {
public:
  static constexpr Check id = Check::Footprint;

  static bool watches(uint64_t address) { return isGlobal(address); }
  void accessed(const MemoryAccess& access, const auto& /*report*/) {
    if (isGlobal(access.address))
      touched_[static_cast<size_t>(access.access)].add(access.address, access.size);
  }
  void take(FootprintCheck& other);
  void finish(Outcome& outcome) const;

private:
  std::array<ByteSet, accessKinds> touched_;
};

} // namespace zesim::kernel
