// The search and the shrinking, on properties that are wrong on purpose.

#include "proof/generate/cases.h"
#include "proof/run/fuzz.h"
#include "proof/steps/scenario_file.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

namespace zesim::proof {
namespace {

template <class Kind>
bool has(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps,
                             [](const Step& step) { return std::holds_alternative<Kind>(step.operation); });
}

/// Adds up something that differs from case to case.
std::optional<Failure> fingerprint(const Scenario& scenario, Coverage& coverage) {
  coverage[0] += scenario.machine.links.size() * 1000 + scenario.steps.size();
  return std::nullopt;
}

TEST(Fuzz, ShardsAndWorkersShareOutTheSameCases) {
  const FuzzResult whole = fuzz({.cases = 100, .seed = 3, .jobs = 1}, fingerprint);
  EXPECT_EQ(whole.cases, 100U);
  uint64_t cases = 0, sum = 0;
  for (unsigned shard = 1; shard <= 3; ++shard) {
    const FuzzResult part = fuzz({.cases = 100, .seed = 3, .shard = shard, .shards = 3, .jobs = 2}, fingerprint);
    cases += part.cases;
    sum += part.coverage[0];
  }
  EXPECT_EQ(cases, 100U);
  EXPECT_EQ(sum, whole.coverage[0]);
  EXPECT_NE(fuzz({.cases = 100, .seed = 4}, fingerprint).coverage[0], whole.coverage[0]);
}

TEST(Fuzz, ATimeLimitAloneEndsTheRun) {
  const FuzzResult result = fuzz({.seconds = 0.05}, fingerprint);
  EXPECT_GT(result.cases, 0U);
  EXPECT_GE(result.seconds, 0.05);
}

TEST(Fuzz, EachBrokenInvariantShrinksToWhatItNeeds) {
  const FuzzResult result = fuzz({.cases = 60, .seed = 1}, [](const Scenario& scenario, Coverage&) {
    std::optional<Failure> failure;
    if (has<Copy>(scenario))
      failure = Failure{{Invariant::Bytes, "a copy"}};
    else if (!scenario.machine.links.empty())
      failure = Failure{{Invariant::Answer, "a link"}};
    return failure;
  });
  ASSERT_EQ(result.counterexamples.size(), 2U);
  for (const Counterexample& example : result.counterexamples) {
    const Scenario& scenario = example.scenario;
    SCOPED_TRACE(writeScenario(scenario));
    const bool copy = example.failure.message == "a copy";
    EXPECT_EQ(scenario.steps.size(), copy ? 4U : 1U);
    EXPECT_EQ(scenario.machine.links.size(), copy ? 0U : 1U);
    EXPECT_LE(scenario.machine.cards.size(), 3U);
    EXPECT_TRUE(parseScenario(writeScenario(scenario), "shrunk.yaml").steps == scenario.steps);
  }
}

TEST(Fuzz, ACrashIsAFailureLikeAnyOther) {
  const FuzzResult result = fuzz({.cases = 1000, .seed = 1}, [](const Scenario& scenario, Coverage&) {
    if (has<Move>(scenario))
      std::raise(SIGTERM);
    return std::optional<Failure>();
  });
  ASSERT_EQ(result.counterexamples.size(), 1U);
  const Counterexample& example = result.counterexamples[0];
  EXPECT_EQ(describe(example.failure), "failed[crash]: the process died: Terminated");
  EXPECT_EQ(example.scenario.steps.size(), 3U);
  EXPECT_TRUE(has<Move>(generateCase(1, example.caseNumber)));
}

} // namespace
} // namespace zesim::proof
