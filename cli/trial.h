#pragma once

#include "mockdriver/report/options.h"

namespace zesim::cli {

/// The conditions under which `zesim fuzz` runs a program. The machine has no faults: a correct program passes.
struct Trial {
  topology::Topology machine;
  std::vector<uint32_t> mask; ///< ascending positions of visible devices; empty: all
  report::Hierarchy hierarchy = report::Hierarchy::Default;
  report::Schedule schedule = report::Schedule::Late;
  uint64_t seed = 0;

  void applyTo(report::Options& options) const;
};

/// The same on every platform.
Trial generateTrial(uint64_t seed, uint64_t index);

/// Each is one step simpler. Taking one after another always ends.
std::vector<Trial> simplerTrials(const Trial& trial);

} // namespace zesim::cli
