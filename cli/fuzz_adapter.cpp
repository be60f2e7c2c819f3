#include "cli/fuzz_adapter.h"

#include "cli/command.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "proof/clients/client.h"
#include "proof/steps/scenario_file.h"

#include <fmt/core.h>

#include <unistd.h>

#include <filesystem>

namespace zesim::cli {
namespace {

/// A terminal gets one line that is rewritten; a log gets a new line now and then.
class ProgressLine {
public:
  void show(const proof::FuzzProgress& progress) {
    constexpr double logIntervalSeconds = 10;
    const std::string text = fmt::format("{} in {:.0f} s, {} failed", counted(progress.cases, "case"), progress.seconds,
                                         progress.failedCases);
    if (terminal_) {
      printError(text + "\r");
    } else if (progress.seconds >= lastLogged_ + logIntervalSeconds) {
      printError(text + "\n");
      lastLogged_ = progress.seconds;
    }
  }

  void erase() const {
    if (terminal_)
      printError("\x1b[K");
  }

private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  double lastLogged_ = 0;
};

void report(const proof::Counterexample& example, const proof::FuzzRequest& request) {
  const proof::Scenario& scenario = example.scenario;
  const std::string failure = proof::describe(example.failure);
  const std::string name = fmt::format("seed-{}-case-{}.yaml", request.seed, example.caseNumber);
  const std::string path = (std::filesystem::path(request.outDirectory) / name).string();

  std::string text =
      fmt::format("case {} {}\n  shrunk to {} and {}:\n", example.caseNumber, failure,
                  counted(scenario.machine.cards.size(), "card"), counted(scenario.steps.size(), "step"));
  for (const proof::Step& step : scenario.steps)
    text += "    " + proof::writeStep(scenario.machine, step) + "\n";
  print(text);
  writeFile(path, proof::writeScenario(scenario, fmt::format("Shrunk from case {} of `zesim fuzz --seed {}`.\n{}",
                                                             example.caseNumber, request.seed, failure)));
  print("  repeat: " + shellCommand({"zesim", "scenario", path}) + "\n");
}

} // namespace

int fuzzAdapter(const proof::FuzzRequest& request) {
  if (!request.outDirectory.empty())
    std::filesystem::create_directories(request.outDirectory);
  const std::string shard = request.shards > 1 ? fmt::format(", shard {}/{}", request.shard, request.shards) : "";
  print(fmt::format("Checking the adapter's properties through {}, seed {}{}\n", proof::Client::route(), request.seed,
                    shard));

  ProgressLine line;
  const proof::FuzzResult result =
      proof::fuzz(request, proof::adapterMatchesModel, [&](const proof::FuzzProgress& now) { line.show(now); });
  line.erase();

  Rows reached;
  reached.reserve(result.coverage.size());
  for (size_t rarity = 0; rarity < result.coverage.size(); ++rarity)
    reached.push_back({std::string(proof::rarityNames[rarity]), std::to_string(result.coverage[rarity])});
  print("Steps that reached a rare situation:\n" + table(reached));
  for (const proof::Counterexample& example : result.counterexamples)
    report(example, request);
  print(fmt::format("{} run with seed {} in {:.1f} s on {}, {} failed\n", counted(result.cases, "case"), request.seed,
                    result.seconds, counted(result.jobs, "worker"), result.failedCases));
  return result.failedCases > 0 ? exitFinding : 0;
}

} // namespace zesim::cli
