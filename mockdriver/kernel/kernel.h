#pragma once

#include "mockdriver/kernel/program.h"

namespace zesim::kernel {

/// The program's variables must have been placed.
std::shared_ptr<Kernel> makeKernel(std::shared_ptr<const Program> program, KernelPlan plan, std::string cacheDirectory);

} // namespace zesim::kernel
