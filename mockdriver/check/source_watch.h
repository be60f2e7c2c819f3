#pragma once

#include "mockdriver/check/reporter.h"

namespace zesim::check {

/// Finds a host buffer that the program changes while a queued copy still has to read it.
///
/// It takes a digest of the source at submission and again when the copy starts. A difference is innocent if a command
/// may have made it, or if the copy was held back until a later signal or submission from the host.
class SourceWatch {
public:
  explicit SourceWatch(Reporter& reporter) : reporter_(reporter) {}

  void submitted(const model::Command& command);
  void starting(const model::Command& command);
  void finished(const model::Command& command);
  /// The memory is taken from under pending work. That is a finding already, so a change there is not another.
  void released(const model::Allocation& allocation);
  void forked() { watches_.clear(); }

private:
  struct Watch {
    size_t digest;
    uint64_t writesBefore; ///< the value of `writeCount_` at submission
    model::Range addresses;
  };
  struct Write {
    model::StorageId storage;
    model::Range offsets;
    bool inFile;
    bool anywhere; ///< by a kernel or a host function
  };

  bool commandMayHaveWritten(const model::Bytes& source, const Watch& watch) const;

  Reporter& reporter_;
  std::unordered_map<uint64_t, Watch> watches_; ///< by command
  std::deque<Write> writes_;                    ///< the latest by commands to memory that the host can access
  uint64_t writeCount_ = 0;
};

} // namespace zesim::check
