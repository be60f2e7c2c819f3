#pragma once

#include "proof/oracle/profile.h"
#include "proof/steps/steps.h"

#include <functional>

/// Random scenarios, and how they are shrunk.
namespace zesim::proof {

/// Case `number` (from 1) of a seed: the same in every process and shard. It has one start, its first step.
Scenario generateCase(uint64_t seed, uint64_t number, const Profile& profile = {});

/// With so many threads and rounds that a race inside an adapter is likely to show.
inline Threads crowded(const Threads& threads) {
  return {8, 100, threads.steps};
}

/// Simplifies a generated case for as long as `stillFails` holds. It stays one that could be generated for the profile.
Scenario shrinkCase(Scenario scenario, const Profile& profile, const std::function<bool(const Scenario&)>& stillFails);

} // namespace zesim::proof
