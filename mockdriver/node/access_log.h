#pragma once

#include "mockdriver/base/range.h"
#include "mockdriver/host/run_file.h"
#include "mockdriver/node/ledger.h"
#include "mockdriver/node/notice.h"
#include "support/ze_names.h"

#include <array>
#include <functional>

namespace zesim::node {

/// What one finished command did to bytes that other processes may share.
struct SharedAccess {
  uint64_t storage;
  base::Range offsets;
  ProcessId process;
  uint8_t mode; ///< a model::AccessMode
  /// When its process first learned that it was over.
  Stamp knownAt;
  /// When a command that follows it first could have told another process's device: by an event, or from a kernel.
  Stamp signalledAt;

  // For the finding.
  Tenant tenant;
  Function function;
  std::array<char, 48> device;
  std::array<uintptr_t, 32> frames; ///< in that process; zeros follow the last
};

/// The latest accesses of a run's processes to each storage, in a file beside their ledger.
class AccessLog {
public:
  /// Throws std::system_error.
  explicit AccessLog(const Ledger& ledger);

  /// An access of this process, which a later one of any process may replace.
  class Entry {
  public:
    /// Sets one of its stamps, if the entry is still there.
    void stamp(Stamp SharedAccess::* which, Stamp time);

  private:
    friend class AccessLog;
    Notice<SharedAccess>* notice_ = nullptr;
    std::optional<uint64_t> edition_;
  };
  Entry add(const SharedAccess& access);

  /// Visits the accesses of other processes than `self` that overlap the offsets, and that were not known by then.
  void forEachOther(ProcessId self, uint64_t storage, base::Range offsets, Stamp unknownAt,
                    const std::function<void(const SharedAccess&)>& visit) const;

private:
  struct Ring;
  Ring& ringOf(uint64_t storage) const;

  host::RunFile file_;
};

} // namespace zesim::node
