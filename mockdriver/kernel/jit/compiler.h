#pragma once

#include "mockdriver/kernel/abi.h"
#include "mockdriver/kernel/plan.h"

namespace zesim::kernel {

/// Makes machine code for this host. Thread-safe. Throws BuildError.
Code compile(const KernelPlan& plan, Variant variant);

/// The host's processor and its features, which that code depends on.
std::string hostDescription();

} // namespace zesim::kernel
