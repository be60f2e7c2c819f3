// The search, the shrinking and the waivers, on properties that are wrong on purpose.

#include "mockdriver/topology/reader.h"
#include "proof/generate/cases.h"
#include "proof/run/counterexamples.h"
#include "proof/steps/scenario_file.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

namespace zesim::proof {
namespace {

template <class Kind>
bool has(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) { return as<Kind>(step.operation) != nullptr; });
}

/// Adds up something that differs from case to case.
void fingerprint(const Scenario& scenario, Stretch, Logbook& logbook, const Hooks&) {
  logbook.coverage[0] += scenario.machine.links.size() * 1000 + scenario.steps.size();
}

/// Breaks the invariant in each step of that kind.
template <class Kind>
void blame(const Scenario& scenario, Logbook& logbook, Invariant invariant, const std::string& symptom) {
  for (size_t index = 0; index < scenario.steps.size(); ++index) {
    if (as<Kind>(scenario.steps[index].operation)) {
      logbook.beginStep(index, {actionOf<Kind>()});
      logbook.add({invariant, symptom, symptom});
    }
  }
}

std::vector<Counterexample> search(const FuzzRequest& request, const Property& property, FuzzResult* whole = nullptr) {
  const FuzzResult result = fuzz(request, {}, property);
  if (whole)
    *whole = result;
  return counterexamplesOf(result.sightings, request, {}, property);
}

TEST(Fuzz, ShardsAndWorkersShareOutTheSameCases) {
  const FuzzResult whole = fuzz({.cases = 1000, .seed = 3, .jobs = 1}, {}, fingerprint);
  EXPECT_EQ(whole.cases, 1000U);
  uint64_t cases = 0, sum = 0;
  for (unsigned shard = 1; shard <= 3; ++shard) {
    const FuzzResult part = fuzz({.cases = 1000, .seed = 3, .shard = shard, .shards = 3, .jobs = 2}, {}, fingerprint);
    cases += part.cases;
    sum += part.coverage[0];
  }
  EXPECT_EQ(cases, 1000U);
  EXPECT_EQ(sum, whole.coverage[0]);
  EXPECT_NE(fuzz({.cases = 1000, .seed = 4}, {}, fingerprint).coverage[0], whole.coverage[0]);
}

TEST(Fuzz, ATimeLimitAloneEndsTheRun) {
  const FuzzResult result = fuzz({.seconds = 0.05}, {}, fingerprint);
  EXPECT_GT(result.cases, 0U);
  EXPECT_GE(result.seconds, 0.05);
}

TEST(Fuzz, EachFaultShrinksToWhatItNeedsEvenBehindAnotherOfItsInvariant) {
  const auto examples =
      search({.cases = 60, .seed = 1}, [](const Scenario& scenario, Stretch, Logbook& logbook, const Hooks&) {
        blame<CreateContext>(scenario, logbook, Invariant::Bytes, "a context");
        blame<Copy>(scenario, logbook, Invariant::Bytes, "a copy");
        if (!scenario.machine.links.empty())
          blame<Query>(scenario, logbook, Invariant::Answer, "a link");
      });
  ASSERT_EQ(examples.size(), 3U);
  for (const Counterexample& example : examples) {
    const Scenario& scenario = example.scenario;
    SCOPED_TRACE(writeScenario(scenario));
    EXPECT_TRUE(example.replays);
    EXPECT_EQ(scenario.steps.size(), example.failure.symptom == "a copy" ? 4U : 1U);
    EXPECT_EQ(scenario.machine.links.size(), example.failure.symptom == "a link" ? 1U : 0U);
    EXPECT_LE(scenario.machine.cards.size(), 2U);
    EXPECT_TRUE(parseScenario(writeScenario(scenario), "shrunk.yaml").steps == scenario.steps);
  }
}

TEST(Fuzz, WhateverTheShrinkerTriesReadsBack) {
  for (uint64_t number = 1; number <= 12; ++number) {
    const Profile profile{.promises = number % 2 == 0};
    size_t tries = 0;
    shrinkCase(generateCase(5, number, profile), profile, [&](const Scenario& candidate) {
      const std::string text = writeScenario(candidate);
      EXPECT_TRUE(parseScenario(text, "tried.yaml").steps == candidate.steps) << text;
      return ++tries % 7 == 0;
    });
    EXPECT_GT(tries, 0U);
  }
}

