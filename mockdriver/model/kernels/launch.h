#pragma once

#include "mockdriver/model/kernels/kernel.h"
#include "mockdriver/model/work/command_list.h"

/// The operations that run kernels. Each checks its kernels for the list, and copies their settings.
namespace zesim::model {

struct LaunchShape {
  kernel::Extent groupCount{};
  bool cooperative = false; ///< all its groups must be able to run at once
};

struct LaunchedKernel {
  std::shared_ptr<const Kernel> kernel; ///< for its code and modules; the program may change or destroy it
  KernelSettings settings;
  LaunchShape shape;
};

std::shared_ptr<Operation> makeLaunch(const CommandList& list, const Kernel& kernel, LaunchShape shape);
/// Null unless the operation is one that makeLaunch made.
const LaunchedKernel* launchedBy(const Operation* operation);

/// Each kernel's group count, and how many of the kernels run (all, if that is null), are read when the launch runs.
std::shared_ptr<Operation> makeIndirectLaunch(const CommandList& list, std::span<const Kernel* const> kernels,
                                              const ze_group_count_t* groupCounts, const uint32_t* kernelCount);

} // namespace zesim::model
