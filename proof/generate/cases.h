#pragma once

#include "proof/steps/steps.h"

#include <functional>

/// Random scenarios, generated and shrunk through rapidcheck.
namespace zesim::proof {

/// Case `number` (from 1) of a seed: the same in every process and shard.
Scenario generateCase(uint64_t seed, uint64_t number);

/// Simplifies the case for as long as `stillFails` holds.
Scenario shrinkCase(uint64_t seed, uint64_t number, const std::function<bool(const Scenario&)>& stillFails);

} // namespace zesim::proof
