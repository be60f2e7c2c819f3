#pragma once

#include "mockdriver/report/mailbox.h"
#include "mockdriver/report/run_record.h"
#include "support/temporary_folder.h"

namespace zesim::report {

/// The command's side of a run: a temporary directory, removed with this object, that holds the journal of the
/// processes which are given it as Options::journalDirectory. Only they know its name, and they may use it as any user.
class RunJournal {
public:
  /// Throws std::system_error.
  RunJournal();

  const std::string& directory() const { return directory_; }
  /// Makes Sink::timeIsUp true in every process.
  void announceTimeUp();
  /// Whether a process is still describing its waits.
  bool isBeingExplained() const;
  /// Reads and merges what has been written so far.
  RunRecord read();

private:
  template <class Plain>
  Plain readAt(size_t position) const;

  TemporaryFolder folder_;
  std::string directory_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_; ///< kept open, since the program may clear its temporary folder
  Mailbox mailbox_;
  std::vector<std::string> failures_; ///< that no journal record holds
};

} // namespace zesim::report
