// The getters through which the loader fills its dispatch tables: the library's Level Zero exports.

#include "mockdriver/api/entry.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <algorithm>
#include <cstring>

namespace zesim::api {
namespace {

/// A table's length in slots, up to and including an API version 1.minor.
struct OldLength {
  uint32_t minor;
  size_t slots;
};

struct Growth {
  std::string_view table;
  OldLength lengths[10];
};

/// Tables grow only at the end, and writing past an older loader's overruns its stack. These are the shortest lengths
/// among the loader's releases of each version, for every table that has grown; oldest first.
constexpr Growth growths[] = {
    {"ze_command_list_dditable_t", {{2, 26}, {5, 28}, {8, 29}, {11, 34}, {13, 36}, {15, 38}, {16, 41}}},
    {"ze_command_list_exp_dditable_t", {{10, 6}, {16, 8}}},
    {"ze_command_queue_dditable_t", {{8, 4}, {16, 6}}},
    {"ze_context_dditable_t", {{0, 8}}},
    {"ze_device_dditable_t",
     {{0, 14}, {1, 15}, {2, 17}, {6, 18}, {11, 19}, {12, 21}, {13, 22}, {14, 23}, {15, 24}, {16, 27}}},
    {"ze_driver_dditable_t", {{0, 5}, {5, 6}, {12, 7}, {13, 8}}},
    {"ze_event_dditable_t", {{5, 7}, {8, 8}, {14, 11}, {16, 16}}},
    {"ze_event_pool_dditable_t", {{5, 5}, {8, 6}}},
    {"ze_global_dditable_t", {{10, 1}}},
    {"ze_image_dditable_t", {{2, 3}, {4, 4}}},
    {"ze_image_exp_dditable_t", {{8, 2}}},
    {"ze_kernel_exp_dditable_t", {{1, 1}, {11, 2}, {13, 3}}},
    {"ze_mem_dditable_t", {{2, 9}, {5, 10}, {8, 11}, {14, 12}}},
    {"ze_mem_exp_dditable_t", {{6, 2}}},
    {"ze_module_dditable_t", {{2, 8}}},
    {"ze_physical_mem_dditable_t", {{14, 2}}},
    {"zes_device_dditable_t", {{2, 24}, {3, 25}, {4, 29}, {6, 36}, {14, 37}}},
    {"zes_device_exp_dditable_t", {{10, 2}}},
    {"zes_driver_dditable_t", {{0, 1}, {4, 2}, {7, 3}}},
    {"zes_engine_dditable_t", {{6, 2}}},
    {"zes_fabric_port_dditable_t", {{6, 6}}},
    {"zes_firmware_dditable_t", {{7, 2}, {8, 3}}},
    {"zes_power_dditable_t", {{3, 6}, {15, 8}}},
    {"zes_ras_exp_dditable_t", {{15, 2}}},
    {"zes_vf_management_exp_dditable_t", {{10, 5}, {11, 6}}},
    {"zet_debug_dditable_t", {{4, 11}}},
    {"zet_device_exp_dditable_t", {{12, 2}}},
    {"zet_metric_exp_dditable_t", {{11, 2}}},
    {"zet_metric_group_exp_dditable_t", {{5, 1}, {6, 2}, {8, 4}}},
};

size_t slotsKnownTo(ze_api_version_t version, std::string_view table) {
  const Growth* growth = std::ranges::find(growths, table, &Growth::table);
  if (version < ZE_API_VERSION_CURRENT && growth != std::end(growths))
    for (const OldLength& length : growth->lengths)
      if (length.slots != 0 && ZE_MINOR_VERSION(version) <= length.minor)
        return length.slots;
  return SIZE_MAX;
}

ze_result_t refuseWholeCall(Machine& machine, const void*) {
  refuseUnsupported(machine);
}

/// Stands in for a function of any signature: on x86-64 the caller owns the arguments, so they can be ignored.
/// One that returns a handle, such as zeDriverGetDefaultContext, tells of failure by a null one.
template <Function function, bool givesNull>
uintptr_t ZE_APICALL unsupported() {
  model::Call call(function, __builtin_dwarf_cfa(), {});
  const ze_result_t result = dispatch(call, refuseWholeCall, nullptr);
  return givesNull ? 0 : static_cast<uintptr_t>(result);
}

template <class Signature>
constexpr bool returnsHandle = false;
template <class Object, class... Arguments>
constexpr bool returnsHandle<Object*(Arguments...)> = true;

struct Slot {
  Function function;
  uintptr_t (*fallback)();
};

/// A function whose slot may lie past the end of the table in the headers. Loaders of version 1.minor and later have
/// it.
struct LateSlot {
  std::string_view table;
  uint32_t minor;
  size_t index;
  Function function;
};

/// zeEventCounterBasedCreate is the extension under a new name, with the same descriptor.
constexpr LateSlot lateSlots[] = {{"ze_event_dditable_t", 15, 11, Function::zexCounterBasedEventCreate2}};

/// Always succeeds for a valid pointer, whatever the version: loaders drop a driver that refuses one table.
ze_result_t fill(void* table, std::string_view name, ze_api_version_t version, std::initializer_list<Slot> slots) {
  if (!table)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  const size_t count = std::min(slots.size(), slotsKnownTo(version, name));
  for (size_t i = 0; i < count; ++i) {
    const Slot& slot = slots.begin()[i];
    void* simulated = entryTable()[static_cast<size_t>(slot.function)];
    void* address = simulated ? simulated : reinterpret_cast<void*>(slot.fallback);
    std::memcpy(static_cast<void**>(table) + i, &address, sizeof address);
  }
  for (const LateSlot& slot : lateSlots)
    if (slot.table == name && ZE_MINOR_VERSION(version) >= slot.minor)
      std::memcpy(static_cast<void**>(table) + slot.index, &entryTable()[static_cast<size_t>(slot.function)],
                  sizeof(void*));
  return ZE_RESULT_SUCCESS;
}

} // namespace
} // namespace zesim::api

// clang-format off
#define ZESIM_TABLE(getter, type) \
  ze_result_t ZE_APICALL getter(ze_api_version_t version, type* pDdiTable) { /* NOLINT(bugprone-macro-parentheses) */ \
    return zesim::api::fill(pDdiTable, #type, version, {
#define ZESIM_SLOT(member, name) \
  {zesim::Function::name, zesim::api::unsupported<zesim::Function::name, zesim::api::returnsHandle<decltype(::name)>>},
#define ZESIM_TABLE_END() }); }
#include "ze_tables.inc"
// clang-format on
