#pragma once

#include "mockdriver/check/reporter.h"

namespace zesim::check {

/// Finds two commands that touch the same bytes, one writing, with nothing to order them.
///
/// Each command is compared, when it finishes, with the remembered accesses of those that finished before. An access
/// is forgotten once it precedes all possible work or a later one stands in for it, so memory stays flat.
class Races {
public:
  Races(const model::Machine& machine, Reporter& reporter) : machine_(machine), reporter_(reporter) {}

  void finished(const model::Command& command);
  void released(const model::Allocation& allocation) { accesses_.erase(allocation.serial); }

private:
  struct Record {
    model::Access::Mode mode;
    model::Range bounds;
    std::shared_ptr<const std::vector<model::Range>> pieces;
    model::StreamPosition place;
    uint64_t command;
    model::Site site;
    const model::Device* device;
  };

  void check(const model::Command& command, const model::Access& touch);
  void report(const Record& earlier, const Record& later, const model::Allocation* allocation, uintptr_t address);

  const model::Machine& machine_;
  Reporter& reporter_;
  /// By allocation serial, oldest first; plain host memory is under 0.
  std::unordered_map<uint64_t, std::vector<Record>> accesses_;
};

} // namespace zesim::check
