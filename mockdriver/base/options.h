#pragma once

#include "mockdriver/topology/topology.h"

#include <chrono>

namespace zesim::base {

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
  bool strict = false;       ///< every check that costs time, `kernelRaces` among them
  bool breakOnError = false; ///< raise SIGTRAP at the first error
  uint32_t subGroupSize = 0; ///< for kernels that require none; 0 leaves it to the model
  std::string suppressionFile;

  std::string affinityMask; ///< ZE_AFFINITY_MASK
  Hierarchy hierarchy = Hierarchy::Default;
  std::string computeEngines; ///< ZEX_NUMBER_OF_CCS

  std::string kernelCacheDirectory; ///< empty: no disk cache
  bool colour = false;

  std::string journalDirectory; ///< empty outside `zesim run`
  std::string repeatCommand;    ///< the sink adds it to findings as the `repeat` note; empty outside `zesim run`
  uint64_t runPid = 0;          ///< of `zesim run`
  bool isolated = false;        ///< each child of the program has a machine of its own
  std::string ledgerFile;       ///< shared by the processes on this machine; it may not exist yet. Empty: none shares.
  bool trace = false;           ///< record a timeline in the journal
  /// Findings say where calls came from. A machine that lives for a millisecond would spend most of it on that.
  bool stacks = true;
  bool recordCallSites = false; ///< record each distinct call site in the journal, for `zesim sweep`
};

} // namespace zesim::base
