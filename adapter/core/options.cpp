#include "adapter/core/options.h"

#include <cstdlib>

namespace zesim::adapter {
namespace {

/// The spellings that Unified Runtime takes as true.
bool isOn(const char* text) {
  if (!text)
    return false;
  const std::string value = lowerCase(trim(text));
  return value == "1" || value == "y" || value == "yes" || value == "t" || value == "true";
}

} // namespace

Options Options::fromEnvironment() {
  return fromVariables([](const char* name) { return std::getenv(name); });
}

Options Options::fromVariables(const std::function<const char*(const char* name)>& variable) {
  Options options;
  if (isOn(variable("SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P")))
    options.residency = ResidencyMode::Restricted;
  if (isOn(variable("UR_L0_DISABLE_USM_ALLOCATOR")) || isOn(variable("SYCL_PI_LEVEL_ZERO_DISABLE_USM_ALLOCATOR")))
    options.pooling = false;
  const char* relaxed = variable("UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS");
  options.relaxedLimits = isOn(relaxed) || (relaxed && std::strtol(relaxed, nullptr, 10) != 0);
  const char* hierarchy = variable("ZE_FLAT_DEVICE_HIERARCHY");
  options.combinedHierarchy = hierarchy && std::string_view(hierarchy) == "COMBINED";
  // For zesim's property tests, which reach the adapter through a loader. It may change at any time.
  if (const char* bytes = variable("ZESIM_INTERNAL_STAGING_BYTES"); bytes && std::strtoull(bytes, nullptr, 10) > 0)
    options.stagingChunkBytes = std::strtoull(bytes, nullptr, 10);
  return options;
}

} // namespace zesim::adapter
