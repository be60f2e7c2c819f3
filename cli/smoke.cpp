#include "proof/hardware/smoke.h"
#include "cli/commands.h"
#include "cli/formats/junit.h"
#include "cli/installed_machine.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "mockdriver/topology/words.h"
#include "proof/clients/client.h"
#include "proof/steps/scenario_file.h"
#include "proof/steps/scope.h"

#include <fmt/core.h>

namespace zesim::cli {
namespace {

std::string speedText(const std::optional<double>& bytesPerSecond) {
  return bytesPerSecond ? fmt::format("{:.2f} GB/s", *bytesPerSecond / 1e9) : "-";
}

JunitCase caseOf(const proof::SmokeCheck& check) {
  if (!check.failure)
    return {.name = check.name, .seconds = check.seconds};
  const proof::Scenario& scenario = check.scenario;
  return {check.name, JunitCase::Outcome::Failed,
          fmt::format("{}, at {}", proof::describe(*check.failure),
                      proof::writeStep(scenario.machine, {scenario.steps[check.failure->step].operation})),
          proof::writeScenario(scenario), check.seconds};
}

class SmokeCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    return {{"--size", "SIZE", "Bytes in each measured copy (default: 16 MiB)",
             [this](const std::string& text) { takeSize(text); }},
            {"--cases", "N", "Random sequences of operations to run after the pairs (default: 100)",
             [this](const std::string& text) { cases_ = topology::parseNumber(text, 1); }},
            {"--seed", "N", "Fixes those sequences (default: 0)",
             [this](const std::string& text) { seed_ = topology::parseNumber(text); }},
            reportOption("--junit", "Write the results as JUnit XML", junitPath_)};
  }

  int run() override {
    std::optional<OutputFile> junit;
    if (!junitPath_.empty())
      junit.emplace(junitPath_);
    const int status = checkMachine();
    if (junit) {
      junit->write(junitXml({suite_}));
      junit->flush();
    }
    return status;
  }

private:
  void takeSize(const std::string& text) {
    bytes_ = topology::parseBytes(text);
    if (bytes_ < KiB || bytes_ > proof::maxCheckedBytes)
      throw topology::InputError(fmt::format("expected a size from 1 KiB to {}, not {}",
                                             formatBytes(proof::maxCheckedBytes), topology::quote(text)));
  }

  int checkMachine() {
    std::string whyNot;
    const auto installed = findInstalledMachine(whyNot);
    if (!installed) {
      say(whyNot);
      suite_.cases.push_back({"smoke", JunitCase::Outcome::Skipped, whyNot});
      return exitNoGpu;
    }
    const topology::Topology& machine = installed->capture.machine;
    const Driver driver = Driver::resolve(installed->find);
    printDevices(machine);

    Rows rows = {{"accessor -> owner", "route", "read", "write", "result"}};
    for (const proof::PeerPair& pair : proof::smokePairs(machine)) {
      const proof::PairCheck check = proof::checkPair(machine, driver, pair, bytes_);
      rows.push_back({check.name, std::string(check.route), speedText(check.readSpeed), speedText(check.writeSpeed),
                      check.failure ? "FAILED" : "ok"});
      suite_.cases.push_back(caseOf(check));
    }
    print(fmt::format("\nCopies of {}:\n{}\n", formatBytes(bytes_), table(rows)));
    const proof::SmokeCheck sequences = proof::checkSequences(machine, driver, cases_, seed_);
    print(fmt::format("{}: {}\n", sequences.name, sequences.failure ? "FAILED" : "ok"));
    suite_.cases.push_back(caseOf(sequences));

    size_t failed = 0;
    for (const JunitCase& check : suite_.cases) {
      if (check.outcome == JunitCase::Outcome::Failed) {
        print(fmt::format("{} {}\n", check.name, check.message));
        ++failed;
      }
    }
    print(fmt::format("{}, {} failed\n", counted(suite_.cases.size(), "check"), failed));
    return failed > 0 ? exitFinding : 0;
  }

  static void printDevices(const topology::Topology& machine) {
    Rows rows;
    rows.reserve(machine.cards.size());
    for (const topology::Card& card : machine.cards)
      rows.push_back({card.name, topology::printable(card.properties.productName),
                      counted(card.properties.tiles, "tile"), fmt::format("driver {}", card.driver)});
    print(fmt::format("Checking the adapter through {}, on:\n{}", proof::Client::route(), table(rows)));
  }

  uint64_t bytes_ = 16 * MiB;
  uint64_t cases_ = 100;
  uint64_t seed_ = 0;
  std::string junitPath_;
  JunitSuite suite_{"smoke"};
};

} // namespace

std::unique_ptr<Command> makeSmoke() {
  return std::make_unique<SmokeCommand>();
}

} // namespace zesim::cli
