#pragma once

#include "mockdriver/kernel/interface.h"
#include "mockdriver/model/objects/misuse.h"
#include "mockdriver/model/schedule/command.h"

namespace zesim::model {

/// Whether the memory is in the host, on the device's card, or across a link that works.
bool reaches(const Machine& machine, const Device& device, const Allocation& allocation);

/// Judges the accesses of one run of a kernel, and explains the one that was denied.
class KernelMemory final : public kernel::Memory {
public:
  KernelMemory(Machine& machine, Command& command, ze_kernel_indirect_access_flags_t indirectAccess)
      : machine_(machine), command_(command), device_(command.stream->device), indirectAccess_(indirectAccess) {}

  /// Takes the machine's lock.
  kernel::Window find(uint64_t address, kernel::Access access) override;
  /// With the lock held: reports what the kernel did wrong, and notes in the command what it touched.
  void finish(const kernel::KernelInfo& info, const kernel::Outcome& outcome);

private:
  enum class Verdict { Allowed, Outside, Freed, OtherDriver, Unreachable, NoAtomics, NotResident, NotPermitted };
  struct Judgement {
    Verdict verdict = Verdict::Outside;
    std::shared_ptr<Allocation> allocation;
  };

  Verdict judge(const Allocation& allocation, uint64_t address, kernel::Access access) const;
  bool isArgument(const Allocation& allocation) const;
  bool isResident(const Allocation& allocation) const;
  kernel::Window findInHost(uint64_t address, kernel::Access access) const;
  void recordFootprint(const kernel::Footprint& footprint);

  // kernel_faults.cpp
  Misuse explain(const kernel::Fault& fault) const;
  Misuse explainGlobal(const kernel::Fault& fault) const;
  Misuse explainOutside(const kernel::Fault& fault, const Allocation* nearest) const;
  Misuse explainNotResident(const Allocation& allocation) const;

  Machine& machine_;
  Command& command_;
  const Device& device_;
  ze_kernel_indirect_access_flags_t indirectAccess_;
  /// As they were made, since the program may free memory or make it resident before the launch has ended.
  std::map<std::pair<uint64_t, kernel::Access>, Judgement> denials_;
  std::shared_ptr<Allocation> foreign_; ///< memory of another context that the kernel used
};

} // namespace zesim::model
