#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "mockdriver/topology/words.h"

#include <fmt/core.h>

namespace zesim::cli {
namespace {

std::string usage() {
  std::string text = "zesim: a Level Zero GPU machine in software\n\nUsage: zesim SUBCOMMAND [OPTIONS]\n\n";
  for (const Subcommand& subcommand : subcommands())
    text += fmt::format("  {:10}{}\n", subcommand.name, subcommand.summary);
  return text + "\n`zesim SUBCOMMAND --help` gives the options. To start: zesim run -t igpu-dgpu -- ./program\n";
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    printError(usage());
    return exitOwnError;
  }
  if (arguments[0] == "help" && arguments.size() > 1)
    arguments = {arguments[1], "--help"};
  const std::string& name = arguments[0];
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print(name == "--version" ? "zesim " ZESIM_VERSION "\n" : usage());
    return 0;
  }

  topology::Names names;
  for (const Subcommand& subcommand : subcommands())
    names.emplace_back(subcommand.name);
  const Subcommand chosen = subcommands()[topology::chooseWord("subcommand", name, names)];
  const auto command = chosen.make();
  const bool wanted = parseArguments(*command, chosen.name, chosen.summary, {arguments.begin() + 1, arguments.end()});
  return wanted ? command->run() : 0;
}

} // namespace
} // namespace zesim::cli

int main(int argc, char** argv) {
  zesim::cli::holdClosedStreams();
  try {
    const int status = zesim::cli::dispatch({argv + 1, argv + argc});
    return zesim::cli::anythingLost() ? zesim::cli::exitOwnError : status;
  } catch (const std::exception& error) {
    zesim::cli::say(error.what());
    return zesim::cli::exitOwnError;
  }
}
