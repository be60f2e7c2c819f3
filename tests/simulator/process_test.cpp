// The driver as a guest in a real process, behind the stock loaders.

#include "tests/cli/shell.h"

namespace zesim::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Guest : public Shell {
protected:
  int run(const std::string& command, const std::string& options = "") {
    return sh("zesim run -t dual-dgpu --timeout 120 " + options + " -- " + command);
  }

  void expectEveryModeWorks(const std::string& environment) {
    for (const std::string mode :
         {"", "ZE_ENABLE_LOADER_INTERCEPT=1", "ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1"}) {
      EXPECT_EQ(run("env " + environment + mode + " guest header"), 0) << mode << err;
      EXPECT_THAT(err, HasSubstr("warning[unsupported]: zeDeviceReserveCacheExt is not simulated"));
    }
  }
};

TEST_F(Guest, WorksBehindTheSystemLoader) {
  expectEveryModeWorks("");
}

TEST_F(Guest, WorksBehindTheNewestLoader) {
  const std::string libraries = ZESIM_ONEAPI_DIR "/lib";
  if (!std::filesystem::exists(libraries + "/libze_loader.so.1"))
    GTEST_SKIP() << "oneAPI's loader is not installed";
  ASSERT_EQ(sh("LD_LIBRARY_PATH='" + libraries + "' ldd \"$(command -v guest)\""), 0);
  ASSERT_THAT(out, HasSubstr(libraries + "/libze_loader.so.1"));
  expectEveryModeWorks("LD_LIBRARY_PATH='" + libraries + "' ");
}

TEST_F(Guest, WorksWithoutTheCommandAndExplainsABadMachine) {
  const std::string driver = "ZE_ENABLE_ALT_DRIVERS='" ZESIM_LIBRARY "' ";
  EXPECT_EQ(sh(driver + "ZESIM_TOPOLOGY=dual-dgpu guest header"), 0) << err;
  EXPECT_EQ(sh(driver + "ZESIM_TOPOLOGY=dual-gpu guest header"), 1);
  EXPECT_THAT(err, HasSubstr("dual-dgpu"));
}

TEST_F(Guest, ExportsOnlyGettersAndItsOwnFunctions) {
  EXPECT_EQ(sh("nm -D --defined-only '" ZESIM_LIBRARY "' | cut -d' ' -f3 | grep -v 'ProcAddrTable$'"), 0);
  EXPECT_EQ(out, "zesimGetInterface\nzesimNewSimulation\n");
}

TEST_F(Guest, HostAccessIsExplainedAndStillCrashes) {
  EXPECT_EQ(run("guest touch", "--report report.json"), 66);
  EXPECT_THAT(err, AllOf(HasSubstr("error[host-access]: the host writes device memory"), HasSubstr("at offset 5"),
                         ContainsRegex("at +touchDeviceMemory \\(guest.cpp:[0-9]+\\)"), Not(HasSubstr("leak"))));
  EXPECT_THAT(folder.read("report.json"), ContainsRegex("\"exit_code\": ?139"));
}

TEST_F(Guest, ACopyIntoAProtectedAllocationIsExplained) {
  EXPECT_EQ(run("guest protect"), 66);
  EXPECT_THAT(err, AllOf(HasSubstr("error[invalid-argument]: a copy writes host memory that the program has protected"),
                         HasSubstr("copyIntoProtectedPages")));
}

TEST_F(Guest, OtherFaultsGoToTheProgramsHandler) {
  EXPECT_EQ(run("guest fault", "--fail-on warning"), 7) << err;
}

TEST_F(Guest, WorksInProgramsBuiltWithSanitizers) {
  EXPECT_EQ(run("guest_address header"), 0) << err;
  EXPECT_EQ(run("guest_address touch"), 66);
  EXPECT_THAT(err, AllOf(HasSubstr("error[host-access]"), HasSubstr("AddressSanitizer")));
  // Older ThreadSanitizers cannot start in an address space as random as newer kernels make it.
  EXPECT_EQ(run("setarch -R guest_thread header"), 0) << err;
}

TEST_F(Guest, AsksNoServerForDebugInformation) {
  if (sh("/sbin/ldconfig -p | grep -q libdebuginfod") != 0)
    GTEST_SKIP() << "libdebuginfod, which would do the asking, is not installed";
  // The client makes its cache folder when it is first asked for anything.
  EXPECT_EQ(sh("strip -g -o bare \"$(command -v peer_swap)\"; export DEBUGINFOD_URLS=file://$PWD/server "
               "DEBUGINFOD_CACHE_PATH=$PWD/asked; zesim run -t igpu-dgpu -- ./bare"),
            66);
  EXPECT_THAT(err, HasSubstr("at shareWithPeer (bare+0x"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() + "/asked"));
}

TEST_F(Guest, LeaksAreJudgedAfterStaticDestructors) {
  EXPECT_EQ(run("guest late", "--fail-on warning"), 0) << err;
}

TEST_F(Guest, AHostThatSpinsOnMemoryFinishesAlsoAfterAFork) {
  EXPECT_EQ(run("guest spin", "--fail-on warning"), 0) << err;
}

TEST_F(Guest, AForkedChildLeavesPendingWorkToItsParent) {
  EXPECT_EQ(run("guest fork"), 0) << err;
  EXPECT_THAT(err, HasSubstr("warning[suspicious]: a forked child waits for event#3, whose earlier work runs only in"));
  EXPECT_THAT(err, Not(HasSubstr("times)")));
}

TEST_F(Guest, WithoutThreadsTheWorkRunsAndTheRunFails) {
  EXPECT_EQ(run("guest threadless"), 125) << err;
  EXPECT_EQ(out, "the fill ran\n");
  EXPECT_THAT(err, HasSubstr("the simulator cannot start a thread"));
}

TEST_F(Guest, TheProcessEndsWithTheProgramsLastThread) {
  EXPECT_EQ(run("guest leave", "--report report.json"), 66);
  EXPECT_EQ(out, "the exit handlers ran\n");
  EXPECT_THAT(err, ContainsRegex("error.invalid-free.*\\(guest.cpp:[0-9]+\\)"));
  EXPECT_THAT(folder.read("report.json"), ContainsRegex("\"exit_code\": ?0"));
}

TEST_F(Guest, ADeadlockEndsTheRun) {
  EXPECT_EQ(run("guest deadlock"), 66);
  EXPECT_EQ(out, "before the wait\n");
  EXPECT_THAT(err, AllOf(HasSubstr("error[deadlock]"), HasSubstr("waitForNothing (guest.cpp:")));
}

TEST_F(Guest, SharesMemoryAndEventsWithAnotherProcess) {
  EXPECT_EQ(run("guest ipc", "--fail-on warning"), 0) << err;
}

TEST_F(Guest, OnlyTheSwappedExampleOnAOneWayMachineIsCaught) {
  EXPECT_EQ(run("peer_swap", "--fail-on warning"), 0) << err;
  EXPECT_EQ(run("peer_fixed", "--fail-on warning -t igpu-dgpu"), 0) << err;
  EXPECT_EQ(run("peer_swap", "-t igpu-dgpu"), 66);
  EXPECT_THAT(err, AllOf(HasSubstr("at shareWithPeer (peer_swap.cpp:9)"), HasSubstr("are the arguments swapped?")));
}

} // namespace
} // namespace zesim::test
