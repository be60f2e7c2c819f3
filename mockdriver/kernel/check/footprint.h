#pragma once

#include "mockdriver/kernel/check/access_check.h"

#include <algorithm>
#include <utility>

namespace zesim::kernel {

/// A set of addresses. Long runs of bytes are kept as such, and the rest as a bit for each byte of their pages.
class ByteSet {
public:
  void add(uint64_t address, uint64_t size) {
    for (Range& run : growing_)
      if (address >= run.begin && address <= run.end) {
        run.end = std::max(run.end, address + size);
        return;
      }
    keep(std::exchange(growing_[nextToEnd_++ % growing_.size()], {address, address + size}));
  }
  /// Leaves the other set empty.
  void take(ByteSet& other);
  /// Of what it has taken from others.
  std::vector<Range> ranges() const;

private:
  static constexpr uint64_t pageBytes = 4096;
  static constexpr size_t recentPages = 61; ///< a prime, since arrays are often a power of two apart
  using Page = std::array<uint64_t, pageBytes / 64>;

  void keep(Range run);

  std::array<Range, 4> growing_{};
  size_t nextToEnd_ = 0;
  std::map<uint64_t, uint64_t> longRuns_; ///< the end of each, by its start; they may overlap
  std::map<uint64_t, Page> pages_;
  struct Recent {
    uint64_t number = 0;
    Page* page = nullptr;
  };
  std::vector<Recent> recent_; ///< by number, modulo `recentPages`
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
