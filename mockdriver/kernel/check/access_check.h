#pragma once

#include "mockdriver/kernel/abi.h"

namespace zesim::kernel {

/// One work-item's access.
struct MemoryAccess {
  uint64_t address = 0;
  uint64_t size = 0;
  Access access{};

  Fault fault(Fault::Kind kind, std::string detail) const { return {kind, access, address, size, std::move(detail)}; }
};

/// The base of a Check's class, which names it in `static constexpr Check id` and hides the members that it needs.
/// Nothing is virtual, since a check may run for every access.
///
/// A launch has an object of the class for each Group, which one thread uses for work-groups in ascending order, and
/// one more that gathers what those saw.
struct AccessCheck {
  /// Whether it must see every access to the global memory at the address. They then leave generated code, which is
  /// slow. Without this, only atomics are sure to be seen. Local and private memory cannot be watched.
  static bool watches(uint64_t /*address*/) { return false; }
  /// Called for an access that is in bounds, before it happens. `report(Fault)` notes a fault, and the launch goes on.
  void accessed(const MemoryAccess& /*access*/, const auto& /*report*/) {}
  /// Takes what a Group's object saw, and leaves that one ready for another launch.
  void take(AccessCheck& /*other*/) {}
  /// Called on the object that gathers, when the launch has ended.
  void finish(Outcome& /*outcome*/) const {}
};

} // namespace zesim::kernel
