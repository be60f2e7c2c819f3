#pragma once

#include "cli/execution.h"

#include <filesystem>

namespace zesim::cli {

/// SARIF 2.1.0, with one result for each cause, however many machines showed it. Sources in the repository around
/// `folder` get paths from its top, which is how a review tool finds their lines.
std::string sarifJson(const std::vector<Run>& runs, const std::string& program, const std::filesystem::path& folder);

} // namespace zesim::cli
