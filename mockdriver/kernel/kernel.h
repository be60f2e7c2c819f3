#pragma once

#include "mockdriver/kernel/program.h"

namespace zesim::kernel {

/// The program's variables must have been placed.
std::shared_ptr<Kernel> makeKernel(std::shared_ptr<const Program> program, KernelPlan plan, std::string cacheDirectory);

/// Whether a kernel from makeKernel reaches a function or variable of the part.
bool uses(const Kernel& kernel, const Part& part);

} // namespace zesim::kernel
