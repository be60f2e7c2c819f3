#pragma once

#include "proof/run/runner.h"

/// The properties' operations and invariants on an installed driver, where links are trusted only once data arrives.
namespace zesim::proof {

struct SmokeCheck {
  std::string name;
  std::optional<Failure> failure;
  Scenario scenario; ///< the one that failed
  double seconds = 0;
};

struct PairCheck : SmokeCheck {
  std::string_view route; ///< how bytes travel: "direct", "staged", ...
  /// Bytes per second, by the host's clock, of copies on the accessor's queue from and to the owner's memory.
  std::optional<double> readSpeed, writeSpeed;
};

/// Tiles take the place of their cards. Every pair has both orders, and each device is paired with itself.
std::vector<PeerPair> smokePairs(const topology::Topology& machine);

/// Queries the pair and, in both residency modes, copies `bytes` each way and moves a buffer.
PairCheck checkPair(const topology::Topology& machine, const Driver& driver, const PeerPair& pair, uint64_t bytes);

/// Runs generated steps, with injected faults, until one sequence fails.
SmokeCheck checkSequences(const topology::Topology& machine, const Driver& driver, uint64_t cases, uint64_t seed);

} // namespace zesim::proof
