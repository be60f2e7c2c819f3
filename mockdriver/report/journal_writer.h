#pragma once

#include "mockdriver/report/ctest.h"
#include "mockdriver/report/journal_file.h"
#include "mockdriver/report/sink.h"

namespace zesim::report {

/// Writes the calling process's records. Not thread-safe, apart from callCounts, timeIsUp and failure.
/// A function that returns a position returns nothing if the journal is full.
class JournalWriter {
public:
  /// Opens the journal in the directory of a RunJournal. Throws std::runtime_error.
  explicit JournalWriter(const std::string& directory) : file_(directory) {}
  void forked() { file_.beginProcess(); }

  std::span<uint64_t> callCounts() const { return file_.state().calls; }
  bool timeIsUp() const;
  /// While any process says true, the command puts off killing the program.
  void setExplaining(bool explaining);

  /// Whether the command's stderr is this file.
  bool isLog(uint64_t device, uint64_t inode) const;
  /// True for at most one of the processes that ask about a cause. What none prints, the command does.
  bool isFirstToShow(std::string_view cause);
  /// The finding or the waits at this position are in the command's log.
  void shown(size_t position);

  /// The finding has one process.
  std::optional<size_t> finding(const Finding& finding);
  void repeated(size_t position);
  void repeatedIn(size_t position, std::string_view test);
  std::optional<size_t> waits(std::string_view text);

  /// `machine` is equal for the processes that share one.
  void started(std::string_view machine);
  void ctest(const CtestClue& clue);
  /// Only the first is kept. False if this one is not.
  bool failure(std::string_view message);
  void suppressed(size_t entry);
  void faultFired(Function function, uint64_t nth);
  void callSite(Function function, uint64_t nth, std::string_view key, std::string_view where,
                std::span<const std::string> callers);
  void slice(const TraceSlice& slice);
  void memory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse);

private:
  JournalFile file_;
};

} // namespace zesim::report
