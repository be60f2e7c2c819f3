#include "proof/hardware/smoke.h"

#include "mockdriver/topology/catalogue.h"
#include "proof/generate/sequences.h"
#include "proof/oracle/link_model.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace zesim::proof {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t stepsInSequence = 30;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string_view routeOf(const LinkModel& links, const PeerPair& pair) {
  if (!links.samePlatform(pair.accessor, pair.owner))
    return "other driver";
  if (pair.accessor.card == pair.owner.card)
    return "same card";
  if (links.refuses(pair))
    return "staged, link refuses";
  return links.claimed(pair) ? "direct" : "staged";
}

std::vector<Step> stepsFor(const LinkModel& links, const PeerPair& pair, uint64_t bytes) {
  std::vector<Step> steps;
  const auto mayFail = [&](Operation operation) { steps.push_back({std::move(operation)}); };
  const auto mustWork = [&](Operation operation) {
    steps.push_back({.operation = std::move(operation), .expect = {.result = Result::Success}});
  };
  for (const Mode mode : {Mode::Default, Mode::Restricted}) {
    // One mode is enough for the large copies.
    const uint64_t size = mode == Mode::Default ? bytes : std::min(bytes, 64 * KiB);
    mustWork(Start{.mode = mode});
    mustWork(Query{pair});
    if (!links.samePlatform(pair.accessor, pair.owner)) {
      mayFail(Enable{pair});
      continue;
    }
    mustWork(CreateContext{"both", {pair.accessor, pair.owner}});
    mustWork(Allocate{"far", "both", pair.owner, size});
    mayFail(Enable{pair});
    mustWork(Allocate{"near", "both", pair.accessor, size});
    // The first copy pays for making command lists and for backing the memory. The last one each way is measured.
    mustWork(Copy{"far", "near", pair.accessor, size});
    mustWork(Copy{"far", "near", pair.accessor, size});
    mustWork(Copy{"near", "far", pair.accessor, size, mode == Mode::Default});
    mayFail(Disable{pair});
    mustWork(CreateBuffer{"buffer", "both", std::min(size, 64 * KiB)});
    mustWork(Move{"buffer", pair.owner});
    mustWork(Move{"buffer", pair.accessor});
  }
  return steps;
}

} // namespace

std::vector<PeerPair> smokePairs(const topology::Topology& machine) {
  const std::vector<Device> devices = devicesOf(machine, true);
  std::vector<PeerPair> pairs;
  for (const Device& accessor : devices)
    for (const Device& owner : devices)
      pairs.push_back({accessor, owner});
  return pairs;
}

PairCheck checkPair(const topology::Topology& machine, const Driver& driver, const PeerPair& pair, uint64_t bytes) {
  const Clock::time_point start = Clock::now();
  const LinkModel links(machine);
  PairCheck check;
  check.name = endpointName(machine, pair.accessor) + " -> " + endpointName(machine, pair.owner);
  check.route = routeOf(links, pair);
  check.scenario = {machine, stepsFor(links, pair, bytes)};
  const auto measure = [&](const Step& step, const Outcome& outcome) {
    const auto* copy = std::get_if<Copy>(&step.operation);
    if (!copy || !copy->wait || copy->size != bytes || outcome.result != Result::Success)
      return;
    std::optional<double>& speed = copy->from == "far" ? check.readSpeed : check.writeSpeed;
    speed = static_cast<double>(bytes) / outcome.seconds;
  };
  check.failure = run(check.scenario, {.installed = &driver, .watch = measure});
  check.seconds = secondsSince(start);
  return check;
}

SmokeCheck checkSequences(const topology::Topology& machine, const Driver& driver, uint64_t cases, uint64_t seed) {
  const Clock::time_point start = Clock::now();
  SmokeCheck check{.name = fmt::format("random sequences: {}, seed {}", cases, seed), .scenario = {machine}};
  for (uint64_t number = 1; number <= cases && !check.failure; ++number) {
    Dice dice(rc::Random({seed, number, 0, 0}));
    Start first = generateStart(dice);
    first.flat = false;
    check.scenario.steps = generateSteps(dice, machine, first, stepsInSequence);
    check.failure = run(check.scenario, {.installed = &driver});
  }
  check.seconds = secondsSince(start);
  return check;
}

} // namespace zesim::proof
