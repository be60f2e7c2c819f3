#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

/// Where the loader of the pinned release, DPC++ 2025.3.2, expects each entry point. releases.cpp has the others.
namespace zesim::adapter::ur {

/// Every function of the loader, in the order of the tables laid end to end. Its own come last.
inline constexpr std::string_view functionNames[] = {
#define _UR_API(name) #name,
#include <ur_api_funcs.def>
#undef _UR_API
};

constexpr size_t positionOf(std::string_view function) {
  return static_cast<size_t>(std::ranges::find(functionNames, function) - std::ranges::begin(functionNames));
}

/// The shipped binaries have a slot here that their headers do not show.
inline constexpr size_t hiddenSlot = positionOf("urEnqueueNativeCommandExp");

constexpr size_t slotAt(size_t position) {
  return position + (position >= hiddenSlot ? 1 : 0);
}

inline constexpr size_t adapterFunctionCount = positionOf("urLoaderConfigCreate");
inline constexpr size_t slotCount = slotAt(adapterFunctionCount);

using Slot = void (*)();
using DispatchTable = std::array<Slot, slotCount>;

} // namespace zesim::adapter::ur
