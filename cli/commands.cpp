#include "cli/commands.h"

namespace zesim::cli {

std::vector<Subcommand> subcommands() {
  return {
      {"run", "Run a program on simulated machines and report its mistakes", makeRun},
      {"list", "List the ready machines and device models", makeList},
      {"show", "Show a machine's devices and who reaches whom", makeShow},
      {"env", "Print the shell commands that select a machine without `zesim run`", makeEnv},
  };
}

} // namespace zesim::cli
