#pragma once

#include "mockdriver/model/kernels/kernel.h"
#include "mockdriver/model/kernels/kernel_fault.h"

namespace zesim::model {

/// What lets a kernel of the command follow a pointer into the memory, apart from an argument; nothing if it cannot.
std::optional<Pin::Use> admissionOf(const Command& command, ze_kernel_indirect_access_flags_t indirectAccess,
                                    const Allocation& allocation);

/// Judges the accesses of one run of a kernel, and pins what it reaches.
class KernelMemory final : public kernel::Memory {
public:
  KernelMemory(model::Memory& memory, Command& command, const Kernel& kernel, const KernelSettings& settings)
      : core_(memory.core), device_(command.stream->device), kernel_(kernel), settings_(settings), memory_(memory),
        command_(command) {}

  // These take the machine's lock.
  kernel::Window find(uint64_t address, kernel::Access access) override;
  std::optional<kernel::Image> findImage(uint64_t id) override;
  base::Origin nameOrigin(const std::string& text) override;
  void reportNow(const kernel::Fault& fault) override;

  /// Reports what the kernel did wrong, and notes in the command what it touched.
  void finish(const kernel::Outcome& outcome) ZESIM_NEEDS_LOCK;

private:
  struct Denial {
    Verdict verdict = Verdict::Outside;
    std::shared_ptr<Allocation> allocation;
  };

  Verdict judge(const Allocation& allocation, uint64_t address, kernel::Access access) const ZESIM_NEEDS_LOCK;
  bool lacksHostAtomics(kernel::Access access) const;
  bool isArgument(const Allocation& allocation) const ZESIM_NEEDS_LOCK;
  bool hasPinned(const Allocation& allocation) const ZESIM_NEEDS_LOCK;
  /// The part of the allocation that offsets of 32 bits reach; or, with a finding, all of it if the address lies
  /// beyond.
  Range cutAtLargestOffset(const Allocation& allocation, uint64_t address) ZESIM_NEEDS_LOCK;
  kernel::Window findInHost(uint64_t address, kernel::Access access) const ZESIM_NEEDS_LOCK;
  void addAccess(Allocation* view, AccessMode mode, std::vector<Range> pieces) ZESIM_NEEDS_LOCK;
  void recordFootprint(const kernel::Footprint& footprint) ZESIM_NEEDS_LOCK;
  void reportFault(const kernel::Fault& fault) const ZESIM_NEEDS_LOCK;

  Core& core_;
  const Device& device_;
  const Kernel& kernel_;
  const KernelSettings& settings_;
  model::Memory& memory_ ZESIM_GUARDED;
  Command& command_ ZESIM_GUARDED;
  /// As they were made, since the program may free memory or make it resident before the launch has ended.
  std::map<std::pair<uint64_t, kernel::Access>, Denial> denials_ ZESIM_GUARDED;
  std::shared_ptr<Allocation> foreign_ ZESIM_GUARDED;        ///< memory of another context that the kernel used
  std::shared_ptr<Allocation> withoutAtomics_ ZESIM_GUARDED; ///< host memory on which it used them all the same
  bool hasTooLargeOffset_ ZESIM_GUARDED = false;
};

} // namespace zesim::model
