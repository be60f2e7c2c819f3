#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace zesim::topology {

/// A release of Intel's driver: the version that it reports, 1.minor.build, and what it does on every model. What it
/// changes for one model is under `from_release` in that model's file.
struct DriverRelease {
  std::string_view name = "25.18";
  uint32_t minor = 6;
  uint32_t build = 33578; ///< rises from release to release

  /// The specification that it claims is 1.apiMinor. Intel's driver said 1.6 while it already served 1.12.
  uint32_t apiMinor() const { return minor < 12 ? 12 : minor; }
  /// From 25.27, the first peer answer is stored for both directions.
  bool cachesPeerAnswersBothWays() const { return build >= 34303; }
  /// From 26.01, zeMemGetAddressRange of an unknown pointer gives ADDRESS_NOT_FOUND and not UNKNOWN.
  bool knowsAddressNotFound() const { return build >= 36711; }
  /// From 26.27, physical device memory has one mapping at a time, and maps and unmaps must keep to whole pages.
  bool checksMappings() const { return build >= 39122; }

  bool operator==(const DriverRelease&) const = default;
};

/// Oldest first. That one is the default.
std::span<const DriverRelease> driverReleases();

/// Takes "26.31", or a package's whole version such as "26.31.39395.13". Throws InputError with the cause alone.
DriverRelease parseDriverRelease(std::string_view text);

} // namespace zesim::topology
