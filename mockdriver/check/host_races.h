#pragma once

#include "mockdriver/check/reporter.h"

namespace zesim::check {

/// Under strict checks, finds a thread of the program that touches memory which pending work uses.
///
/// From a command's submission to its start, guards note the host's accesses to the pages that it may use. When it has
/// finished, they are compared with the bytes that it did use. The sources of copies are left to SourceWatch.
class HostRaces {
public:
  HostRaces(const model::Machine& machine, Reporter& reporter) : machine_(machine), reporter_(reporter) {}
  ~HostRaces();
  HostRaces(const HostRaces&) = delete;
  HostRaces& operator=(const HostRaces&) = delete;

  void submitted(const model::Command& command);
  void starting(const model::Command& command);
  void finished(const model::Command& command);
  void forked();

private:
  const model::Machine& machine_;
  Reporter& reporter_;
  std::unordered_map<uint64_t, std::vector<model::Range>> guarded_; ///< by command
};

} // namespace zesim::check
