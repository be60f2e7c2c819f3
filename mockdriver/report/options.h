#pragma once

#include "mockdriver/topology/topology.h"

#include <chrono>

namespace zesim::report {

enum class Schedule { Late, Eager, Random };
enum class Hierarchy { Default, Composite, Flat, Combined };

inline constexpr std::chrono::milliseconds defaultGrace{100};

/// Everything that a machine takes from outside its topology.
struct Options {
  std::string topology; ///< a ready name or a path
  Schedule schedule = Schedule::Late;
  uint64_t seed = 0;
  /// Work left pending this long runs anyway; zero turns that off.
  std::chrono::milliseconds grace = defaultGrace;
  std::vector<topology::CallFault> faults; ///< besides the topology's own
  bool kernelRaces = false;
  bool breakOnError = false; ///< raise SIGTRAP at the first error
  std::string suppressionFile;

  std::string affinityMask; ///< ZE_AFFINITY_MASK
  Hierarchy hierarchy = Hierarchy::Default;

  std::string kernelCacheDirectory; ///< empty: no disk cache
  bool colour = false;

  std::string journalDirectory; ///< empty outside `zesim run`
  std::string repeatCommand;    ///< the sink adds it to findings as the `repeat` note; empty outside `zesim run`
  bool trace = false;           ///< record a timeline in the journal
  bool recordCallSites = false; ///< record each distinct call site in the journal, for `zesim sweep`
};

/// The one place where the driver reads environment variables. Throws topology::InputError, also if no topology is set.
Options optionsFromEnvironment();
/// The same, but the topology may be unset: for the command, whose flags go on top.
Options inheritedOptions();
/// Just the journalDirectory, which can be had even where the rest is wrong.
std::string journalDirectoryFromEnvironment();

using Variables = std::vector<std::pair<std::string, std::string>>;
/// The variables that give a child process these options; an empty value stands for an unset variable. The kernel
/// cache and colour are left to the child.
Variables environmentFor(const Options& options);

/// Whether the descriptor is a terminal that wants colour.
bool wantsColour(int descriptor);

std::string_view scheduleName(Schedule schedule);
/// Throws topology::InputError.
Schedule parseSchedule(std::string_view name);

} // namespace zesim::report
