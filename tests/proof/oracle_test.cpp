// The oracle on outcomes that are spelt out: it takes right ones, and names what is wrong with others.

#include "mockdriver/topology/reader.h"
#include "proof/oracle/oracle.h"

#include <gtest/gtest.h>

namespace zesim::proof {
namespace {

const Device a{0}, b{1}, liar{2};

struct Outcome {
  Result result = Result::Success;
  int access = 0, atomics = 0;
  std::vector<Question> questions;
  std::vector<DriverFailure> failures;
  std::vector<Damage> damage;
  std::vector<Block> blocks;
};

class OracleTest : public testing::Test {
protected:
  void start(Mode mode, bool promises = true) {
    oracle.emplace(machine, Start{mode}, Profile{.promises = promises}, coverage);
    ASSERT_EQ(verdict(CreateContext{"c", {a, b, liar}}, {}), "right");
  }

  /// The first invariant that breaks. The oracle follows only outcomes that are right.
  std::string verdict(const Operation& operation, Outcome outcome) {
    Reply reply{.answer = {outcome.access, outcome.atomics}, .damage = outcome.damage};
    if (outcome.result != Result::Success)
      reply.failure = {outcome.result, std::string(nameOf(outcome.result))};
    static constexpr std::array<char, 4> addresses{};
    for (size_t index = 0; index < outcome.blocks.size(); ++index)
      outcome.blocks[index].base = &addresses.at(index);

    Oracle trial = *oracle;
    const Violations violations = trial.judge(operation, trial.world().blame(operation), reply,
                                              {outcome.questions, outcome.failures, outcome.blocks});
    if (!violations.empty())
      return std::string(nameOf(violations.front().invariant));
    oracle.emplace(trial);
    return "right";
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
  std::optional<Oracle> oracle;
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
  EXPECT_EQ(verdict(ReleaseContext{"c"}, {.blocks = {{.context = "c"}}}), "leak");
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

TEST(Obligations, TheQuirksOfARecentDriverExcuseNoFailure) {
  const topology::Topology machine =
      topology::parse("{version: 1, driver_release: 26.31, devices: [{name: a, model: arc-a770}]}", "test");
  Coverage coverage{};
  Oracle oracle(machine, {}, {.promises = false}, coverage);
  const Operation create = CreateContext{"c", {a}};
  const Reply reply{.failure = CallFailed{Result::OutOfDeviceMemory, "OUT_OF_DEVICE_MEMORY"}};
  const Traffic traffic{.failures = {{Function::zeCommandListAppendMemoryCopy, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY}}};
  const Violations violations = oracle.judge(create, oracle.world().blame(create), reply, traffic);
  ASSERT_EQ(violations.size(), 1U);
  EXPECT_EQ(violations[0].invariant, Invariant::Result);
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
  const Copy overTheLink{"x", "y", {a}, 64}, staged{"x", "y", {b}, 64};
  EXPECT_EQ(verdict(overTheLink, {.damage = {{overTheLink}}, .blocks = blocks}), "right");
  EXPECT_EQ(verdict(staged, {.damage = {{staged}}, .blocks = blocks}), "bytes");
}

TEST_F(OracleTest, AnotherAdapterMayAskEagerlyButNotForEachAllocation) {
  start(Mode::Default, false);
  const std::vector<Block> one = {blockOf("x", a, {1})}, two = {one[0], blockOf("y", a, {1})};
  EXPECT_EQ(verdict(CreateContext{"d", {a, b}}, {.questions = {asked({a, b}), asked({b, a})}}), "right");
  EXPECT_EQ(verdict(Query{{a, b}}, {.questions = {asked({a, b})}}), "right");
  EXPECT_EQ(verdict(onA, {.questions = {asked({b, a})}, .blocks = one}), "right");
  EXPECT_EQ(verdict(Allocate{"y", "c", a, 64}, {.questions = {asked({b, a})}, .blocks = two}), "caching");
}

TEST_F(OracleTest, AnotherAdapterOwesSuccessOnlyToLegalStepsOnASoundDriver) {
  start(Mode::Restricted, false);
  EXPECT_EQ(verdict(Enable{{a, b}}, {.result = Result::Other}), "right");
  EXPECT_EQ(verdict(Enable{{b, a}}, {.result = Result::InvalidOperation}), "result");
  EXPECT_EQ(verdict(CreateContext{"d", {a}}, {}), "right");
  EXPECT_EQ(verdict(Allocate{"x", "d", b, 64}, {.result = Result::InvalidValue}), "right");
  EXPECT_EQ(verdict(onA, {.result = Result::Other}), "result");
  EXPECT_EQ(verdict(onA, {.result = Result::Other,
                          .failures = {{Function::zeMemAllocDevice, ZE_RESULT_ERROR_UNKNOWN, true}}}),
            "right");
  EXPECT_EQ(verdict(onA, {.blocks = {blockOf("x", a, {1})}}), "residency");
  EXPECT_EQ(verdict(Query{{b, a}}, {.access = 1, .atomics = 2}), "answer");
}

} // namespace
} // namespace zesim::proof
