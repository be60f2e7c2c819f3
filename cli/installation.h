#pragma once

#include "support/ze_names.h"

#include <string>

namespace zesim::cli {

inline constexpr const char* driverLibrary = "libze_sim.so";
inline constexpr const char* kernelLibrary = "libze_sim_kernel.so";
inline constexpr const char* adapterLibrary = "libur_adapter_zesim.so";

/// Where a library of zesim belongs: ../lib from the executable, in a build tree and in an installation alike.
std::string libraryPath(const char* name);

/// The same, for a list that a loader reads. Throws std::runtime_error if the file is missing or the path will not do.
std::string loadableLibrary(const char* name);

} // namespace zesim::cli
