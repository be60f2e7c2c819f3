#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/writer.h"
#include "proof/generate/cases.h"
#include "proof/run/runner.h"
#include "proof/steps/scenario_file.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace zesim::proof {
namespace {

/// The steps begin on line 5.
Scenario scenarioOf(const std::string& steps) {
  return parseScenario("version: 1\n"
                       "devices: [{name: a, model: arc-a770}, {name: b, model: max-1550}]\n"
                       "links: [{accessor: b, owner: a}]\n"
                       "steps:\n" +
                           steps,
                       "s.yaml");
}

std::string refusal(const std::string& steps) {
  try {
    scenarioOf(steps);
    return "accepted";
  } catch (const topology::InputError& error) {
    return error.what();
  }
}

std::string verdict(const std::string& steps) {
  const Scenario scenario = scenarioOf(steps);
  const Verdict verdict = run(scenario);
  if (verdict.failures.empty())
    return "passed";
  const Failure& failure = verdict.failures.front();
  return std::to_string(scenario.steps[failure.step].line.number) + ": " + describe(failure);
}

const std::string twoAllocations = "- {do: context, name: c, devices: [a, b]}\n"
                                   "- {do: allocate, name: x, device: a, size: 1 KiB}\n"
                                   "- {do: allocate, name: y, device: b, size: 2 KiB}\n";

TEST(LongScenario, AStepIsStillJudgedByTheMemoryThatItNames) {
  std::string steps = "- {do: start, pooling: false}\n- {do: context, name: c, devices: [a, b]}\n";
  for (int i = 0; i < 300; ++i)
    steps +=
        "- {do: allocate, name: m" + std::to_string(i) + ", device: a, size: 64 B, expect: {resident: {m0: [b]}}}\n";
  EXPECT_EQ(verdict(steps + "- {do: free, name: m7}"), "passed");
  EXPECT_EQ(verdict(steps + "- {do: free, name: m7, expect: {resident: {m8: []}}}").substr(0, 24),
            "307: failed[expectation]");

  size_t partial = 0;
  const auto watch = [&](const Step& step, const Reply&, const Traffic& traffic) {
    const std::vector<std::string> made{std::string(nameMadeBy(step.operation))};
    partial += traffic.only ? 1U : 0U;
    EXPECT_TRUE(!traffic.only ||
                (traffic.blocks.size() == 2 && std::ranges::count(traffic.blocks, made, &Block::allocations) == 1));
  };
  run(scenarioOf(steps), {}, {watch});
  EXPECT_GT(partial, 150);
}

TEST(ScenarioFile, GeneratedScenariosReadBackAsWritten) {
  for (uint64_t number = 1; number <= 200; ++number) {
    const Scenario written = generateCase(7, number, {.promises = number % 2 == 0});
    const std::string text = writeScenario(written);
    const Scenario read = parseScenario(text, "generated.yaml");
    ASSERT_TRUE(topology::sameMachine(read.machine, written.machine) && read.steps == written.steps) << text;
  }
}

TEST(ScenarioFile, ExpectationsAndOddNamesReadBackAsWritten) {
  const Scenario first = scenarioOf(R"(
- {do: context, name: "no", devices: a}
- {do: allocate, name: "x: {y}", device: a, size: 1 KiB, expect: {resident: {"x: {y}": [b]}, calls: {zeMemFree: 0}}}
- {do: query, accessor: a, owner: b.1, expect: {result: SUCCESS, access: 0, atomics: 1}})");
  EXPECT_TRUE(parseScenario(writeScenario(first), "again.yaml").steps == first.steps) << writeScenario(first);
}

TEST(ScenarioFile, SpellingDoesNotMatter) {
  const Scenario clean = scenarioOf(twoAllocations + "- {do: copy, from: x, to: y, device: a, size: 1 KiB, wait: true, "
                                                     "expect: {result: INVALID_DEVICE, resident: {x: [b]}}}");
  const Scenario typed = scenarioOf("- {Do: Context, NAME: c, devices: [A, B]}\r\n"
                                    "- {do: ALLOCATE, name: ' x ', device: a, size: 1kib, context: C}\r\n"
                                    "- {do: allocate, name: y, device: b, size: 2048 bytes}\r\n"
                                    "- do: copy\r\n  from: x\r\n  to: Y\r\n  device: a\r\n"
                                    "  expect: {result: ur_result_error_invalid_device, resident: {X: b}}\r\n");
  EXPECT_EQ(writeScenario(typed), writeScenario(clean));
}

TEST(ScenarioFile, ANameIsShownAsItWasFirstWritten) {
  EXPECT_EQ(verdict(twoAllocations +
                    "- {do: allocate, name: My_Data, device: a, size: 1 KiB, expect: {resident: {my data: []}}}"),
            "8: failed[expectation]: the set of peers that hold My_Data is [b], not []");
}

TEST(ScenarioFile, MistakesAreLocatedAndNamed) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"", "at least one step"},
      {"- {do: alocate}", "s.yaml:5: unknown step 'alocate'; did you mean 'allocate'?"},
      {"- {do: query, accessor: a, ower: b}", "did you mean 'owner'?"},
      {"- {do: query, accessor: a, owner: b.2}", "s.yaml:5:"},
      {"- {do: allocate, name: x, device: a, size: 1 KiB}", "s.yaml:5: there is no context"},
      {"- {do: context, name: c, devices: []}", "at least one device"},
      {"- {do: start, hierarchy: flat}\n- {do: context, name: c, devices: b}", "s.yaml:6: under a flat hierarchy"},
      {"- {do: context, name: z, devices: [a], fail: 'zeContextCreate:1=LOST_FOR_GOOD'}", "can fail one call only"},
      {"- {do: start, fail: 'zeInit:1=UNKNOWN'}", "'start' takes no 'fail'"},
      {"- {do: start, staging: 1 bytes}", "expected a size from 256 bytes"},
      {"- {do: enable, accessor: a, owner: b, expect: {access: 1}}", "only a query has 'access'"},
      {"- {do: enable, accessor: a, owner: b, expect: {result: SUCESS}}", "did you mean 'SUCCESS'?"},
      {"- {do: enable, accessor: a, owner: b, expect: {calls: {zeMemFre: 1}}}", "did you mean 'zeMemFree'?"},
      {twoAllocations + "- {do: buffer, name: x, size: 1 KiB}", "s.yaml:8: the name 'x' is in use"},
      {twoAllocations + "- {do: buffer, name: X, size: 1 KiB}", "s.yaml:8: the name 'X' is in use"},
      {twoAllocations + "- {do: buffer, name: z, size: 1 GiB}", "to 64 MiB"},
      {twoAllocations + "- {do: move, name: x, device: a}", "unknown buffer 'x'"},
      {twoAllocations + "- {do: copy, from: x, to: x, device: a}", "two different allocations"},
      {twoAllocations + "- {do: copy, from: x, to: y, device: a, size: 2 KiB}", "to 1 KiB, not '2 KiB'"},
      {twoAllocations + "- {do: release, name: c}\n- {do: free, name: x}",
       "s.yaml:9: unknown allocation, buffer or event"},
      {twoAllocations + "- {do: context, name: d, devices: a}\n- {do: buffer, name: z, size: 1 KiB}",
       "several contexts"},
      {twoAllocations + "- {do: allocate, name: h, kind: host, device: a, size: 1 KiB}", "belongs to no device"},
      {twoAllocations + "- {do: copy, from: x, to: y, device: a, after: e}", "unknown event 'e'"},
      {twoAllocations + "- {do: copy, from: x, to: y, device: a, to_pitch: 8 bytes}", "needs 'rows'"},
      {twoAllocations + "- {do: copy, from: x, to: y, device: a, rows: 4, size: 300 bytes}", "to 256 bytes"},
      {twoAllocations + "- {do: fill, to: x, device: a, pattern: 3 bytes, size: 4 bytes}", "a multiple of its pattern"},
      {twoAllocations + "- {do: fill, to: x, device: a, event: y}", "the name 'y' is in use"},
      {twoAllocations + "- {do: queue, name: q, device: a}\n- {do: fill, to: x, device: a, queue: q}", "not both"},
      {twoAllocations + "- {do: buffer, name: z, size: 1 KiB}\n- {do: map, name: z, device: a, offset: 1 KiB}",
       "to 1023 bytes"},
      {twoAllocations + "- {do: threads, steps: [{do: fill, to: x, device: a}]}", "unknown allocation 'x'"},
      {twoAllocations + "- {do: threads, steps: [{do: buffer, name: x, size: 1 KiB}]}", "the name 'x' is in use"},
      {"- {do: threads, steps: [{do: enable, accessor: a, owner: b}]}", "cannot be a step of threads"},
      {"- {do: threads, count: 64, repeat: 10000, steps: [{do: query, accessor: a, owner: b}]}", "more than 200000"},
  };
  for (const auto& [steps, message] : mistakes)
    EXPECT_NE(refusal(steps).find(message), std::string::npos) << steps << "\ngave: " << refusal(steps);
}

