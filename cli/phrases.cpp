#include "cli/phrases.h"

#include "mockdriver/topology/topology.h"
#include "support/quoting.h"
#include "support/text.h"

#include <algorithm>

namespace zesim::cli {
namespace {

size_t characters(std::string_view utf8) {
  return static_cast<size_t>(std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; }));
}

} // namespace

std::string counted(size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string memoryOf(const topology::Properties& device) {
  return (device.tiles > 1 ? counted(device.tiles, "tile") + " of " : "") + formatBytes(device.memory);
}

std::string table(const Rows& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters(printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      text += "  " + cell + std::string(widths[i] - characters(cell), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

} // namespace zesim::cli
