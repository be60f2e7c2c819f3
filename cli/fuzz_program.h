#pragma once

#include "cli/launch.h"

namespace zesim::cli {

struct FuzzPlan {
  std::optional<uint64_t> cases;
  std::optional<double> seconds;
  uint64_t seed = 0;
  unsigned shard = 1, shards = 1;
  std::string outDirectory; ///< empty: the working directory
};

/// Runs the program on generated machines, then shrinks and writes each distinct failure. Returns the exit status.
int fuzzProgram(Launch launch, const FuzzPlan& plan);

} // namespace zesim::cli
