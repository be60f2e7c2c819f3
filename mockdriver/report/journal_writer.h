#pragma once

#include "mockdriver/host/mapped_file.h"
#include "mockdriver/report/journal_format.h"
#include "mockdriver/report/sink.h"

namespace zesim::report {

/// Keeps the calling process's journal. Not thread-safe, apart from callCounts, timeIsUp and failure.
class JournalWriter {
public:
  /// Creates a file in the directory of a RunJournal. Throws std::system_error.
  explicit JournalWriter(const std::string& directory);

  std::span<uint64_t> callCounts() const { return header().calls; }
  bool timeIsUp() const;

  /// Returns the position that `repeated` takes, or nothing if the disk is full.
  std::optional<size_t> finding(const Finding& finding);
  void repeated(size_t position);

  void started();
  /// Only the first is kept.
  void failure(std::string_view message);
  void suppressed(size_t entry);
  void faultFired(Function function, uint64_t nth);
  void callSite(Function function, uint64_t nth, std::string_view where, std::span<const std::string> callers);
  void slice(const TraceSlice& slice);
  void memory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse);

private:
  journal::Header& header() const { return *reinterpret_cast<journal::Header*>(front_.data()); }
  std::optional<size_t> append(journal::Kind kind, std::string_view fields, uint64_t count = 0);

  host::MappedFile control_;
  std::string path_;
  host::MappedFile front_;                  ///< the Header, which never moves
  std::unique_ptr<host::MappedFile> whole_; ///< mapped anew as the file grows
  size_t end_ = sizeof(journal::Header);
};

} // namespace zesim::report
