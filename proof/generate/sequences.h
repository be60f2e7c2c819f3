#pragma once

#include "proof/generate/dice.h"
#include "proof/steps/steps.h"

namespace zesim::proof {

Start generateStart(Dice& dice);

/// `start`, then up to `length` steps that dwell on a few of the machine's devices, some with a driver fault.
std::vector<Step> generateSteps(Dice& dice, const topology::Topology& machine, const Start& start, size_t length);

} // namespace zesim::proof
