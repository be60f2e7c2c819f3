#pragma once

#include <string>

namespace zesim::host {

/// Says so if the process has Intel's Unified Runtime adapter and a Level Zero loader under which that crashes or finds
/// no device. Otherwise empty.
std::string whyLoaderIsTooOld();

} // namespace zesim::host
