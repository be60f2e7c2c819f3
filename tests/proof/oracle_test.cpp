// The reference model on outcomes written by hand: it takes right ones, and names what is wrong with others.

#include "mockdriver/topology/reader.h"
#include "proof/oracle/oracle.h"

#include <gtest/gtest.h>

namespace zesim::proof {
namespace {

const Device a{0}, b{1}, liar{2};

class OracleTest : public testing::Test {
protected:
  void start(Mode mode) {
    model.emplace(machine, mode, coverage);
    ASSERT_EQ(verdict(CreateContext{"c", {a, b, liar}}, {}), "right");
  }

  std::string verdict(const Operation& operation, const Outcome& outcome) {
    try {
      Oracle trial = *model;
      trial.judge(operation, outcome);
      model.emplace(trial);
      return "right";
    } catch (const Violation& violation) {
      return std::string(invariantNames[static_cast<size_t>(violation.invariant)]);
    }
  }

  static Block blockOf(const std::string& name, Device owner, std::vector<topology::CardIndex> peers) {
    return {.context = "c", .owner = owner, .peers = std::move(peers), .allocations = {name}};
  }

  static Question asked(PeerPair pair, ze_result_t result = ZE_RESULT_SUCCESS) {
    return {Function::zeDeviceCanAccessPeer, pair, result};
  }

  const topology::Topology machine = topology::parse(R"(
version: 1
devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}, {name: liar, model: arc-a770}]
links: [{accessor: b, owner: a, atomics: true}]
faults:
  links: [{accessor: liar, owner: a, effect: refuses}, {accessor: a, owner: liar, effect: corrupts}]
)",
                                                     "test");
  const Allocate onA{"x", "c", a, 64};
  Coverage coverage{};
  std::optional<Oracle> model;
};

TEST_F(OracleTest, AnswersFollowTheDirectionOfTheLink) {
  start(Mode::Default);
  EXPECT_EQ(verdict(Query{{b, a}}, {.access = 1, .atomics = 1}), "right");
  EXPECT_EQ(verdict(Query{{b, a}}, {.access = 1, .atomics = 2}), "answer");
  EXPECT_EQ(verdict(Query{{b, a}}, {}), "answer");
  EXPECT_EQ(verdict(Query{{a, b}}, {.access = 1}), "answer");
}

TEST_F(OracleTest, AQuestionIsAskedOnceAndOnlyWhenNeeded) {
  start(Mode::Default);
  EXPECT_EQ(verdict(CreateContext{"d", {a, b}}, {.questions = {asked({a, b})}}), "caching");
  EXPECT_EQ(verdict(Query{{a, b}}, {.questions = {asked({b, a})}}), "caching");
  EXPECT_EQ(verdict(Query{{a, b}}, {.result = Result::AdapterSpecific,
                                    .questions = {asked({a, b}, ZE_RESULT_ERROR_UNKNOWN)},
                                    .failures = {{Function::zeDeviceCanAccessPeer, ZE_RESULT_ERROR_UNKNOWN, true}}}),
            "right");
  EXPECT_EQ(verdict(Query{{a, b}}, {.questions = {asked({a, b})}}), "right");
  EXPECT_EQ(verdict(Query{{a, b}}, {.questions = {asked({a, b})}}), "caching");
}

TEST_F(OracleTest, DefaultResidencyIsExactlyThePeersThatReachTheOwner) {
  start(Mode::Default);
  EXPECT_EQ(verdict(onA, {.blocks = {blockOf("x", a, {})}}), "residency");
  EXPECT_EQ(verdict(onA, {.blocks = {blockOf("x", a, {1, 2})}}), "residency");
  EXPECT_EQ(verdict(onA, {.blocks = {blockOf("x", b, {})}}), "residency");
  EXPECT_EQ(verdict(onA, {.blocks = {blockOf("x", a, {1})}}), "right");
  EXPECT_EQ(verdict(ReleaseContext{"c"}, {.blocks = {blockOf("x", a, {1})}}), "leak");
}

TEST_F(OracleTest, ALyingLinkMustNotFailAnAllocationAndIsMissingAfterIt) {
  start(Mode::Default);
  const DriverFailure refusal{Function::zeContextMakeMemoryResident, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  const std::vector<Block> blocks = {blockOf("x", a, {1})};
  EXPECT_EQ(verdict(Query{{liar, a}}, {}), "answer");
  EXPECT_EQ(verdict(onA, {.result = Result::OutOfDeviceMemory, .failures = {refusal}}), "result");
  EXPECT_EQ(verdict(onA, {.failures = {refusal}, .blocks = blocks}), "right");
  EXPECT_EQ(verdict(Query{{liar, a}}, {.access = 1, .blocks = blocks}), "answer");
}

TEST_F(OracleTest, RestrictedModeIsAStateMachineThatAFailedCallLeavesAlone) {
  start(Mode::Restricted);
  const std::vector<Block> off = {blockOf("x", a, {})}, on = {blockOf("x", a, {1})};
  const DriverFailure fault{Function::zeContextMakeMemoryResident, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, true};
  EXPECT_EQ(verdict(onA, {.blocks = off}), "right");
  EXPECT_EQ(verdict(Enable{{a, b}}, {.blocks = off}), "result");
  EXPECT_EQ(verdict(Disable{{b, a}}, {.blocks = off}), "result");
  EXPECT_EQ(verdict(Enable{{b, a}}, {.result = Result::OutOfHostMemory, .blocks = off}), "result");
  EXPECT_EQ(verdict(Enable{{b, a}}, {.result = Result::OutOfHostMemory, .failures = {fault}, .blocks = on}),
            "residency");
  EXPECT_EQ(verdict(Enable{{b, a}}, {.result = Result::OutOfHostMemory, .failures = {fault}, .blocks = off}), "right");
  EXPECT_EQ(verdict(Enable{{b, a}}, {.blocks = on}), "right");
  EXPECT_EQ(verdict(Enable{{b, a}}, {.blocks = on}), "result");
  EXPECT_EQ(verdict(Disable{{b, a}}, {.blocks = on}), "residency");
}

TEST_F(OracleTest, OnlyACorruptingLinkExcusesWrongBytes) {
  start(Mode::Restricted);
  const std::vector<Block> blocks = {blockOf("x", a, {}), blockOf("y", liar, {})};
  EXPECT_EQ(verdict(onA, {.blocks = {blocks[0]}}), "right");
  EXPECT_EQ(verdict(Allocate{"y", "c", liar, 64}, {.blocks = blocks}), "right");
  const Copy overTheLink{"x", "y", a, 64}, staged{"x", "y", b, 64};
  EXPECT_EQ(verdict(overTheLink, {.damage = {{overTheLink}}, .blocks = blocks}), "right");
  EXPECT_EQ(verdict(staged, {.damage = {{staged}}, .blocks = blocks}), "bytes");
}

} // namespace
} // namespace zesim::proof
