// Real processes under one `zesim run`.

#include "tests/cli/shell.h"

namespace zesim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class OneMachine : public Shell {
protected:
  int onSmallCard(const std::string& rest, const std::string& faults = "") {
    folder.write("card.yaml",
                 "version: 1\ndevices: [{name: a, model: max-1100, memory: 1 GiB, max_allocation: 1 GiB}]\n" + faults);
    return sh("zesim run -t card.yaml --timeout 100 " + rest);
  }
  bool isCrowded(const std::string& options, const std::string& job, const std::string& variables = "") {
    EXPECT_EQ(sh(variables + " zesim run --timeout 100 " + options + " -- tenants " + job), 0) << err;
    return err.find("processes crowd") != std::string::npos;
  }
};

TEST_F(OneMachine, HundredsOfKilledRanksGiveTheirMemoryBack) {
  EXPECT_EQ(onSmallCard("--fail-on warning -- tenants kills"), 0) << err;
}

TEST_F(OneMachine, OpenedMemoryOfADeadOwnerStaysInUseUntilItIsClosed) {
  EXPECT_EQ(onSmallCard("-- tenants outlive"), 0) << err;
}

TEST_F(OneMachine, ForkedChildrenShareItUnlessTheyAreIsolated) {
  EXPECT_EQ(onSmallCard("-- tenants fork"), 0) << err;
  EXPECT_EQ(out, "full");
  EXPECT_THAT(err, HasSubstr("`zesim run --isolate`"));
  EXPECT_EQ(onSmallCard("--isolate -- tenants fork"), 0) << err;
  EXPECT_EQ(out, "fits");
}

TEST_F(OneMachine, TheTimelineShowsIsolatedChildrenApart) {
  const auto cardsShown = [&](const std::string& options) {
    EXPECT_EQ(onSmallCard(options + " --trace t.json -- tenants fork"), 0) << err;
    EXPECT_EQ(sh("grep -o process_name t.json | wc -l"), 0);
    return out;
  };
  EXPECT_EQ(cardsShown(""), "1\n");
  EXPECT_EQ(cardsShown("--isolate"), "2\n");
}

TEST_F(OneMachine, ACardThatOneProcessLosesIsLostToAll) {
  EXPECT_EQ(onSmallCard("-- tenants lose", "faults: {devices: [{device: a, effect: lost, after: 1}]}"), 0) << err;
}

TEST_F(OneMachine, RanksThatCrowdATileWhileOthersAreIdleDrawAWarning) {
  EXPECT_TRUE(isCrowded("-t aurora", "at-once 1 4 1 1"));
  EXPECT_THAT(err, AllOf(HasSubstr("warning[suspicious]: 3 processes crowd gpu0.1"), HasSubstr("gpu5.1")));
  folder.write("known.yaml", "version: 1\nsuppressions: [rule: suspicious]");
  EXPECT_FALSE(isCrowded("-t aurora --suppress known.yaml", "at-once 0 0"));
  EXPECT_THAT(err, Not(HasSubstr("unused")));
}

TEST_F(OneMachine, NothingElseCountsAsCrowding) {
  EXPECT_FALSE(isCrowded("-t dual-dgpu", "in-turn 0 0 0"));
  EXPECT_FALSE(isCrowded("-t dual-dgpu --isolate", "at-once 0 0"));
  EXPECT_FALSE(isCrowded("-t dual-dgpu", "at-once 0 0 1")); // the late rank takes the idle card
  EXPECT_FALSE(isCrowded("-t max1100x4", "at-once 0 01"));
  EXPECT_FALSE(isCrowded("-t igpu-dgpu", "at-once 1 1"));
  EXPECT_FALSE(isCrowded("-t dual-dgpu", "at-once 0 0", "ZE_AFFINITY_MASK=0"));
}

} // namespace
} // namespace zesim::test
