#pragma once

#include "mockdriver/kernel/check/atomic_alignment.h"
#include "mockdriver/kernel/check/footprint.h"

#include <tuple>

namespace zesim::kernel {

/// An object of every check. Each member passes its call, which AccessCheck describes, to those that are enabled.
class CheckList {
public:
  void enable(Checks checks) { enabled_ = checks; }

  bool watches(uint64_t address) {
    bool any = false;
    forEachEnabled([&](const auto& check) { any |= check.watches(address); });
    return any;
  }
  void accessed(const MemoryAccess& access, const auto& report) {
    forEachEnabled([&](auto& check) { check.accessed(access, report); });
  }
  void take(CheckList& other) {
    forEachEnabled([&]<class One>(One& check) { check.take(std::get<One>(other.all_)); });
  }
  void finish(Outcome& outcome) {
    forEachEnabled([&](const auto& check) { check.finish(outcome); });
  }

private:
  template <class Visit>
  void forEachEnabled(const Visit& visit) {
    std::apply([&](auto&... check) { ((enabled_.has(check.id) ? visit(check) : void()), ...); }, all_);
  }

  Checks enabled_;
  std::tuple<AtomicAlignmentCheck, FootprintCheck> all_;
};

} // namespace zesim::kernel
