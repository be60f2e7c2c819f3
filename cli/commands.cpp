#include "cli/commands.h"

namespace zesim::cli {

std::vector<Subcommand> subcommands() {
  return {
      {"run", "Run a program on simulated machines and report its mistakes", makeRun},
      {"sweep", "Fail each allocation, residency, submission and wait of a program in turn", makeSweep},
      {"fuzz", "Try a program, or without one a Unified Runtime adapter, on generated machines", makeFuzz},
      {"list", "List the ready machines and device models", makeList},
      {"show", "Show a machine's devices and who reaches whom", makeShow},
      {"env", "Print the shell commands that select a machine without `zesim run`", makeEnv},
      {"scenario", "Run adapter operations from files and check what they expect", makeScenario},
      {"smoke", "Check an adapter and every pair of devices on the installed GPUs", makeSmoke},
      {"capture", "Write the installed GPUs as a topology", makeCapture},
      {"doctor", "Say which loader, runtimes and GPUs are here, and what stands in the way", makeDoctor},
  };
}

} // namespace zesim::cli
