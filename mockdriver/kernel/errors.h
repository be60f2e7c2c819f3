#pragma once

#include "mockdriver/kernel/interface.h"

#include <fmt/core.h>

namespace zesim::kernel {

template <typename... Arguments>
[[noreturn]] void invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw BuildError(BuildError::Kind::Invalid, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// The text names the feature alone: "OpImageRead", "recursion".
template <typename... Arguments>
[[noreturn]] void unsupported(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw BuildError(BuildError::Kind::Unsupported, fmt::format(format, std::forward<Arguments>(arguments)...));
}

} // namespace zesim::kernel
