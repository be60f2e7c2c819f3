#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zesim::topology {
struct Properties;
}

/// Pieces of the text that the command prints.
namespace zesim::cli {

/// "1 error", "2 errors"
std::string counted(size_t count, std::string_view noun);

/// "16 GiB", "2 tiles of 64 GiB"
std::string memoryOf(const topology::Properties& device);

using Rows = std::vector<std::vector<std::string>>;
/// Aligned columns, two spaces in, with control characters made harmless.
std::string table(const Rows& rows);

} // namespace zesim::cli
