#pragma once

#include "cli/execution.h"
#include "cli/output.h"

namespace zesim::cli {

/// --trace, in the Trace Event Format that Perfetto opens: a process for each device, a thread for each engine.
void writeTrace(OutputFile& file, const std::vector<Run>& runs);

} // namespace zesim::cli
