#include "proof/run/counterexamples.h"

#include "proof/generate/cases.h"

#include <algorithm>

namespace zesim::proof {
namespace {

using Clock = std::chrono::steady_clock;

/// Only hangs come near it.
constexpr std::chrono::seconds timeToShrink{30};
/// Each takes as long as ten others. The first few make the largest cuts.
constexpr unsigned mostTriesWithThreads = 30;
/// So few that only what fails often is taken, and the result replays.
constexpr unsigned attemptsWhileShrinking = 2;

class Shrinker {
public:
  Shrinker(const FuzzRequest& request, const Profile& profile, const Property& property)
      : request_(request), profile_(profile), sandbox_(property) {}

  /// Nothing if the sighting was the host's fault.
  std::optional<Counterexample> shrink(const Sighting& sighting) {
    const Scenario whole = generateCase(request_.seed, sighting.caseNumber, profile_);
    Counterexample example{sighting.caseNumber, whole, sighting.failure, sighting.waived};
    const bool hangs = sighting.failure.invariant == Invariant::Crash && sighting.failure.symptom == hang;
    const Clock::time_point deadline = Clock::now() + timeToShrink;
    unsigned triesWithThreads = 0;
    const auto stillFails = [&](const Scenario& candidate) {
      if (example.failure.blame->conditions.has(Condition::Threads) && ++triesWithThreads > mostTriesWithThreads)
        return false;
      return Clock::now() < deadline &&
             replay(candidate, example, {hangs ? littlePatience : 20 * littlePatience, true, attemptsWhileShrinking});
    };

    Scenario shortened = whole;
    shortened.steps.resize(sighting.failure.step + 1);
    if (sighting.failure.blame->conditions.has(Condition::Threads) && !profile_.promises)
      for (Step& step : shortened.steps)
        if (auto* threads = as<Threads>(step.operation))
          *threads = crowded(*threads);
    example.scenario = shrinkCase(stillFails(shortened) ? shortened : whole, profile_, stillFails);
    const Isolation asUsersDo{fullPatience, true, attemptsWithThreads};
    if (replay(example.scenario, example, asUsersDo))
      return example;

    example = {sighting.caseNumber, whole, sighting.failure, sighting.waived};
    example.replays = replay(whole, example, asUsersDo);
    return example.replays || !sighting.hurried ? std::optional(example) : std::nullopt;
  }

private:
  bool isWaived(const Failure& failure) const {
    return std::ranges::any_of(request_.waivers, [&](const Waiver& waiver) { return waiver.covers(failure); });
  }

  /// Whether the scenario has the example's fault, under no new condition. If so, the example takes that failure.
  bool replay(const Scenario& scenario, Counterexample& example, Isolation isolation) {
    isolation.wanted = [&](const Failure& failure) {
      Failure widened = failure;
      widened.blame->conditions = example.failure.blame->conditions;
      return example.failure.blame->conditions.includes(failure.blame->conditions) &&
             subsumes(example.failure, widened) && isWaived(failure) == example.waived;
    };
    const Verdict verdict = sandbox_.run(scenario, isolation);
    const auto found = std::ranges::find_if(verdict.failures, isolation.wanted);
    if (found != verdict.failures.end())
      example.failure = *found;
    return found != verdict.failures.end();
  }

  const FuzzRequest& request_;
  const Profile& profile_;
  Sandbox sandbox_;
};

} // namespace

std::vector<Counterexample> counterexamplesOf(const std::vector<Sighting>& sightings, const FuzzRequest& request,
                                              const Profile& profile, const Property& property) {
  Shrinker shrinker(request, profile, property);
  std::vector<Counterexample> examples;
  const auto isKnown = [&](const Failure& failure, bool waived) {
    return std::ranges::any_of(examples, [&](const Counterexample& known) {
      return known.waived == waived && subsumes(known.failure, failure);
    });
  };
  for (const Sighting& sighting : sightings) {
    std::optional<Counterexample> example =
        isKnown(sighting.failure, sighting.waived) ? std::nullopt : shrinker.shrink(sighting);
    if (!example || isKnown(example->failure, example->waived))
      continue;
    std::erase_if(examples, [&](const Counterexample& known) {
      return known.waived == example->waived && subsumes(example->failure, known.failure);
    });
    examples.push_back(std::move(*example));
  }
  std::ranges::sort(examples, {}, [](const Counterexample& example) {
    return std::tie(example.caseNumber, example.failure.step, example.failure.message);
  });
  return examples;
}

} // namespace zesim::proof
