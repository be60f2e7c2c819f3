#pragma once

#include <level_zero/ze_api.h>

#include <cstddef>
#include <optional>
#include <string_view>

namespace zesim {

inline constexpr const char* loaderName = "libze_loader.so.1";

/// Every Level Zero function: those in the headers' dispatch tables, then those that are looked up by name.
enum class Function : uint16_t {
#define ZESIM_FUNCTION(name) name,
#include "support/ze_all_functions.inc"
#undef ZESIM_FUNCTION
  Count
};
inline constexpr size_t functionCount = static_cast<size_t>(Function::Count);

std::string_view functionName(Function function);
/// Ignores letter case.
std::optional<Function> parseFunction(std::string_view name);

/// The name without its ZE_RESULT_ or ZE_RESULT_ERROR_ prefix: "OUT_OF_DEVICE_MEMORY".
std::string_view resultName(ze_result_t result);
/// Ignores letter case; the prefix is optional.
std::optional<ze_result_t> parseResult(std::string_view name);

} // namespace zesim
