#pragma once

#include "mockdriver/kernel/interface.h"
#include "mockdriver/model/objects/core.h"

/// The way to the kernel compiler, and what it is told of the machine.
namespace zesim::model {

/// Loads libze_sim_kernel.so if this is the first time, with the lock dropped. Throws kernel::BuildError if it cannot.
const kernel::Library& kernelLibrary(Core& core);

kernel::Target targetOf(const Core& core, const Device& device);
/// What the machine's kernels are compiled and launched with.
kernel::Checks checksOf(const Core& core);

/// Reports why a module or kernel cannot be built.
void reportBuildError(const Core& core, const kernel::BuildError& error);

} // namespace zesim::model
