#pragma once

#include "proof/generate/dice.h"
#include "proof/oracle/profile.h"
#include "proof/steps/steps.h"

namespace zesim::proof {

/// Numbers that differ by this have the same mode and pooling, so that one loaded runtime can serve their cases.
/// It is a prime, so that each shard sees all settings unless their count is a multiple of it.
inline constexpr uint64_t settingsPeriod = 7;

Start generateStart(Dice& dice, const Profile& profile, uint64_t number);

/// `start`, then about `length` steps that dwell on a few of the machine's devices, some with a driver fault.
std::vector<Step> generateSteps(Dice& dice, const topology::Topology& machine, const Profile& profile,
                                const Start& start, size_t length);

} // namespace zesim::proof