TEST(ScenarioRun, EachKindOfExpectationCanFail) {
  const std::pair<std::string, std::string> steps[] = {
      {"query, accessor: a, owner: b, expect: {access: 1}", "access is 0, not 1"},
      {"query, accessor: b, owner: a, expect: {atomics: 1}", "atomics is 0, not 1"},
      {"enable, accessor: a, owner: b, expect: {result: INVALID_OPERATION}",
       "the result is SUCCESS, not INVALID_OPERATION"},
      {"free, name: y, expect: {resident: {x: []}}", "the set of peers that hold x is [b], not []"},
      {"buffer, name: z, size: 1 KiB, expect: {calls: {zeMemAllocDevice: 1}}",
       "the number of calls of zeMemAllocDevice is 0, not 1"},
      {"free, name: x, fail: 'zeInit:1=UNKNOWN', expect: {result: SUCCESS}", "the fault zeInit:1=UNKNOWN never fired"},
      {"context, name: d, devices: a, fail: 'zeContextCreateEx:1=DEVICE_LOST', expect: {}",
       "the result is DEVICE_LOST, not SUCCESS"},
      {"context, name: d, devices: a, fail: 'zeContextCreateEx:1=DEVICE_LOST', expect: {resident: {x: b}}",
       "the result is DEVICE_LOST, not SUCCESS"},
  };
  for (const auto& [step, message] : steps)
    EXPECT_EQ(verdict(twoAllocations + "- {do: " + step + "}"), "8: failed[expectation]: " + message);
}

