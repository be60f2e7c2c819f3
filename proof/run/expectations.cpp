#include "proof/run/expectations.h"

#include "mockdriver/topology/faults.h"
#include "proof/oracle/world.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof {

void checkExpectations(const topology::Topology& machine, const Step& step, const Reply& reply, const Traffic& traffic,
                       Violations& violations) {
  const Expectations& expect = step.expect;
  const auto broken = [&](Invariant invariant, std::string_view symptom = "") {
    return std::ranges::any_of(violations, [&](const Violation& violation) {
      return violation.invariant == invariant && violation.symptom.starts_with(symptom);
    });
  };
  const auto expectEqual = [&](const char* key, std::string_view what, const auto& actual, const auto& expected) {
    if (actual != expected)
      violations.push_back({Invariant::Expectation, key, fmt::format("{} is {}, not {}", what, actual, expected)});
    return actual == expected;
  };
  if (expect == Expectations{} || broken(Invariant::Result) || broken(Invariant::Finding))
    return;
  if (step.fault && std::ranges::none_of(traffic.failures, &DriverFailure::injected)) {
    violations.push_back({Invariant::Expectation, "fail",
                          fmt::format("the fault {} never fired", topology::formatCallFault(*step.fault))});
    return;
  }
  if (!expectEqual("result", "the result", nameOf(reply.result()), nameOf(expect.result.value_or(Result::Success))))
    return;

  if (expect.access && !broken(Invariant::Answer, "access"))
    expectEqual("access", "access", reply.answer.access, *expect.access);
  if (expect.atomics && !broken(Invariant::Answer, "atomics"))
    expectEqual("atomics", "atomics", reply.answer.atomics, *expect.atomics);
  for (const Expectations::Residency& residency : expect.resident) {
    const auto block = std::ranges::find_if(traffic.blocks, [&](const Block& candidate) {
      return std::ranges::count(candidate.allocations, residency.allocation) > 0;
    });
    std::vector<topology::CardIndex> cards;
    for (topology::CardIndex card = 0; card < machine.cards.size(); ++card)
      if (std::ranges::count(residency.peers, card, &Device::card) > 0)
        cards.push_back(card);
    if (block == traffic.blocks.end())
      violations.push_back({Invariant::Expectation, "resident", residency.allocation + " is not allocated"});
    else if (!broken(Invariant::Residency))
      expectEqual("resident", "the set of peers that hold " + residency.allocation,
                  describeCards(machine, block->peers), describeCards(machine, cards));
  }
  for (const Expectations::Calls& calls : expect.calls)
    expectEqual("calls", fmt::format("the number of calls of {}", functionName(calls.function)),
                static_cast<uint64_t>(std::ranges::count_if(
                    traffic.calls, [&](Function made) { return isKindOf(made, calls.function); })),
                calls.count);
}

} // namespace zesim::proof
