#pragma once

#include "proof/steps/outcome.h"
#include "proof/steps/violation.h"

namespace zesim::proof {

/// Adds what the step's `expect` finds wrong, except where one of the violations says the same.
void checkExpectations(const topology::Topology& machine, const Step& step, const Reply& reply, const Traffic& traffic,
                       Violations& violations);

} // namespace zesim::proof
