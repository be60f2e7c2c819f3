#pragma once

#include "mockdriver/check/checker.h"

#include <set>

namespace zesim::api {

/// A machine with everything that the entry points need around it: its checker, its sink and its call faults.
class Instance {
public:
  /// `endRun`: see check::Checker.
  Instance(topology::Topology topology, const report::Options& options, std::unique_ptr<report::Sink> sink,
           void (*endRun)());
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  /// The live instance that issued a handle; null if the number is no handle.
  static Instance* of(uintptr_t handle) {
    const std::optional<uint32_t> number = model::HandleTable::machineOf(handle);
    return number ? live_[*number].load(std::memory_order_acquire) : nullptr;
  }

  /// Counts a call. Returns the result of a fault that is due, which stands in for the call.
  ze_result_t begin(host::Call& call) ZESIM_NEEDS_LOCK {
    const uint64_t nth = ++callCounts[static_cast<size_t>(call.function())];
    if (!machine.options.stacks)
      call.forgoStack();
    return faults.empty() && !machine.options.recordCallSites ? ZE_RESULT_SUCCESS : inspect(call, nth);
  }

  /// In the child of a fork.
  void forked() ZESIM_NEEDS_LOCK;

private:
  /// Holds an instance's place in `live_`.
  struct Registration {
    explicit Registration(Instance* instance);
    ~Registration() { live_[number] = nullptr; }
    uint32_t number = 0;
  };

  ze_result_t inspect(host::Call& call, uint64_t nth) ZESIM_NEEDS_LOCK;

  static inline std::atomic<Instance*> live_[model::HandleTable::maxMachines];
  Registration registration_;
  std::set<std::tuple<Function, std::string, std::vector<std::string>>> knownSites_;

public:
  // The machine's threads use the lock, the sink and the checker, so the machine is destroyed first.
  base::Lock lock;
  std::unique_ptr<report::Sink> sink;
  std::unique_ptr<check::Checker> checker ZESIM_GUARDED;
  model::Machine machine ZESIM_GUARDED;
  std::span<uint64_t> callCounts ZESIM_GUARDED;
  std::vector<topology::CallFault> faults ZESIM_GUARDED; ///< those that have not fired
  Instance* older = nullptr;                             ///< the Simulation that its thread made before this one
};

/// The instance for calls that name no handle: the calling thread's newest Simulation if it has one, else the one
/// that the environment describes. Null if that could not start.
Instance* defaultInstance();

/// The newest Simulation of this thread.
ZESIM_THREAD_LOCAL inline Instance* threadInstance = nullptr;

} // namespace zesim::api
