#pragma once

#include "cli/command.h"

#include <memory>

namespace zesim::cli {

std::unique_ptr<Command> makeRun();
std::unique_ptr<Command> makeList();
std::unique_ptr<Command> makeShow();
std::unique_ptr<Command> makeEnv();
std::unique_ptr<Command> makeSweep();
std::unique_ptr<Command> makeFuzz();
std::unique_ptr<Command> makeDoctor();
std::unique_ptr<Command> makeScenario();
std::unique_ptr<Command> makeSmoke();
std::unique_ptr<Command> makeCapture();

struct Subcommand {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

/// In the order of `zesim --help`.
std::vector<Subcommand> subcommands();

} // namespace zesim::cli
