#include "cli/commands.h"
#include "cli/formats/junit.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "cli/subjects.h"
#include "mockdriver/topology/yaml.h"
#include "proof/run/counterexamples.h"
#include "proof/steps/scenario_file.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::cli {
namespace {

class ScenarioCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {{.names = "FILE",
                                   .valueName = "FILE",
                                   .help = "A topology file with `steps`",
                                   .take = [this](const std::string& path) { paths_.push_back(path); },
                                   .required = true,
                                   .repeatable = true},
                                  reportOption("--junit", "Write the results as JUnit XML", junitPath_)};
    std::ranges::move(subjects_.parameters(), std::back_inserter(all));
    return all;
  }

  int run() override {
    if (const auto status = subjects_.relaunch())
      return *status;
    std::vector<proof::Scenario> scenarios;
    for (const std::string& path : paths_)
      scenarios.push_back(proof::parseScenario(topology::readFile(path), path));

    std::vector<FoundAdapter> adapters = subjects_.open();
    std::vector<std::string> inputs = paths_;
    std::ranges::copy(subjects_.waiverSources(), std::back_inserter(inputs));
    Reports reports({junitPath_}, inputs);
    std::vector<JunitSuite> suites;
    std::ptrdiff_t allFailed = 0;
    for (FoundAdapter& adapter : adapters) {
      if (adapter.subject.runtime) {
        adapter.subject.runtime->withStacks = true;
        print("Checking " + describe(adapter) + "\n");
      }
      JunitSuite& suite =
          suites.emplace_back(JunitSuite{subjects_.hasRuntime() ? "scenarios " + adapter.name : "scenarios"});
      for (const proof::Scenario& scenario : scenarios)
        suite.cases.push_back(runOne(scenario, adapter.subject));
      const auto failed = std::ranges::count(suite.cases, JunitCase::Outcome::Failed, &JunitCase::outcome);
      if (scenarios.size() > 1)
        print(fmt::format("{}, {} failed\n", counted(scenarios.size(), "scenario"), failed));
      allFailed += failed;
    }
    subjects_.printUnusedWaivers();
    reports.write(junitPath_, [&] { return junitXml(suites); });
    return allFailed > 0 ? exitFinding : 0;
  }

private:
  JunitCase runOne(const proof::Scenario& scenario, const proof::Subject& subject) {
    const std::string& file = scenario.machine.file;
    // Where there are threads, a fault that shows every time must not end the wait for one that comes and goes.
    const auto isOfThreads = [&](const proof::Failure& failure) {
      return failure.blame->action == proof::actionOf<proof::Threads>() && !subjects_.waive(subject.profile, failure);
    };
    const proof::Patience patience = subject.runtime ? proof::fullPatience : proof::Patience::zero();
    const proof::Verdict verdict = proof::Sandbox(proof::propertyOf(subject))
                                       .run(scenario, {patience, false, proof::attemptsWithThreads, isOfThreads});

    JunitCase result{file};
    for (const proof::Failure& failure : verdict.failures) {
      const proof::Waiver* waiver = subjects_.waive(subject.profile, failure);
      const proof::Step& step = scenario.steps[failure.step];
      const std::string message =
          fmt::format("{}:{}: {}", file, step.line.number, proof::describe(failure, waiver ? "waived" : "failed"));
      const std::string detail =
          waiver ? waiver->place + ": " + waiver->reason : proof::writeStep(scenario.machine, step);
      print(printable(fmt::format("{}\n  {}\n", message, detail)));
      if (waiver)
        continue;
      if (result.outcome == JunitCase::Outcome::Failed)
        result.detail += fmt::format("\n{}\n{}", message, detail);
      else
        result = {file, JunitCase::Outcome::Failed, message, detail};
      if (!subjects_.hasRuntime())
        break;
    }
    if (result.outcome == JunitCase::Outcome::Failed)
      return result;

    const bool ranNothing =
        verdict.skippedSteps >= scenario.steps.size() && verdict.failures.empty() && !hasThreads(scenario);
    const std::string skips =
        verdict.skippedSteps == 0 ? "" : fmt::format(" ({} skipped: {})", verdict.skippedSteps, verdict.whySkipped);
    print(printable(ranNothing
                        ? fmt::format("{}: skipped: {}\n", file, verdict.whySkipped)
                        : fmt::format("{}: passed, {}{}\n", file, counted(scenario.steps.size(), "step"), skips)));
    return ranNothing ? JunitCase{file, JunitCase::Outcome::Skipped, verdict.whySkipped} : result;
  }

  SubjectOptions subjects_;
  std::vector<std::string> paths_;
  std::string junitPath_;
};

} // namespace

std::unique_ptr<Command> makeScenario() {
  return std::make_unique<ScenarioCommand>();
}

} // namespace zesim::cli
