#include "proof/run/runner.h"

#include "mockdriver/api/simulation.h"
#include "mockdriver/topology/faults.h"
#include "proof/oracle/oracle.h"
#include "proof/run/program.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof {
namespace {

template <class Value>
void expectEqual(std::string_view what, const Value& actual, const Value& expected) {
  if (actual != expected)
    throw Violation{Invariant::Expectation, fmt::format("{} is {}, not {}", what, actual, expected)};
}

void checkResident(const topology::Topology& machine, const Expectations::Residency& expected, const Outcome& outcome) {
  const auto block = std::ranges::find_if(outcome.blocks, [&](const Block& candidate) {
    return std::ranges::count(candidate.allocations, expected.allocation) > 0;
  });
  if (block == outcome.blocks.end())
    throw Violation{Invariant::Expectation, expected.allocation + " is not allocated"};
  std::vector<topology::CardIndex> cards;
  for (topology::CardIndex card = 0; card < machine.cards.size(); ++card)
    if (std::ranges::count(expected.peers, card, &Device::card) > 0)
      cards.push_back(card);
  expectEqual("the set of peers that hold " + expected.allocation, describeCards(machine, block->peers),
              describeCards(machine, cards));
}

void checkExpectations(const topology::Topology& machine, const Step& step, const Outcome& outcome) {
  const Expectations& expect = step.expect;
  if (expect == Expectations{})
    return;
  if (step.fault && std::ranges::none_of(outcome.failures, &DriverFailure::injected))
    throw Violation{Invariant::Expectation,
                    fmt::format("the fault {} never fired", topology::formatCallFault(*step.fault))};
  expectEqual("the result", nameOf(outcome.result), nameOf(expect.result.value_or(Result::Success)));
  expectEqual("access", outcome.access, expect.access.value_or(outcome.access));
  expectEqual("atomics", outcome.atomics, expect.atomics.value_or(outcome.atomics));
  for (const Expectations::Residency& residency : expect.resident)
    checkResident(machine, residency, outcome);
  for (const Expectations::Calls& calls : expect.calls)
    expectEqual(fmt::format("the number of calls of {}", functionName(calls.function)),
                static_cast<uint64_t>(std::ranges::count(outcome.calls, calls.function)), calls.count);
}

std::unique_ptr<api::Simulation> simulate(const topology::Topology& machine, const Start& start) {
  report::Options options = api::Simulation::withoutGrace();
  options.hierarchy = start.flat ? report::Hierarchy::Flat : report::Hierarchy::Composite;
  return std::make_unique<api::Simulation>(machine, std::move(options));
}

/// The life of one adapter. Everything here throws Violation.
class Session {
public:
  Session(const topology::Topology& machine, const Start& start, const RunOptions& options, Coverage& coverage)
      : machine_(machine), options_(options), simulation_(options.installed ? nullptr : simulate(machine, start)),
        rig_(machine, options.installed ? *options.installed : simulatorDriver(), start), program_(rig_),
        model_(machine, start.mode, coverage) {}

  /// After a violation, still gives back what the adapter holds: the driver may be a real one.
  ~Session() {
    for (const std::string& name : program_.contextNames()) {
      Outcome ignored;
      program_.perform({ReleaseContext{name}}, ignored);
    }
  }

  void perform(const Step& step) {
    if (!program_.skips(step.operation))
      performAndJudge(step);
    else if (step.expect != Expectations{})
      throw Violation{Invariant::Expectation, "the step depends on an earlier one that failed"};
  }

  void finish() {
    for (const std::string& name : program_.contextNames())
      performAndJudge({ReleaseContext{name}});
    rig_.stop();
    if (const auto leak = rig_.tap().leak())
      throw Violation{Invariant::Leak, *leak};
    if (simulation_)
      simulation_->checkLeaks();
    checkFindings();
  }

private:
  void performAndJudge(const Step& step) {
    const Outcome outcome = observe(step);
    if (options_.watch)
      options_.watch(step, outcome);
    model_.judge(step.operation, outcome);
    checkFindings();
    checkExpectations(machine_, step, outcome);
  }

  Outcome observe(const Step& step) {
    Outcome seenByProgram;
    program_.perform(step, seenByProgram);
    Outcome outcome = rig_.tap().take();
    outcome.result = seenByProgram.result;
    outcome.access = seenByProgram.access;
    outcome.atomics = seenByProgram.atomics;
    outcome.damage = std::move(seenByProgram.damage);
    program_.locateAllocations(outcome.blocks);
    if (simulation_)
      readResidency(outcome.blocks);
    return outcome;
  }

  /// The simulator knows where memory is resident; the tap only infers it.
  void readResidency(std::vector<Block>& blocks) const {
    for (api::Simulation::LiveAllocation& allocation : simulation_->allocations()) {
      const auto block = std::ranges::find(blocks, allocation.base, &Block::base);
      if (block != blocks.end())
        block->peers = std::move(allocation.residentPeers);
      else if (!allocation.residentPeers.empty() && allocation.type == ZE_MEMORY_TYPE_DEVICE)
        throw Violation{Invariant::Residency, "the simulator holds device memory that the adapter did not ask for"};
    }
  }

  void checkFindings() const {
    if (!simulation_)
      return;
    for (const report::Finding& finding : simulation_->findings()) {
      const bool leak = finding.rule == report::Rule::Leak;
      if (leak || report::severityOf(finding.rule) == report::Severity::Error)
        throw Violation{leak ? Invariant::Leak : Invariant::Finding,
                        fmt::format("{}: {}", report::ruleName(finding.rule), finding.message)};
    }
  }

  const topology::Topology& machine_;
  const RunOptions& options_;
  std::unique_ptr<api::Simulation> simulation_; ///< null on an installed driver
  Rig rig_;
  Program program_;
  Oracle model_;
};

} // namespace

std::optional<Failure> run(const Scenario& scenario, const RunOptions& options) {
  Coverage unwanted{};
  std::optional<Session> session;
  size_t current = 0;
  try {
    for (size_t index = 0; index < scenario.steps.size(); ++index) {
      const Step& step = scenario.steps[index];
      const auto* start = std::get_if<Start>(&step.operation);
      if (start && session)
        session->finish();
      current = index;
      if (start || !session)
        session.emplace(scenario.machine, start ? *start : Start{}, options,
                        options.coverage ? *options.coverage : unwanted);
      session->perform(step);
    }
    if (session)
      session->finish();
  } catch (const Violation& violation) {
    return Failure{violation, current};
  }
  return std::nullopt;
}

const Driver& simulatorDriver() {
  static const Driver driver = Driver::resolve(api::findEntryPoint);
  return driver;
}

} // namespace zesim::proof
