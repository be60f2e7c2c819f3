#pragma once

#include "cli/execution.h"

namespace zesim::cli {

/// The JSON of --report. Its keys are public: docs/command.md lists them.
std::string reportJson(const std::vector<Run>& runs);

} // namespace zesim::cli
