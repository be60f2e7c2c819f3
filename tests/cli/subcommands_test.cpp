#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/writer.h"
#include "tests/cli/shell.h"

namespace zesim::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Zesim : public Shell {
protected:
  /// What follows `marker` on its line of the output.
  std::string restOfLine(const std::string& marker) const {
    const size_t start = out.find(marker) + marker.size();
    return out.substr(start, out.find('\n', start) - start);
  }

  topology::Topology onlyMachineIn(const std::string& subfolder) const {
    const std::vector<std::filesystem::directory_entry> files(
        std::filesystem::directory_iterator(folder.path() + "/" + subfolder), {});
    EXPECT_EQ(files.size(), 1U);
    return topology::load(files.at(0).path());
  }
};

TEST_F(Zesim, HelpsAndSuggests) {
  EXPECT_EQ(sh("zesim --help && zesim help run && zesim --version"), 0);
  EXPECT_THAT(out, HasSubstr("--fail-on error|warning|never"));
  EXPECT_EQ(sh("zesim"), 125);
  EXPECT_EQ(sh("zesim shwo"), 125);
  EXPECT_THAT(err, HasSubstr("did you mean 'show'?"));
  EXPECT_EQ(sh("zesim list >/dev/full"), 125);
}

TEST_F(Zesim, ListsEveryMachineAndModel) {
  EXPECT_EQ(sh("zesim list"), 0);
  for (const topology::Names& names : {topology::readyMachineNames(), topology::modelNames()})
    for (const std::string_view name : names)
      EXPECT_THAT(out, HasSubstr("\n  " + std::string(name) + " "));
}

TEST_F(Zesim, ShowsDirection) {
  EXPECT_EQ(sh("zesim show igpu-dgpu"), 0);
  EXPECT_THAT(out, HasSubstr("  accessor \\ owner  igpu           dgpu\n"
                             "  igpu              -              no\n"
                             "  dgpu              yes (one way)  -\n"));
  EXPECT_EQ(sh("zesim show igpu-dgpu --format dot"), 0);
  EXPECT_THAT(out, HasSubstr("card1_0 -> card0_0 [label=\"pcie 20 GB/s\", color"));
}

TEST_F(Zesim, ShowsJsonThatIsATopologyFileAndKeepsNamesAsText) {
  const std::string file = folder.write("m.yaml", R"(
version: 1
devices: [{name: '"\N&lt;', model: max-1550, product_name: "123"}, {name: b, model: uhd-770, driver: 1}]
links: [{accessor: '"\N&lt;.1', owner: b, bandwidth: 1.5 GiB/s}]
quirks: {peer_residency_budget: 5 MiB}
faults:
  calls: [{function: zeInit, result: DEVICE_LOST}]
  links: [{accessor: b, owner: '"\N&lt;', effect: corrupts}]
  devices: [{device: b, effect: hangs, after: 2}])");
  ASSERT_EQ(sh("zesim show m.yaml --format json"), 0) << err;
  EXPECT_TRUE(sameMachine(topology::parse(out, "out"), topology::load(file)));
  EXPECT_EQ(sh("zesim show m.yaml --format dot"), 0);
  EXPECT_THAT(out, HasSubstr(R"([label="\"\\N&amp;lt;.1"])"));
}

TEST_F(Zesim, EnvSelectsAMachineWithoutRun) {
  folder.write("it's $(x).yaml", "version: 1\ndevices: [{name: g, model: arc-a770, count: 4}]");
  EXPECT_EQ(sh("eval \"$(zesim env -t it*.yaml)\"; cd /; subject count bad-free"), 0);
  EXPECT_EQ(out, "4 devices\n");
  EXPECT_THAT(err, StartsWith("error[invalid-free]"));
  EXPECT_EQ(sh("eval \"$(zesim env -t single)\"; unset ZESIM_TOPOLOGY; subject count"), 2);
  EXPECT_THAT(err, StartsWith("zesim: ZESIM_TOPOLOGY is not set"));
}

TEST_F(Zesim, DoctorTriesTheLoaderAndNoticesAMissingDriver) {
  EXPECT_EQ(sh("zesim doctor"), 0);
  EXPECT_THAT(out, HasSubstr("igpu-dgpu shows Intel(R) UHD Graphics 770, Intel(R) Arc(TM) A770 Graphics"));
  EXPECT_EQ(sh("mkdir bin; cp \"$(command -v zesim)\" bin; bin/zesim doctor"), 1);
  EXPECT_THAT(out, HasSubstr("lib/libze_sim.so is missing"));
}

TEST_F(Zesim, SweepTellsTheOutcomesApart) {
  EXPECT_EQ(sh("zesim sweep -t single --timeout 2 -- subject five-ways"), 66);
  for (const char* line : {"reported  zeMemAllocDevice at ", "survived  zeContextMakeMemoryResident at ",
                           "reported  zeMemAllocHost at ", "crashed   zeMemAllocShared at ",
                           "hung      zeCommandListAppendSignalEvent at ", "hung      zeEventHostSynchronize at "})
    EXPECT_THAT(out, HasSubstr(line));
  EXPECT_EQ(err, "zesim: 6 call sites: 2 reported, 1 survived, 1 crashed, 2 hung\n");

  const std::string crash = restOfLine("crashed ");
  EXPECT_EQ(sh(crash.substr(crash.find("zesim run"))), 134) << crash;
}