TEST(ScenarioRun, AStepAfterAFailedOneIsSkippedUnlessItExpectsSomething) {
  const std::string failed = "- {do: context, name: c, devices: a, fail: 'zeContextCreateEx:1=UNKNOWN'}\n";
  EXPECT_EQ(verdict(failed + "- {do: release, name: c}"), "passed");
  EXPECT_EQ(verdict(failed + "- {do: release, name: c, expect: {result: SUCCESS}}"),
            "6: failed[expectation]: the step depends on an earlier one that failed");
}

const std::string largeAllocation = "- {do: context, name: c, devices: a}\n"
                                    "- {do: allocate, name: x, device: a, size: 4 MiB}\n";

TEST(ScenarioRun, ANameWhoseFreeFailedDoesNotStandForWhatWasToReplaceIt) {
  const std::string kept = largeAllocation + "- {do: free, name: x, fail: 'zeMemFreeExt:1=UNKNOWN'}\n";
  EXPECT_EQ(verdict(kept + "- {do: buffer, name: x, size: 1 KiB}\n- {do: move, name: x, device: a}"), "passed");
  EXPECT_EQ(verdict(kept + "- {do: allocate, name: x, device: a, size: 8 MiB}\n"
                           "- {do: allocate, name: y, device: a, size: 8 MiB}\n"
                           "- {do: copy, from: y, to: x, device: a, expect: {result: SUCCESS}}"),
            "10: failed[expectation]: the step depends on an earlier one that failed");
}

TEST(ScenarioRun, AReleaseGoesOnAfterAFreeThatFails) {
  EXPECT_EQ(verdict(largeAllocation +
                    "- {do: allocate, name: y, device: a, size: 4 MiB}\n"
                    "- {do: release, name: c, fail: 'zeMemFreeExt:2=DEVICE_LOST', expect: {result: DEVICE_LOST}}\n" +
                    largeAllocation),
            "passed");
}

