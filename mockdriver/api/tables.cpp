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
template <Function function, bool givesNull>
uintptr_t ZE_APICALL unsupported() {
  host::Call call(function, __builtin_dwarf_cfa(), {});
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

/// A slot that may lie past the end of the table in the headers. Loaders of version 1.minor and later have it.
struct LateSlot {
  uint32_t minor;
  Function follows;
  Function function;
};

/// zeEventCounterBasedCreate is the extension under a new name, with the same descriptor.
constexpr LateSlot lateSlots[] = {{15, Function::zeEventGetWaitScope, Function::zexCounterBasedEventCreate2}};

void* simulated(Function function) {
  return entryTable()[static_cast<size_t>(function)];
}

void setSlot(void* table, ptrdiff_t index, void* address) {
  std::memcpy(static_cast<void**>(table) + index, &address, sizeof address);
}

/// Always succeeds for a valid pointer, whatever the version: loaders drop a driver that refuses one table.
ze_result_t fill(void* table, ze_api_version_t loader, std::initializer_list<Slot> slots) {
  if (!table)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  for (const Slot& slot : slots) {
    void* address = simulated(slot.function);
    setSlot(table, &slot - slots.begin(), address ? address : reinterpret_cast<void*>(slot.fallback));
    if (endsTable(slot.function, loader))
      break;
  }
  for (const LateSlot& late : lateSlots) {
    const Slot* before = std::ranges::find(slots, late.follows, &Slot::function);
    if (before != slots.end() && ZE_MINOR_VERSION(loader) >= late.minor)
      setSlot(table, before - slots.begin() + 1, simulated(late.function));
  }
  return ZE_RESULT_SUCCESS;
}

} // namespace
} // namespace zesim::api

// clang-format off
#define ZESIM_TABLE(getter, type) \
  ze_result_t ZE_APICALL getter(ze_api_version_t version, type* pDdiTable) { /* NOLINT(bugprone-macro-parentheses) */ \
    return zesim::api::fill(pDdiTable, version, {
#define ZESIM_SLOT(member, name) \
  {zesim::Function::name, zesim::api::unsupported<zesim::Function::name, zesim::api::returnsHandle<decltype(::name)>>},
#define ZESIM_TABLE_END() }); }
#include "ze_tables.inc"
// clang-format on
