#pragma once

// The arguments of commands as the core takes them, for queues and command buffers alike.

#include "adapter/core/kernel.h"
#include "adapter/ur/boundary.h"

namespace zesim::adapter::ur {

inline std::span<const std::byte> patternOf(const void* pattern, size_t size) {
  return {static_cast<const std::byte*>(notNull(pattern)), size};
}

/// For a fill of `total` bytes in one row.
inline std::span<const std::byte> patternFor(size_t total, const void* pattern, size_t size) {
  demand(size > 0 && total % size == 0, UR_RESULT_ERROR_INVALID_SIZE, "the size is not a multiple of the pattern's");
  return patternOf(pattern, size);
}

std::vector<ze_memory_advice_t> translateAdvice(ur_usm_advice_flags_t flags);

/// Dimensions beyond those given get `rest`.
Size3 widen(const size_t* values, uint32_t dimensions, size_t rest);
/// The offset and the local size may be null.
Launch launchOf(uint32_t dimensions, const size_t* offset, const size_t* global, const size_t* local);
Access accessOf(const ur_kernel_arg_mem_obj_properties_t* properties);

} // namespace zesim::adapter::ur
