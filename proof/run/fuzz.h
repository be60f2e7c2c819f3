#pragma once

#include "proof/run/runner.h"

namespace zesim::proof {

struct FuzzRequest {
  /// The run ends at whichever limit comes first. With neither, it is defaultCases.
  std::optional<uint64_t> cases; ///< of all shards together
  std::optional<double> seconds;
  uint64_t seed = 0;
  unsigned shard = 1; ///< from 1
  unsigned shards = 1;
  unsigned jobs = 0; ///< 0: one for each core
  std::string outDirectory;
};

inline constexpr uint64_t defaultCases = 10'000;

struct Counterexample {
  uint64_t caseNumber = 0;
  Scenario scenario; ///< shrunk
  Failure failure;
};

struct FuzzProgress {
  uint64_t cases = 0, failedCases = 0;
  double seconds = 0;
};

struct FuzzResult : FuzzProgress {
  unsigned jobs = 0;
  Coverage coverage{};
  /// For each invariant that broke, the first case that broke it; in the order of their numbers.
  std::vector<Counterexample> counterexamples;
};

/// Runs a case and says what failed.
using Property = std::function<std::optional<Failure>(const Scenario&, Coverage&)>;

/// The adapter, on the simulator, does what the reference model does.
std::optional<Failure> adapterMatchesModel(const Scenario& scenario, Coverage& coverage);

/// Runs generated cases in child processes, then shrinks the failures. A crash or a hang ends the run early.
/// `progress` is called about once a second. The calling process must have one thread.
FuzzResult fuzz(const FuzzRequest& request, const Property& property = adapterMatchesModel,
                const std::function<void(const FuzzProgress&)>& progress = {});

} // namespace zesim::proof
