#pragma once

#include "mockdriver/kernel/interface.h"
#include "mockdriver/model/schedule/command.h"

namespace zesim::model {

/// The judgement of a kernel's access to global memory.
enum class Verdict {
  Allowed,
  Outside,
  Freed,
  OtherDriver,
  Unreachable,
  NoAtomics,
  NoHostAtomics,
  NotResident,
  NotPermitted
};

/// What a launch did wrong, for the checker to put in words.
struct KernelFault {
  const Command& command;
  const kernel::KernelInfo& info;
  const kernel::Fault& fault;
  /// For a global access: why it was denied, and the allocation at or before the address, as they were then.
  Verdict verdict = Verdict::Outside;
  const Allocation* allocation = nullptr;
};

} // namespace zesim::model