TEST_F(Zesim, SweepLosesTheDeviceAtAPollAndTheTimeOutNamesIt) {
  EXPECT_EQ(sh("zesim sweep -t single --timeout 2 -- subject poll"), 66);
  EXPECT_THAT(out, testing::ContainsRegex("hung +zeEventQueryStatus at .*zeEventQueryStatus:1=LOST_FOR_GOOD"));
  EXPECT_EQ(sh("zesim run -t single --timeout 2 --fail zeEventQueryStatus:1=LOST_FOR_GOOD -- subject poll"), 124);
  EXPECT_THAT(err, testing::ContainsRegex("zeEventQueryStatus at [^ ]*pollUntilSuccess"));
  EXPECT_THAT(err, HasSubstr("event#1"));
}

TEST_F(Zesim, StrictFindsAHostThatReadsBeforeTheWait) {
  for (const std::string run : {"zesim run --strict", "ZESIM_STRICT=1 zesim run"}) {
    EXPECT_EQ(sh("ZESIM_GRACE=0 " + run + " -t single -- subject read-early"), 66);
    EXPECT_EQ(out, "0, then 7\n");
    EXPECT_THAT(err, testing::ContainsRegex("error.race.: the host reads bytes of memory#1.*readBesideCopy"));
  }
  EXPECT_EQ(sh("zesim run --strict -t single -- subject read-beside"), 0) << err;
  EXPECT_EQ(sh("zesim run -t single -- subject read-early"), 0) << err;
  EXPECT_EQ(sh("zesim env --strict -t single"), 0);
  EXPECT_THAT(out, testing::AllOf(HasSubstr("ZESIM_STRICT=1"), HasSubstr("UR_L0_DISABLE_USM_ALLOCATOR=1")));
}

TEST_F(Zesim, StrictIsSuggestedOnlyForAFailureWithNoError) {
  sh("zesim run -t single -- subject exit-3");
  EXPECT_THAT(err, HasSubstr("--strict may"));
  for (const std::string rest : {"--strict -- subject exit-3", "-- subject bad-free exit-3", "-- subject"}) {
    sh("zesim run -t single " + rest);
    EXPECT_THAT(err, testing::Not(HasSubstr("--strict may"))) << rest;
  }
}

TEST_F(Zesim, SweepTriesEachCallerOfAWrapper) {
  EXPECT_EQ(sh("zesim sweep -t single -- subject pair-leaks"), 66);
  EXPECT_EQ(err, "zesim: 2 call sites: 1 survived, 1 leaked\n");
  EXPECT_THAT(restOfLine("leaked "),
              testing::ContainsRegex(R"(allocateOrNull \([^)]*\) from [^ ]*allocatePair \([^)]*\): zesim)"));
}

TEST_F(Zesim, SweepFailsOnAnErrorThatAFailedCallLeadsTo) {
  EXPECT_EQ(sh("zesim sweep -t single -- subject pair-frees-twice"), 66);
  EXPECT_THAT(out, HasSubstr(", then invalid-free: zesim run"));
  EXPECT_EQ(err, "zesim: 2 call sites: 2 survived\nzesim: 1 failed call led to errors\n");
}

TEST_F(Zesim, SweepPassesCarefulProgramsAndRefusesFailingOnes) {
  EXPECT_EQ(sh("zesim sweep -t single -- subject allocate allocate"), 0);
  EXPECT_EQ(err, "zesim: 1 call site: 1 reported\n");
  EXPECT_EQ(sh("zesim sweep -t single -- subject allocate exit-3"), 3);
  EXPECT_THAT(err, HasSubstr("a sweep needs a run that passes"));
}

TEST_F(Zesim, SweepGivesNoVerdictOnASiteThatItDidNotReach) {
  EXPECT_EQ(sh("zesim sweep -t single -- sh -c 'subject allocate && subject pair-leaks'"), 66);
  EXPECT_THAT(restOfLine("missed "), HasSubstr("allocateOrNull"));
  EXPECT_EQ(sh("zesim sweep -t single -- sh -c 'test -e ran || subject allocate; touch ran; subject'"), 125);
  EXPECT_THAT(err, HasSubstr("1 call site: 1 missed"));
}

TEST_F(Zesim, FuzzKeepsWhatItFoundBeforeAnErrorOfItsOwn) {
  EXPECT_EQ(sh("zesim fuzz --cases 5 --out found -- sh -c 'echo >>runs; test $(wc -l <runs) = 2 || subject bad-free'"),
            125);
  EXPECT_THAT(err, HasSubstr("case 1: the program never loaded the simulator"));
  EXPECT_THAT(out, HasSubstr("error[invalid-free]"));
  EXPECT_EQ(onlyMachineIn("found").cards.size(), 1U);
}

TEST_F(Zesim, FuzzShrinksASwapToOneLink) {
  ASSERT_EQ(sh("zesim fuzz --cases 30 --seed 7 --out found -- subject share-swapped"), 66) << err;
  const topology::Topology machine = onlyMachineIn("found");
  ASSERT_EQ(machine.cards.size(), 2U);
  EXPECT_EQ(machine.cards[0].model + " " + machine.cards[1].model, "arc-a770 arc-a770");
  EXPECT_EQ(machine.links.size(), 1U);
  EXPECT_THAT(out, HasSubstr("error[peer-unreachable]"));
  EXPECT_THAT(out, HasSubstr("(" + machine.file + ":9)"));
  EXPECT_EQ(sh(restOfLine("Repeat with: ")), 66) << err;
}

TEST_F(Zesim, FuzzShrinksABareStatusAndPassesACorrectProgram) {
  EXPECT_EQ(sh("zesim fuzz --cases 30 --out found -- subject exit-3-with-three"), 3);
  EXPECT_TRUE(onlyMachineIn("found").links.empty());
  EXPECT_EQ(sh("zesim fuzz --cases 40 --shard 1/2 -- subject share"), 0) << err;
  EXPECT_EQ(out, "No failure in 20 cases of seed 0\n");
  EXPECT_EQ(sh("zesim fuzz -- true"), 125);
}

} // namespace
} // namespace zesim::test
