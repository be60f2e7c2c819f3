#pragma once

#include "proof/oracle/waivers.h"
#include "proof/run/runner.h"

namespace zesim::proof {

struct FuzzRequest {
  /// The run ends at whichever limit comes first. With neither, it is defaultCases.
  std::optional<uint64_t> cases; ///< of all shards together
  std::optional<double> seconds;
  uint64_t seed = 0;
  unsigned shard = 1; ///< from 1
  unsigned shards = 1;
  unsigned jobs = 0;           ///< 0: one for each core
  std::vector<Waiver> waivers; ///< those that concern the subject
};

inline constexpr uint64_t defaultCases = 10'000;

/// A case in which a fault showed.
struct Sighting {
  uint64_t caseNumber = 0;
  Failure failure;
  bool waived = false;
  bool hurried = false; ///< a hang that was called after little patience, and may be a busy host
};

struct FuzzProgress {
  uint64_t cases = 0;
  uint64_t failedCases = 0; ///< those with a fault that is not waived
  double seconds = 0;
};

struct FuzzResult : FuzzProgress {
  unsigned jobs = 0;
  Coverage coverage{};
  /// For each distinct fault, the simplest case that had it.
  std::vector<Sighting> sightings;
  std::vector<bool> waiversUsed;
};

/// Runs generated cases in child processes. A fault, even a crash or a hang, costs no more than its case.
/// `progress` is called about once a second. The calling process must have one thread. Throws SetupError.
FuzzResult fuzz(const FuzzRequest& request, const Subject& subject, const Property& property,
                const std::function<void(const FuzzProgress&)>& progress = {});

} // namespace zesim::proof
