#pragma once

#include "mockdriver/host/mapped_file.h"
#include "mockdriver/report/sink.h"
#include "support/temporary_folder.h"

#include <map>
#include <set>

namespace zesim::report {

struct CallSite {
  Function function{};
  uint64_t nth = 0; ///< the first call from this stack was call `nth` of the function in its process
  std::string where;
  std::vector<std::string> callers; ///< that led there, innermost first
};

struct MemorySample {
  std::string device;
  uint64_t timeNs = 0, bytesInUse = 0;
};

/// A process in which the simulator started. Each has a machine and a virtual clock of its own.
struct ProcessRecord {
  std::string program;
  std::vector<TraceSlice> slices;
  std::vector<MemorySample> memory;
};

/// What all the processes of a run wrote.
struct RunRecord {
  std::vector<ProcessRecord> processes;
  std::vector<std::string> failures; ///< of the simulator itself, each once
  std::vector<Finding> findings;     ///< one for each cause, with the counts added up
  std::map<Function, uint64_t> calls;
  std::set<std::pair<Function, uint64_t>> faultsFired;
  std::set<size_t> suppressionsUsed; ///< positions in the suppression file
  std::vector<CallSite> callSites;   ///< each stack once
};

/// The command's side of a run: a private temporary directory, removed with this object, for the journals of the
/// processes that are given it as Options::journalDirectory.
class RunJournal {
public:
  /// Throws std::system_error.
  RunJournal();
  ~RunJournal();
  RunJournal(const RunJournal&) = delete;
  RunJournal& operator=(const RunJournal&) = delete;

  const std::string& directory() const { return folder_.path(); }
  /// Makes Sink::timeIsUp true in every process.
  void announceTimeUp();
  /// Reads and merges what has been written so far.
  RunRecord read() const;

private:
  TemporaryFolder folder_;
  std::unique_ptr<host::MappedFile> control_;
};

} // namespace zesim::report
