#pragma once

#include "mockdriver/kernel/check/access_check.h"

#include <fmt/core.h>

#include <utility>

namespace zesim::kernel {

/// Finds an atomic access whose address is not a multiple of its size.
class AtomicAlignmentCheck : public AccessCheck {
public:
  static constexpr Check id = Check::AtomicAlignment;

  void accessed(const MemoryAccess& access, const auto& report) {
    if (isAtomic(access.access) && (access.address & (access.size - 1)) != 0 && !std::exchange(reported_, true))
        [[unlikely]]
      report(explain(access));
  }
  void take(AtomicAlignmentCheck& other) { other.reported_ = false; }

private:
  [[gnu::cold]] static Fault explain(MemoryAccess access) {
    return access.fault(Fault::Kind::Misaligned,
                        fmt::format("{:#x}, which is not a multiple of {}", access.address, access.size));
  }

  bool reported_ = false; ///< only the first counts, so the others need no words
};

} // namespace zesim::kernel
