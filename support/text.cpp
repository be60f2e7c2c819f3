#include "support/text.h"

#include <fmt/core.h>

namespace zesim {

std::string formatBytes(uint64_t bytes) {
  if (bytes != 0) {
    for (const auto& [unit, name] : {std::pair{GiB, "GiB"}, {MiB, "MiB"}, {KiB, "KiB"}})
      if (bytes % unit == 0)
        return fmt::format("{} {}", bytes / unit, name);
  }
  return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    if (c >= 'A' && c <= 'Z')
      c = static_cast<char>(c - 'A' + 'a');
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const size_t first = text.find_first_not_of(space);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(space) - first + 1);
}

} // namespace zesim
