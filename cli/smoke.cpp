#include "proof/hardware/smoke.h"
#include "cli/commands.h"
#include "cli/formats/junit.h"
#include "cli/installed_machine.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "cli/subjects.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "proof/steps/scenario_file.h"
#include "proof/steps/scope.h"
#include "support/quoting.h"
#include "support/text.h"
#include "support/ze_driver.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::cli {
namespace {

std::string speedText(const std::optional<double>& bytesPerSecond) {
  return bytesPerSecond ? fmt::format("{:.2f} GB/s", *bytesPerSecond / 1e9) : "-";
}

class SmokeCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {{"--size", "SIZE", "Bytes in each measured copy (default: 16 MiB)",
                                   [this](const std::string& text) { takeSize(text); }},
                                  {"--cases", "N",
                                   "Random sequences of operations to run after the pairs (default: 100)",
                                   [this](const std::string& text) { cases_ = topology::parseNumber(text, 1); }},
                                  {"--seed", "N", "Fixes those sequences (default: 0)",
                                   [this](const std::string& text) { seed_ = topology::parseNumber(text); }},
                                  reportOption("--junit", "Write the results as JUnit XML", junitPath_)};
    std::ranges::move(subjects_.parameters(), std::back_inserter(all));
    return all;
  }

  int run() override {
    if (const auto status = subjects_.relaunch())
      return *status;
    std::vector<FoundAdapter> adapters = subjects_.open();
    Reports reports({junitPath_}, subjects_.waiverSources());
    const int status = checkMachine(adapters);
    reports.write(junitPath_, [&] { return junitXml(suites_); });
    return status;
  }

private:
  void takeSize(const std::string& text) {
    bytes_ = topology::parseBytes(text);
    if (bytes_ < KiB || bytes_ > proof::maxCheckedBytes)
      throw topology::InputError(
          fmt::format("expected a size from 1 KiB to {}, not {}", formatBytes(proof::maxCheckedBytes), quote(text)));
  }

  int checkMachine(std::vector<FoundAdapter>& adapters) {
    std::string whyNot;
    std::optional<topology::Topology> machine;
    Driver driver;
    if (subjects_.hasRuntime()) {
      machine = captureInChild(whyNot);
    } else if (const auto installed = findInstalledMachine(whyNot)) {
      machine = installed->capture.machine;
      driver = Driver::resolve(installed->find);
    }
    if (!machine) {
      say(whyNot);
      suites_.push_back({"smoke", {{"smoke", JunitCase::Outcome::Skipped, whyNot}}});
      return exitSkipped;
    }

    size_t failed = 0;
    for (FoundAdapter& adapter : adapters) {
      proof::Subject& subject = adapter.subject;
      subject.installed = &driver;
      if (subject.runtime) {
        subject.runtime->simulator.clear();
        subject.profile.driverFailures = false;
      }
      failed += checkAdapter(*machine, adapter);
    }
    subjects_.printUnusedWaivers();
    return failed > 0 ? exitFinding : 0;
  }

  /// Gives the number of checks that failed.
  size_t checkAdapter(const topology::Topology& machine, const FoundAdapter& adapter) {
    const proof::Subject& subject = adapter.subject;
    JunitSuite& suite = suites_.emplace_back(JunitSuite{subject.runtime ? "smoke " + adapter.name : "smoke"});
    printDevices(machine, adapter);
    sayWhatIsSkipped(adapter);

    std::string failures;
    Rows rows = {{"accessor -> owner", "route", "read", "write", "result"}};
    for (const proof::PeerPair& pair : proof::smokePairs(machine, subject.profile)) {
      const proof::PairCheck check = proof::checkPair(machine, subject, pair, bytes_);
      rows.push_back({check.name, std::string(check.route), speedText(check.readSpeed), speedText(check.writeSpeed),
                      judge(check, subject.profile, suite, failures)});
    }
    print(fmt::format("\nCopies of {}:\n{}\n", formatBytes(bytes_), table(rows)));
    const proof::SmokeCheck sequences = proof::checkSequences(machine, subject, cases_, seed_);
    const char* verdict = judge(sequences, subject.profile, suite, failures);
    const auto failed =
        static_cast<size_t>(std::ranges::count(suite.cases, JunitCase::Outcome::Failed, &JunitCase::outcome));
    print(fmt::format("{}: {}\n{}{}, {} failed\n", sequences.name, verdict, failures,
                      counted(suite.cases.size(), "check"), failed));
    return failed;
  }

  /// Adds the check to the suite, and a line for each of its distinct faults to `lines`. Gives its word for the table.
  const char* judge(const proof::SmokeCheck& check, const proof::Profile& profile, JunitSuite& suite,
                    std::string& lines) {
    JunitCase& result = suite.cases.emplace_back(JunitCase{.name = check.name, .seconds = check.seconds});
    std::vector<const proof::Failure*> shown;
    for (const auto& [failure, scenario] : check.failures) {
      const auto repeats = [&failure = failure](const proof::Failure* earlier) { return subsumes(*earlier, failure); };
      if (subjects_.waive(profile, failure) || std::ranges::any_of(shown, repeats))
        continue;
      const std::string message =
          fmt::format("{}, at {}", proof::describe(failure),
                      proof::writeStep(scenario.machine, {scenario.steps[failure.step].operation}));
      lines += fmt::format("{} {}\n", check.name, message);
      if (shown.empty())
        result = {check.name, JunitCase::Outcome::Failed, message, proof::writeScenario(scenario), check.seconds};
      shown.push_back(&failure);
    }
    return !shown.empty() ? "FAILED" : check.failures.empty() ? "ok" : "waived";
  }

  static void printDevices(const topology::Topology& machine, const FoundAdapter& adapter) {
    Rows rows;
    rows.reserve(machine.cards.size());
    for (const topology::Card& card : machine.cards)
      rows.push_back({card.name, printable(card.properties.productName), counted(card.properties.tiles, "tile"),
                      fmt::format("driver {}", card.driver)});
    print(fmt::format("Checking {}{}, on:\n{}", adapter.subject.runtime ? "" : "the adapter ", describe(adapter),
                      table(rows)));
  }

  SubjectOptions subjects_;
  uint64_t bytes_ = 16 * MiB;
  uint64_t cases_ = 100;
  uint64_t seed_ = 0;
  std::string junitPath_;
  std::vector<JunitSuite> suites_;
};

} // namespace

std::unique_ptr<Command> makeSmoke() {
  return std::make_unique<SmokeCommand>();
}

} // namespace zesim::cli
