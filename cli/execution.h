#pragma once

#include "cli/launch.h"
#include "cli/process.h"
#include "mockdriver/report/run_journal.h"

/// Running a program on a simulated machine, and judging how it went.
namespace zesim::cli {

/// A program's run on one machine.
struct Run {
  std::string machine; ///< as the user named it
  ProcessResult process;
  report::RunRecord record;
  std::vector<std::string> ownErrors; ///< why the run proves nothing; each gives exitOwnError

  /// The findings that fail the run.
  std::vector<report::Finding> failing(FailOn failOn) const;
  /// "exited with status 1", "was killed by SIGSEGV" or "timed out"
  std::string ending() const;
  /// "1 error, 0 warnings: race", and the ending if it was not status 0.
  std::string summary() const;
  /// Killed by a signal, or ended with the status by which a shell tells of a crash.
  bool crashed() const;
};

/// `machine.name` must lead to the same machine for the program, unless it is a pipe or not a file at all: the
/// program then gets a copy.
Run execute(Supervisor& supervisor, const Launch& launch, const topology::Topology& machine);

/// The first that applies: an own error, a failing finding, a time-out, a program's own failure, its skip.
int exitStatus(std::span<const Run> runs, FailOn failOn);

} // namespace zesim::cli
