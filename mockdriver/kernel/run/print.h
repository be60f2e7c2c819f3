#pragma once

#include "mockdriver/kernel/scalar_type.h"

#include <functional>
#include <span>
#include <string>

namespace zesim::kernel {

struct PrintedValue {
  uint8_t width = 0;
  uint64_t bits = 0;
};

/// OpenCL's printf, with its vector specifiers. A vector is as many values as it has components. A specifier that is
/// malformed, or has no value left, is printed as it stands.
std::string formatPrintf(std::string_view format, std::span<const PrintedValue> values,
                         const std::function<std::string(uint64_t address)>& readString);

} // namespace zesim::kernel
