#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace zesim {

inline constexpr uint64_t KiB = 1024;
inline constexpr uint64_t MiB = 1024 * KiB;
inline constexpr uint64_t GiB = 1024 * MiB;

/// The size in the largest binary unit that divides it: "2 MiB", "4100 bytes".
std::string formatBytes(uint64_t bytes);

/// Lower-cases ASCII letters, whatever the locale.
std::string lowerCase(std::string_view text);

/// Drops white space from both ends.
std::string_view trim(std::string_view text);

/// What follows the last slash.
inline std::string_view baseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

} // namespace zesim