TEST(Fuzz, ACrashCostsOnlyItsCaseAndKeepsWhatWasFoundBeforeIt) {
  FuzzResult result;
  const auto examples = search(
      {.cases = 200, .seed = 1},
      [](const Scenario& scenario, Stretch, Logbook& logbook, const Hooks&) {
        blame<Move>(scenario, logbook, Invariant::Leak, "a move");
        if (has<Move>(scenario))
          std::raise(SIGTERM);
      },
      &result);
  EXPECT_EQ(result.cases, 200U);
  ASSERT_EQ(examples.size(), 2U);
  const auto crash = std::ranges::find(examples, Invariant::Crash,
                                       [](const Counterexample& example) { return example.failure.invariant; });
  ASSERT_NE(crash, examples.end());
  EXPECT_EQ(describe(crash->failure), "failed[crash]: the process died: Terminated");
  EXPECT_EQ(crash->scenario.steps.size(), 3U);
  EXPECT_TRUE(has<Move>(generateCase(1, crash->caseNumber)));
}

std::vector<Waiver> waiversOf(const std::string& entries) {
  return parseWaivers("version: 1\nwaivers:\n" + entries, "w.yaml");
}

TEST(Waivers, CoverOnlyTheirSymptomStepsConditionsAndSubjects) {
  const Waiver waiver = waiversOf(
      "- {Reason: r, symptoms: {Finding: Race}, steps: COPY, when: No_Link, adapters: V2, releases: 2025.3}\r\n")[0];
  Failure failure{{Invariant::Finding, "race", "", Blame{actionOf<Copy>()}}};
  EXPECT_FALSE(waiver.covers(failure));
  failure.blame->conditions.add(Condition::NoLink);
  failure.blame->conditions.add(Condition::Restricted);
  EXPECT_TRUE(waiver.covers(failure));
  EXPECT_FALSE(waiver.covers({{Invariant::Finding, "in-use", "", failure.blame}}));
  EXPECT_FALSE(waiver.covers({{Invariant::Bytes, "race", "", failure.blame}}));
  EXPECT_FALSE(waiver.covers({{Invariant::Finding, "race", "", Blame{actionOf<Fill>(), failure.blame->conditions}}}));
  EXPECT_TRUE(waiver.concerns({.adapter = "v2", .release = "2025.3"}));
  EXPECT_FALSE(waiver.concerns({.adapter = "v1", .release = "2025.3"}));
  EXPECT_FALSE(waiver.concerns({.adapter = "v2", .release = "main"}));

  std::string suggested = suggestWaiver(failure, {});
  EXPECT_TRUE(waiversOf("- " + suggested.insert(suggested.size() - 1, "r"))[0].covers(failure)) << suggested;
}

TEST(Waivers, NeedAReasonAndLimits) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"- {symptoms: {finding: race}, steps: copy}", "'reason'"},
      {"- {symptoms: {finding: race}, steps: copy, reason: }", "w.yaml:3: a waiver needs a reason"},
      {"- {symptoms: {finding: race}, reason: r}", "needs 'steps', 'when' or both"},
      {"- {symptoms: {}, steps: copy, reason: r}", "needs a symptom"},
      {"- {symptoms: {findng: race}, steps: copy, reason: r}", "did you mean 'finding'?"},
      {"- {symptoms: {finding: race}, steps: [], reason: r}", "the list is empty"},
      {"- {symptoms: {finding: race}, when: nolnk, reason: r}", "did you mean 'no-link'?"},
  };
  for (const auto& [entry, message] : mistakes) {
    try {
      waiversOf(entry);
      ADD_FAILURE() << entry << " was accepted";
    } catch (const topology::InputError& error) {
      EXPECT_NE(std::string(error.what()).find(message), std::string::npos) << error.what();
    }
  }
}

TEST(Waivers, ThoseThatAreKnownConcernOnlyIntelsAdapters) {
  const std::vector<Waiver> known = knownWaivers();
  ASSERT_FALSE(known.empty());
  for (const Waiver& waiver : known)
    EXPECT_FALSE(waiver.concerns({.adapter = "zesim", .release = "2025.3"}) ||
                 waiver.concerns({.adapter = "other", .release = "2025.3"}))
        << waiver.reason;
}

} // namespace
} // namespace zesim::proof
