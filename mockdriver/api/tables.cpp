// The getters through which the loader fills its dispatch tables: the library's Level Zero exports.

#include "mockdriver/api/entry.h"
#include "mockdriver/api/table_ends.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <algorithm>
#include <cstring>

namespace zesim::api {
namespace {

bool endsTable(Function function, ze_api_version_t loader) {
  return loader < ZE_API_VERSION_CURRENT && std::ranges::any_of(
                                                tableEnds,
                                                [&](const TableEnd& end) {
                                                  return ZE_MINOR_VERSION(loader) <= end.minor &&
                                                         end.lastFunction == functionName(function);
                                                });
}

ze_result_t refuseWholeCall(Machine& machine, const void*) {
  refuseUnsupported(machine);
}

/// Stands in for a function of any signature: on x86-64 the caller owns the arguments, so they can be ignored.
/// One that returns a handle, such as zeDriverGetDefaultContext, tells of failure by a null one.
template <Function function>
uintptr_t ZE_APICALL unsupported() {
  using enum Function;
  host::Call call(function, __builtin_dwarf_cfa(), {});
  const ze_result_t result = dispatch(call, refuseWholeCall, nullptr);
  if (function == zeDriverGetDefaultContext || function == zerGetDefaultContext ||
      function == zerTranslateIdentifierToDeviceHandle)
    return 0;
  return function == zerTranslateDeviceHandleToIdentifier ? UINT32_MAX : static_cast<uintptr_t>(result);
}

struct Slot {
  Function function;
  uintptr_t (*fallback)();
};

/// A slot that the headers lack. Loaders of version 1.minor and later have it.
struct LaterSlot {
  std::string_view getter;
  uint32_t minor;
  ptrdiff_t index;
  Slot slot;
};

constexpr LaterSlot laterSlots[] = {
#define ZESIM_LATER_TABLE(getter)
#define ZESIM_LATER_SLOT(getter, minor, index, name)                                                                   \
  {#getter, minor, index, {Function::name, unsupported<Function::name>}},
#include "ze_later.inc"
#undef ZESIM_LATER_TABLE
#undef ZESIM_LATER_SLOT
};

void setSlot(void* table, ptrdiff_t index, const Slot& slot) {
  void* simulated = entryTable()[static_cast<size_t>(slot.function)];
  void* address = simulated ? simulated : reinterpret_cast<void*>(slot.fallback);
  std::memcpy(static_cast<void**>(table) + index, &address, sizeof address);
}

/// Always succeeds for a valid pointer, whatever the version: loaders drop a driver that refuses one table.
ze_result_t fill(std::string_view getter, void* table, ze_api_version_t loader, std::initializer_list<Slot> slots) {
  if (!table)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  for (const Slot& slot : slots) {
    setSlot(table, &slot - slots.begin(), slot);
    if (endsTable(slot.function, loader))
      break;
  }
  for (const LaterSlot& later : laterSlots)
    if (later.getter == getter && ZE_MINOR_VERSION(loader) >= later.minor)
      setSlot(table, later.index, later.slot);
  return ZE_RESULT_SUCCESS;
}

} // namespace
} // namespace zesim::api

// clang-format off
#define ZESIM_TABLE(getter, type) \
  ze_result_t ZE_APICALL getter(ze_api_version_t version, type* pDdiTable) { /* NOLINT(bugprone-macro-parentheses) */ \
    return zesim::api::fill(#getter, pDdiTable, version, {
#define ZESIM_SLOT(member, name) {zesim::Function::name, zesim::api::unsupported<zesim::Function::name>},
#define ZESIM_TABLE_END() }); }
#include "ze_tables.inc"

#define ZESIM_LATER_TABLE(getter) \
  extern "C" ZE_DLLEXPORT ze_result_t ZE_APICALL getter(ze_api_version_t version, void* table) { \
    return zesim::api::fill(#getter, table, version, {}); \
  }
#define ZESIM_LATER_SLOT(getter, minor, index, name)
#include "ze_later.inc"
// clang-format on
