#include "adapter/ur/arguments.h"

#include <algorithm>

namespace zesim::adapter::ur {

std::vector<ze_memory_advice_t> translateAdvice(ur_usm_advice_flags_t flags) {
  // The other flags have no counterpart, and advice may be ignored.
  constexpr std::pair<ur_usm_advice_flags_t, ze_memory_advice_t> meanings[] = {
      {UR_USM_ADVICE_FLAG_SET_READ_MOSTLY, ZE_MEMORY_ADVICE_SET_READ_MOSTLY},
      {UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY, ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY},
      {UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION, ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION},
      {UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION, ZE_MEMORY_ADVICE_CLEAR_PREFERRED_LOCATION},
      {UR_USM_ADVICE_FLAG_SET_NON_ATOMIC_MOSTLY, ZE_MEMORY_ADVICE_SET_NON_ATOMIC_MOSTLY},
      {UR_USM_ADVICE_FLAG_CLEAR_NON_ATOMIC_MOSTLY, ZE_MEMORY_ADVICE_CLEAR_NON_ATOMIC_MOSTLY},
      {UR_USM_ADVICE_FLAG_BIAS_CACHED, ZE_MEMORY_ADVICE_BIAS_CACHED},
      {UR_USM_ADVICE_FLAG_BIAS_UNCACHED, ZE_MEMORY_ADVICE_BIAS_UNCACHED},
      {UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST, ZE_MEMORY_ADVICE_SET_SYSTEM_MEMORY_PREFERRED_LOCATION},
      {UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST, ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION}};
  std::vector<ze_memory_advice_t> advice;
  for (const auto& [flag, meaning] : meanings)
    if ((flags & flag) != 0)
      advice.push_back(meaning);
  return advice;
}

Size3 widen(const size_t* values, uint32_t dimensions, size_t rest) {
  demand(dimensions >= 1 && dimensions <= 3, UR_RESULT_ERROR_INVALID_WORK_DIMENSION, "a range has 1 to 3 dimensions");
  Size3 all{rest, rest, rest};
  std::copy_n(notNull(values), dimensions, all.begin());
  return all;
}

Launch launchOf(uint32_t dimensions, const size_t* offset, const size_t* global, const size_t* local) {
  Launch launch{.global = widen(global, dimensions, 1)};
  if (offset)
    launch.offset = widen(offset, dimensions, 0);
  if (local)
    launch.local = widen(local, dimensions, 1);
  return launch;
}

/// A write-only kernel may leave some bytes alone, so the old contents still have to arrive.
Access accessOf(const ur_kernel_arg_mem_obj_properties_t* properties) {
  return properties && properties->memoryAccess == UR_MEM_FLAG_READ_ONLY ? Access::Read : Access::Write;
}

} // namespace zesim::adapter::ur
