#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

/// How the command looks at this system.
namespace zesim::cli {

inline constexpr unsigned probeSeconds = 30;

/// The text that `probe` returns in a child process, where it may crash or hang; nothing if it does.
std::optional<std::string> inChild(const std::function<std::string()>& probe);

/// The file that the dynamic linker picks, which starts with a slash; or why it loads none.
std::string locate(const std::string& library);

/// The names of the devices that the loader shows, with commas between. It starts Level Zero, so call it inChild.
std::string listDevices();

using Version = std::array<int, 3>;
/// The oldest Level Zero loader that DPC++ 2025.3 is known to work with. With 1.8.12 it crashes as it starts.
inline constexpr Version oldestLoaderForSycl = {1, 20, 6};
/// From a name such as libze_loader.so.1.8.12.
std::optional<Version> versionOf(const std::string& loaderPath);

/// Folders that hold a SYCL runtime: those in the search paths, and those where installers and ./dev put one.
std::set<std::filesystem::path> syclPrefixes();

} // namespace zesim::cli
