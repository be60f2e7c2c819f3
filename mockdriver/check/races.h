#pragma once

#include "mockdriver/check/reporter.h"

namespace zesim::check {

bool conflict(model::AccessMode a, model::AccessMode b);
/// "reads"
std::string_view verbFor(model::AccessMode mode);

/// Finds two commands that touch the same bytes, one writing, with nothing to order them.
///
/// Each command is compared, when it finishes, with the remembered accesses of those that finished before. An access
/// is forgotten once it precedes all possible work or a later one stands in for it, so memory stays flat.
class Races {
public:
  Races(const model::Machine& machine, Reporter& reporter) : machine_(machine), reporter_(reporter) {}

  /// An access, as far as it is needed after its command has gone.
  struct Record {
    model::AccessMode mode;
    model::Range offsets; ///< in the storage
    model::Range bounds;  ///< the same bytes by the addresses that the command used, as in `pieces`
    model::Pieces pieces;
    model::StreamPosition position;
    uint64_t command;
    model::Site site;
    const model::Device* device;
  };
  static Record recordOf(const model::Command& command, const model::Access& access);
  std::span<const Record> recordsOf(const model::Storage& storage) const;

  void finished(const model::Command& command);
  void released(const model::Storage& storage) {
    if (storage.mayHoldData)
      records_.erase(storage.id);
  }
  void forked() { records_.clear(); }

private:
  /// May take from `earlier` the bytes that `later` touched. Returns whether none are left.
  static bool subtract(Record& earlier, const Record& later);
  void check(const model::Command& command, const model::Access& access);
  void report(const Record& earlier, const Record& later, const model::Allocation* view, uint64_t offset);

  const model::Machine& machine_;
  Reporter& reporter_;
  std::unordered_map<model::StorageId, std::vector<Record>> records_; ///< oldest first
};

} // namespace zesim::check
