// An adapter with the real one's layout, in which each function returns where it is in the list of names, plus one.

#include "adapter/ur/layout.h"

#include <cstdint>
#include <utility>

using namespace zesim::adapter::ur;

namespace {

/// The slots of the one table that starts with `firstFunction`.
std::span<const Slot> tableFrom(const DispatchTable& all, std::string_view firstFunction) {
  constexpr std::string_view firsts[] = {
#define ZESIM_UR_TABLE(table, first) #first,
#include "adapter/ur/tables.inc"
#undef ZESIM_UR_TABLE
      functionNames[adapterFunctionCount]};
  const auto* next = std::ranges::find(firsts, firstFunction) + 1;
  return {all.begin() + slotAt(positionOf(firstFunction)), all.begin() + slotAt(positionOf(*next))};
}

template <size_t position>
int report() {
  return position + 1;
}

template <size_t... positions>
DispatchTable reporters(std::index_sequence<positions...> /*unused*/) {
  DispatchTable table{};
  const Slot functions[] = {reinterpret_cast<Slot>(&report<positions>)...};
  for (size_t position = 0; position < adapterFunctionCount; ++position)
    table[slotAt(position)] = functions[position];
  return table;
}

const DispatchTable dispatch = reporters(std::make_index_sequence<adapterFunctionCount>());

} // namespace

#pragma GCC visibility push(default)
extern "C" {

const void* probeTable() {
  return &dispatch;
}

#define ZESIM_UR_TABLE(table, first)                                                                                   \
  int urGet##table##ProcAddrTable(uint32_t /*version*/, Slot* out) {                                                   \
    std::ranges::copy(tableFrom(dispatch, #first), out);                                                               \
    return 0;                                                                                                          \
  }
#include "adapter/ur/tables.inc"
}
#pragma GCC visibility pop
