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

std::string_view routeOf(const LinkModel& links, const Profile& profile, const PeerPair& pair) {
  if (!links.samePlatform(pair.accessor, pair.owner))
    return "other driver";
  if (pair.accessor.card == pair.owner.card)
    return "same card";
  // Only zesim's adapter is known to stage.
  if (!profile.promises && !links.works(pair))
    return "no link";
  if (links.refuses(pair))
    return "staged, link refuses";
  return links.claimed(pair) ? "direct" : "staged";
}

std::vector<Step> stepsFor(const LinkModel& links, const Profile& profile, const PeerPair& pair, uint64_t bytes) {
  std::vector<Step> steps;
  const auto mayFail = [&](Operation operation) { steps.push_back({std::move(operation)}); };
  const auto mustWork = [&](Operation operation) {
    steps.push_back({.operation = std::move(operation), .expect = {.result = Result::Success}});
  };
  for (const Mode mode : {Mode::Default, Mode::Restricted}) {
    if (mode == Mode::Restricted && !profile.restrictedMode)
      break;
    // One mode is enough for the large copies.
    const uint64_t size = mode == Mode::Default ? bytes : std::min(bytes, 64 * KiB);
    mustWork(Start{.mode = mode});
    if (profile.promises || pair.accessor != pair.owner)
      mustWork(Query{pair});
    if (!links.samePlatform(pair.accessor, pair.owner)) {
      mayFail(Enable{pair});
      continue;
    }
    mustWork(CreateContext{"both", pair.accessor == pair.owner ? std::vector{pair.owner}
                                                               : std::vector{pair.accessor, pair.owner}});
    mustWork(Allocate{"far", "both", pair.owner, size});
    mayFail(Enable{pair});
    mustWork(Allocate{"near", "both", pair.accessor, size});
    // The first copy pays for making command lists and for backing the memory. The last one each way is measured.
    mustWork(Copy{"far", "near", {pair.accessor}, size});
    mustWork(Copy{"far", "near", {pair.accessor}, size});
    mustWork(Copy{"near", "far", {pair.accessor, mode == Mode::Default}, size});
    mayFail(Disable{pair});
    mustWork(CreateBuffer{"buffer", "both", std::min(size, 64 * KiB)});
    mustWork(Move{{"buffer", pair.owner}});
    mustWork(Move{{"buffer", pair.accessor}});
  }
  return steps;
}

void runInto(SmokeCheck& check, const Scenario& scenario, const Subject& subject, const Hooks& hooks = {}) {
  // zesim's adapter shares this process's driver, which has started and so may not survive a fork.
  const Verdict verdict =
      subject.runtime ? Sandbox(propertyOf(subject)).run(scenario, {}, hooks) : run(scenario, subject, hooks);
  for (const Failure& failure : verdict.failures) {
    check.failures.emplace_back(failure, scenario);
  }
}

} // namespace

std::vector<PeerPair> smokePairs(const topology::Topology& machine, const Profile& profile) {
  const std::vector<Device> devices = devicesOf(machine, true);
  std::vector<PeerPair> pairs;
  for (const Device& accessor : devices)
    for (const Device& owner : devices)
      if (profile.promises || machine.cards[accessor.card].driver == machine.cards[owner.card].driver)
        pairs.push_back({accessor, owner});
  return pairs;
}

PairCheck checkPair(const topology::Topology& machine, const Subject& subject, const PeerPair& pair, uint64_t bytes) {
  const Clock::time_point start = Clock::now();
  const LinkModel links(machine);
  PairCheck check;
  check.name = endpointName(machine, pair.accessor) + " -> " + endpointName(machine, pair.owner);
  check.route = routeOf(links, subject.profile, pair);
  struct Speeds {
    std::optional<double> read, write;
  };
  const Shared<Speeds> speeds;
  const auto measure = [&](const Step& step, const Reply& reply, const Traffic& traffic) {
    if (const auto* copy = as<Copy>(step.operation); copy && copy->on.wait && copy->size == bytes && !reply.failure)
      (copy->from == "far" ? speeds->read : speeds->write) = static_cast<double>(bytes) / traffic.seconds;
  };
  runInto(check, {machine, stepsFor(links, subject.profile, pair, bytes)}, subject, {measure});
  check.readSpeed = speeds->read;
  check.writeSpeed = speeds->write;
  check.seconds = secondsSince(start);
  return check;
}

SmokeCheck checkSequences(const topology::Topology& machine, const Subject& subject, uint64_t cases, uint64_t seed) {
  const Clock::time_point start = Clock::now();
  SmokeCheck check{.name = fmt::format("random sequences: {}, seed {}", cases, seed)};
  for (uint64_t number = 1; number <= cases; ++number) {
    Dice dice(rc::Random({seed, number, 0, 0}));
    Start first = generateStart(dice, subject.profile, number);
    first.flat = false;
    runInto(check, {machine, generateSteps(dice, machine, subject.profile, first, stepsInSequence)}, subject);
  }
  check.seconds = secondsSince(start);
  return check;
}

} // namespace zesim::proof
