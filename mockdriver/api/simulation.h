#pragma once

#include "mockdriver/report/finding.h"
#include "mockdriver/report/options.h"

#include <memory>

namespace zesim::api {

/// The simulator's entry point of that name ("zeDeviceGet"), or null. It serves every machine in the process.
void* findEntryPoint(std::string_view name);

/// A machine inside the calling process, with no loader. Any number can live at once, on any threads.
///
/// Handles lead to their own machine. Calls that take none (zeInit, zeDriverGet, zesInit) go to the newest live
/// Simulation that the calling thread made. Findings are collected, not printed, and a deadlock makes the wait
/// return DEVICE_LOST.
///
/// The members are virtual, so that one made by zesimNewSimulation runs the code of the library that made it.
class Simulation {
public:
  explicit Simulation(topology::Topology topology, const report::Options& options = withoutGrace());
  virtual ~Simulation(); ///< on the thread that made it

  static report::Options withoutGrace() { return {.grace = {}}; }

  virtual const std::vector<report::Finding>& findings() const;
  /// For use while a kernel may be running, and adding to them.
  virtual std::vector<report::Finding> copyOfFindings() const;
  /// Adds a `leak` finding for whatever the program has not released.
  virtual void checkLeaks();

  /// The card that a device handle is, or is a tile of.
  virtual topology::CardIndex cardOf(ze_device_handle_t device) const;
  /// Whether the allocation around `pointer` is resident on the device's card. Device memory is on its own.
  virtual bool isResident(const void* pointer, ze_device_handle_t device) const;
  virtual uint64_t bytesInUse(ze_device_handle_t device) const;

  struct LiveAllocation {
    const void* base = nullptr;
    uint64_t size = 0;
    ze_memory_type_t type{};
    ze_context_handle_t context = nullptr;
    std::optional<topology::CardIndex> owner;
    std::vector<topology::CardIndex> residentPeers; ///< other cards that hold it by request, ascending
  };
  virtual std::vector<LiveAllocation> allocations() const;

  virtual uint64_t calls(Function function) const;
  /// Makes call `nth` of the function, counted from now and from 1, return `result` and do nothing.
  virtual void failCall(Function function, uint64_t nth, ze_result_t result);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace zesim::api

/// Only libze_sim.so has this: a Simulation in that library, which is then the machine that the loader finds. The
/// caller owns it. It is for the command of the same build, and may change at any time.
extern "C" zesim::api::Simulation* zesimNewSimulation(const zesim::topology::Topology& topology,
                                                      const zesim::report::Options& options);
