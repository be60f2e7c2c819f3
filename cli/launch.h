#pragma once

#include "cli/command.h"
#include "mockdriver/report/options.h"

/// The options that `run`, `sweep`, `fuzz` and `env` share, and what they come to in a program's environment.
namespace zesim::cli {

enum class FailOn { Error, Warning, Never };

/// How a program is run, whatever the machine.
struct Launch {
  std::vector<std::string> command;
  report::Options options = report::inheritedOptions();
  bool adapter = false;
  bool noPooling = false;
  bool allowUnused = false; ///< the program need not start Level Zero
  std::optional<double> timeoutSeconds;
  FailOn failOn = FailOn::Error;
  bool quiet = false;

  /// --adapter, --strict, --no-pooling, --kernel-races, --sub-group-size and --suppress.
  std::vector<Parameter> runtimeParameters();
  Parameter scheduleParameter();
  Parameter seedParameter();
  Parameter failParameter();
  Parameter failOnParameter();
  Parameter timeoutParameter(std::string help);

  /// Throws topology::InputError if there is no program, or the suppression file is bad.
  void check() const;
  /// What a process needs to run on the machine, which is a ready name or a path.
  report::Variables environment(const std::string& machine) const;
  /// The `zesim run` line that does the same.
  std::string repeatCommand(const std::string& machine) const;
};

/// -t, for subcommands that need at least one machine.
Parameter topologyParameter(std::vector<std::string>& names, bool repeatable);

/// True for a ready name or a regular file; not for a pipe, or a machine that was made in memory.
bool everyProcessCanRead(const std::string& machine);

} // namespace zesim::cli
