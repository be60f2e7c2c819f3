#pragma once

#include "mockdriver/report/sink.h"

#include <map>
#include <set>

namespace zesim::report {

struct CallSite {
  Function function{};
  uint64_t nth = 0; ///< the first call from this stack was call `nth` of the function in its process
  std::string key;  ///< tells places apart that `where` shows alike
  std::string where;
  std::vector<std::string> callers; ///< that led there, innermost first

  auto identity() const { return std::tuple(function, key, where, callers); }
};

struct MemorySample {
  std::string device;
  uint64_t timeNs = 0, bytesInUse = 0;
};

/// A process in which the simulator started. Each has a virtual clock of its own.
struct ProcessRecord {
  host::Process process;
  std::string machine; ///< equal for processes that shared one
  std::vector<TraceSlice> slices;
  std::vector<MemorySample> memory;
};

/// Who waited for whom in a process when the time was up.
struct Waits {
  std::string text;
  bool shown = false; ///< in the command's log
};

/// What all the processes of a run wrote.
struct RunRecord {
  std::vector<ProcessRecord> processes;
  std::vector<std::string> failures; ///< of the simulator itself, each once
  std::vector<Finding> findings;     ///< one for each cause, with the counts, tests and processes added up
  std::vector<Waits> waits;
  std::map<Function, uint64_t> calls;
  std::set<std::pair<Function, uint64_t>> faultsFired;
  std::set<size_t> suppressionsUsed; ///< positions in the suppression file
  std::vector<CallSite> callSites;   ///< each stack once
};

inline constexpr const char* damagedJournal =
    "the program overwrote part of the simulator's journal, so findings may be missing";

/// Merges the records that follow a journal's header. `failures` are those that are known besides.
RunRecord mergeRecords(std::string_view records, const std::vector<std::string>& failures);

} // namespace zesim::report
