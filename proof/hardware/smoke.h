#pragma once

#include "proof/run/runner.h"

/// The properties' operations and invariants on an installed driver, where links are trusted only once data arrives.
namespace zesim::proof {

struct SmokeCheck {
  std::string name;
  std::vector<std::pair<Failure, Scenario>> failures; ///< each with the scenario that it showed in
  double seconds = 0;
};

struct PairCheck : SmokeCheck {
  std::string_view route; ///< how bytes travel: "direct", "staged", ...
  /// Bytes per second, by the host's clock, of copies on the accessor's queue from and to the owner's memory.
  std::optional<double> readSpeed, writeSpeed;
};

/// Tiles take the place of their cards. Every pair has both orders, and each device is paired with itself.
/// Only zesim's adapter is given the pairs of two platforms.
std::vector<PeerPair> smokePairs(const topology::Topology& machine, const Profile& profile);

/// Queries the pair and, in each residency mode that the subject has, copies `bytes` each way and moves a buffer.
PairCheck checkPair(const topology::Topology& machine, const Subject& subject, const PeerPair& pair, uint64_t bytes);

/// Runs generated steps, with injected faults where the subject allows.
SmokeCheck checkSequences(const topology::Topology& machine, const Subject& subject, uint64_t cases, uint64_t seed);

} // namespace zesim::proof
