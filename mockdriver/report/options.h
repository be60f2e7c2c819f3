#pragma once

#include "mockdriver/base/options.h"

namespace zesim::report {

using base::defaultGrace;
using base::Hierarchy;
using base::Options;
using base::Schedule;

/// The options that variables set. Throws topology::InputError, also if no topology is set.
Options optionsFromEnvironment();
/// The same, but the topology may be unset: for the command, whose flags go on top.
Options inheritedOptions();
/// Just the journalDirectory, which can be had even where the rest is wrong.
std::string journalDirectoryFromEnvironment();
/// The ctest case that `zesim_add_test` made for this run, if any.
std::string ctestCaseFromEnvironment();
/// The ledger of the calling process, in a run with a journalDirectory.
std::string ledgerFile(const Options& options);

using Variables = std::vector<std::pair<std::string, std::string>>;
/// The variables that give a child process these options; an empty value stands for an unset variable. The kernel
/// cache and colour are left to the child.
Variables environmentFor(const Options& options);

/// Whether the descriptor is a terminal that wants colour.
bool wantsColour(int descriptor);

std::string_view scheduleName(Schedule schedule);
/// Throws topology::InputError.
Schedule parseSchedule(std::string_view name);
uint32_t parseSubGroupSize(std::string_view text);

} // namespace zesim::report
