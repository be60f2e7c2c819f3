#pragma once

#include "support/text.h"
#include "tests/simulator/gpu.h"

/// Further ways to the same bytes, and ways to end them. Helpers fail the test if a call fails.
namespace zesim::test {

ze_ipc_mem_handle_t exported(Gpu& gpu, void* memory);
/// A second address for an allocation, through an IPC handle.
char* aliasOf(Gpu& gpu, void* memory);

ze_result_t freeWith(Gpu& gpu, void* memory, ze_driver_memory_free_policy_ext_flags_t policy);
inline constexpr auto blockingFree = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
inline constexpr auto deferredFree = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;

/// Like Gpu::rules, without the warnings that a second mapping or an unmap of a part draws.
std::string errorsOf(const Gpu& gpu);

inline constexpr size_t page = 64 * KiB;

/// Reserved addresses. All arguments count in pages.
class Reserved {
public:
  explicit Reserved(Gpu& gpu, size_t pages = 8);

  /// In the host if there is no device.
  ze_physical_mem_handle_t physical(size_t pages, std::optional<size_t> device = 0);
  char* map(size_t at, size_t pages, ze_physical_mem_handle_t memory, size_t from = 0);
  void unmap(size_t at, size_t pages);
  void setAccess(size_t at, size_t pages, ze_memory_access_attribute_t access);

  char* base = nullptr;

private:
  Gpu& gpu_;
};

} // namespace zesim::test
