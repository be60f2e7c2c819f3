#pragma once

#include "mockdriver/kernel/interface.h"

#include <fmt/core.h>

namespace zesim::kernel {

[[noreturn]] void throwBuildError(BuildError::Kind kind, fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
[[noreturn]] void invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throwBuildError(BuildError::Kind::Invalid, format, fmt::make_format_args(arguments...));
}

/// The text names the feature alone: "OpImageRead", "recursion".
template <typename... Arguments>
[[noreturn]] void unsupported(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throwBuildError(BuildError::Kind::Unsupported, format, fmt::make_format_args(arguments...));
}

} // namespace zesim::kernel
