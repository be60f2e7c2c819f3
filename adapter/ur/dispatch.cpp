#include "adapter/ur/dispatch.h"

#include "adapter/ur/boundary.h"

namespace zesim::adapter::ur {
namespace {

/// A function is not built if its name has one of these in it.
constexpr std::string_view absentFeatures[] = {"urLoader",
                                               "Image",
                                               "Sampler",
                                               "HostPipe",
                                               "urEnqueueNativeCommand",
                                               "PitchedAlloc",
                                               "urKernelSetSpecializationConstants"};

constexpr bool isBuilt(std::string_view function) {
  return function != "urAdapterGet" && std::ranges::none_of(absentFeatures, [function](std::string_view feature) {
           return function.find(feature) != std::string_view::npos;
         });
}

template <class Function>
struct NotBuilt;
template <class... Arguments>
struct NotBuilt<ur_result_t(Arguments...)> {
  static ur_result_t call(Arguments... /*unused*/) {
    return guard([] { refuse(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, "this adapter does not have that function"); });
  }
};

/// A template, so that the branch not taken refers to no function that is not there.
template <class Table>
Table fillTable() {
  Table table;
  table.fill(reinterpret_cast<Slot>(&NotBuilt<ur_result_t()>::call));
  size_t position = 0;
#define _UR_API(name)                                                                                                  \
  if constexpr (isBuilt(#name))                                                                                        \
    table.at(slotAt(position)) = reinterpret_cast<Slot>(&(name));                                                      \
  else if (position < adapterFunctionCount)                                                                            \
    table.at(slotAt(position)) = reinterpret_cast<Slot>(&NotBuilt<decltype(name)>::call);                              \
  ++position;
#include <ur_api_funcs.def>
#undef _UR_API
  return table;
}

} // namespace

const DispatchTable& dispatchTable() {
  static const auto table = fillTable<DispatchTable>();
  return table;
}

Slot pinnedFunction(std::string_view name) {
  const size_t position = positionOf(name);
  return position < adapterFunctionCount ? dispatchTable()[slotAt(position)]
                                         : reinterpret_cast<Slot>(&NotBuilt<ur_result_t()>::call);
}

} // namespace zesim::adapter::ur