TEST(ScenarioRun, AQueuedCopyKeepsItsBytesWhenTheWaitForItFails) {
  EXPECT_EQ(verdict(twoAllocations +
                    "- {do: copy, from: x, to: y, device: b, wait: false}\n"
                    "- {do: free, name: x, expect: {result: OUT_OF_HOST_MEMORY}}\n"
                    "- {do: free, name: x, expect: {result: SUCCESS}}\n"
                    "faults: {calls: [{function: zeCommandListHostSynchronize, result: OUT_OF_HOST_MEMORY}]}"),
            "passed");
}

TEST(ScenarioRun, TheOracleKnowsWhatEveryErrorOfTheDriverBecomes) {
  Scenario scenario = scenarioOf("- {do: context, name: c, devices: a, fail: 'zeContextCreateEx:1=UNKNOWN'}");
  for (const uint32_t first : {ZE_RESULT_ERROR_DEVICE_LOST, ZE_RESULT_ERROR_UNINITIALIZED}) {
    for (uint32_t code = first; code < first + 0x30; ++code) {
      const auto result = static_cast<ze_result_t>(code);
      scenario.steps[0].fault = {Function::zeContextCreateEx, 1, result};
      EXPECT_TRUE(run(scenario).failures.empty()) << resultName(result);
    }
  }
}

TEST(ScenarioRun, AKernelThatCannotReachItsMemoryIsSkippedAndSaysSo) {
  const Verdict verdict = run(scenarioOf(twoAllocations + "- {do: launch, from: x, to: y, device: a}"));
  EXPECT_TRUE(verdict.failures.empty());
  EXPECT_EQ(verdict.skippedSteps, 1U);
  EXPECT_EQ(verdict.whySkipped, "the kernel's device has no access to its memory");
}

TEST(ScenarioRun, ASkipExcusesOnlyTheStepsThatNeedItsEvent) {
  const std::string skipped = twoAllocations + "- {do: launch, from: x, to: y, device: a, event: e}\n";
  EXPECT_EQ(verdict(skipped + "- {do: fill, to: x, device: a, after: e, expect: {}}"), "passed");
  EXPECT_NE(verdict(skipped + "- {do: allocate, name: z, device: a, size: 3 MiB, "
                              "fail: 'zeMemAllocDevice:1=DEVICE_LOST'}\n"
                              "- {do: fill, to: z, device: a, expect: {}}")
                .find("failed[expectation]"),
            std::string::npos);
}

TEST(ScenarioRun, MoreQueuedCommandsThanAreFollowedAtOnceStayRight) {
  std::string steps = twoAllocations + "- {do: queue, name: q, device: a}\n";
  for (int round = 0; round < 50; ++round)
    steps += "- {do: fill, to: x, queue: q, wait: false}\n- {do: copy, from: x, to: y, queue: q, wait: false}\n";
  EXPECT_EQ(verdict(steps), "passed");
}

TEST(ScenarioRun, WhatTheDriverKeepsIsALeak) {
  EXPECT_EQ(verdict(twoAllocations + "- {do: release, name: c, fail: 'zeContextDestroy:1=UNKNOWN'}"),
            "8: failed[leak]: contexts left in the driver at the end: 1");
}

TEST(ScenarioRun, TheOracleFollowsTheMachinesOwnFaultsAndQuirks) {
  EXPECT_EQ(verdict("- {do: context, name: c, devices: a}\n"
                    "- {do: allocate, name: x, device: a, size: 4 MiB, expect: {result: DEVICE_LOST}}\n"
                    "faults: {calls: [{function: zeMemAllocDevice, result: DEVICE_LOST}]}"),
            "passed");
  EXPECT_EQ(verdict("- {do: query, accessor: b, owner: a, expect: {access: 1}}\n"
                    "- {do: query, accessor: a, owner: b, expect: {access: 1}}\n" +
                    twoAllocations + "- {do: query, accessor: a, owner: b, expect: {access: 0, resident: {y: []}}}\n" +
                    "quirks: {symmetric_peer_cache: true}"),
            "passed");
}

} // namespace
} // namespace zesim::proof
