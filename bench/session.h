#pragma once

#include <level_zero/ze_ddi.h>

#include <string>
#include <vector>

namespace zesim::bench {

/// A driver's entry points, called directly so that no loader's time hides a difference, and a context on it.
struct Session {
  /// Uses the tables of a driver library. The simulator's takes its machine from the environment.
  explicit Session(const std::string& library);

  void* allocate(size_t size, size_t device = 0) const;
  ze_command_list_handle_t newList(size_t device = 0) const;

  ze_driver_dditable_t driverTable{};
  ze_device_dditable_t deviceTable{};
  ze_context_dditable_t contextTable{};
  ze_mem_dditable_t memoryTable{};
  ze_command_list_dditable_t listTable{};
  ze_module_dditable_t moduleTable{};
  ze_kernel_dditable_t kernelTable{};

  ze_context_handle_t context = nullptr;
  std::vector<ze_device_handle_t> devices;
};

/// A private copy of the simulator's library, made beside it, so that one process can hold several machines.
Session simulate(const std::string& topologyText);

/// Ends the benchmark if a call failed: its time would mean nothing.
void check(ze_result_t result);

} // namespace zesim::bench
