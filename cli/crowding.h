#pragma once

#include "mockdriver/report/options.h"
#include "mockdriver/report/run_record.h"

namespace zesim::cli {

/// Adds a warning for each device that several processes of an ended run crowded while others stayed idle. No process
/// can judge that for itself: a late rank may yet take the idle device.
void findCrowding(const topology::Topology& machine, const report::Options& options, report::RunRecord& record);

} // namespace zesim::cli
