#include "cli/commands.h"
#include "cli/formats/junit.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/yaml.h"
#include "proof/run/runner.h"
#include "proof/steps/scenario_file.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::cli {
namespace {

class ScenarioCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    return {{.names = "FILE",
             .valueName = "FILE",
             .help = "A topology file with `steps`",
             .take = [this](const std::string& path) { paths_.push_back(path); },
             .required = true,
             .repeatable = true},
            reportOption("--junit", "Write the results as JUnit XML", junitPath_)};
  }

  int run() override {
    std::vector<proof::Scenario> scenarios;
    for (const std::string& path : paths_) {
      if (sameFile(path, junitPath_))
        throw topology::InputError("--junit would overwrite the scenario " + topology::quote(path));
      scenarios.push_back(proof::parseScenario(topology::readFile(path), path));
    }

    JunitSuite suite{"scenarios"};
    for (const proof::Scenario& scenario : scenarios)
      suite.cases.push_back(runOne(scenario));
    const auto failed = std::ranges::count(suite.cases, JunitCase::Outcome::Failed, &JunitCase::outcome);
    if (scenarios.size() > 1)
      print(fmt::format("{}, {} failed\n", counted(scenarios.size(), "scenario"), failed));
    if (!junitPath_.empty())
      writeFile(junitPath_, junitXml({suite}));
    return failed > 0 ? exitFinding : 0;
  }

private:
  static JunitCase runOne(const proof::Scenario& scenario) {
    const std::string& file = scenario.machine.file;
    const auto failure = proof::run(scenario);
    if (!failure) {
      print(topology::printable(fmt::format("{}: passed, {}\n", file, counted(scenario.steps.size(), "step"))));
      return {file};
    }
    const proof::Step& step = scenario.steps[failure->step];
    const std::string message = fmt::format("{}:{}: {}", file, step.line.number, proof::describe(*failure));
    const std::string detail = proof::writeStep(scenario.machine, step);
    print(topology::printable(fmt::format("{}\n  {}\n", message, detail)));
    return {file, JunitCase::Outcome::Failed, message, detail};
  }

  std::vector<std::string> paths_;
  std::string junitPath_;
};

} // namespace

std::unique_ptr<Command> makeScenario() {
  return std::make_unique<ScenarioCommand>();
}

} // namespace zesim::cli
