#pragma once

#include "tests/kernel/kernel_gpu.h"
#include "tests/oracle/program.h"

#include <map>

namespace zesim::oracle {

/// Makes a program's Level Zero calls on a new machine. Buffers, lists, events and kernels are made at their first use.
class Player {
public:
  explicit Player(const report::Options& options);

  /// Returns the result of the step's main call. A poll is made once.
  ze_result_t play(const Step& step);
  /// What the latest HostRead gave.
  const std::string& bytesRead() const { return bytesRead_; }
  std::vector<report::Finding> findings() const { return gpu_.copyOfFindings(); }

private:
  ze_result_t call(const Append& step);
  ze_result_t call(const Execute& step);
  ze_result_t call(const Renew& step);
  ze_result_t call(const Await& step);
  ze_result_t call(const HostSignal& step);
  ze_result_t call(const HostReset& step);
  ze_result_t call(const DestroyEvent& step);
  ze_result_t call(const HostWrite& step);
  ze_result_t call(const HostRead& step);
  ze_result_t call(const Free& step);
  ze_result_t call(const OpenAlias& step);
  ze_result_t call(const Map& step);
  ze_result_t call(const Unmap& step);
  ze_result_t call(const SetAccess& step);

  char* pointer(Address address);
  char* pointer(Pages pages) { return pointer(Address{pages.buffer, pages.first * pageSize}); }
  char* allocate(const Buffer& buffer);
  void initialise(char* memory, size_t storage, size_t size);
  ze_physical_mem_handle_t physical(size_t index);
  ze_command_list_handle_t list(size_t index);
  ze_command_queue_handle_t queue(size_t index);
  ze_event_handle_t event(size_t index);
  /// With the command's arguments set.
  ze_kernel_handle_t kernel(const Command& command, size_t card);

  std::array<char, bufferSize> plain_{}; ///< before the machine, whose threads may use it to the end
  test::KernelGpu gpu_;
  ze_command_list_handle_t ownList_; ///< synchronous, for the first values of memory
  std::array<char*, buffers.size()> buffers_{};
  std::array<ze_physical_mem_handle_t, physicalCount> physical_{};
  std::array<ze_command_list_handle_t, lists.size()> lists_{};
  std::array<ze_command_queue_handle_t, lists.size()> queues_{};
  std::array<ze_fence_handle_t, lists.size()> fences_{};
  std::array<ze_event_handle_t, eventCount> events_{};
  std::map<std::pair<Command::Kind, size_t>, ze_kernel_handle_t> kernels_;
  std::string bytesRead_;
};

} // namespace zesim::oracle
