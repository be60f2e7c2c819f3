#pragma once

#include <level_zero/ze_api.h>
#include <level_zero/zes_api.h>

#include <functional>
#include <optional>
#include <string>

namespace zesim {

/// Stands in for a function that the loader or the driver lacks.
template <class Function>
struct Missing;
template <class... Arguments>
struct Missing<ze_result_t(Arguments...)> {
  static ze_result_t call(Arguments... /*unused*/) { return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE; }
};

/// The only way to Level Zero of the adapter, and of the checks on real GPUs.
/// No member is ever null. Copy a table and replace members to observe calls.
struct Driver {
  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define ZESIM_DRIVER_FUNCTION(name) decltype(&::name) name = &Missing<decltype(::name)>::call;
#include "support/ze_driver_functions.inc"
#undef ZESIM_DRIVER_FUNCTION

  /// Asks `find` for each function by name. Those for which it gives null answer UNSUPPORTED_FEATURE.
  static Driver resolve(const std::function<void*(const char* name)>& find);

  /// The functions of libze_loader.so.1, which stays loaded. On failure `whyNot` gets the dynamic linker's message.
  static std::optional<Driver> fromLoader(std::string& whyNot);
};

} // namespace zesim
