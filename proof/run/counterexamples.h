#pragma once

#include "proof/run/fuzz.h"

namespace zesim::proof {

/// How often a scenario with threads is run before it counts as having passed.
inline constexpr unsigned attemptsWithThreads = 50;

struct Counterexample {
  uint64_t caseNumber = 0;
  Scenario scenario; ///< shrunk
  Failure failure;
  bool waived = false;
  bool replays = true; ///< if not, the scenario is the whole case, which failed once
};

/// Shrinks each sighting, and leaves out those that turn out to be one fault with another. In the order of their cases.
/// The calling process must have one thread. Throws SetupError.
std::vector<Counterexample> counterexamplesOf(const std::vector<Sighting>& sightings, const FuzzRequest& request,
                                              const Profile& profile, const Property& property);

} // namespace zesim::proof
