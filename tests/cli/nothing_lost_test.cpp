// What zesim finds reaches the user, whatever goes wrong around it; otherwise the status is 125.

#include "tests/cli/shell.h"

#include <unistd.h>

namespace zesim::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using NothingLost = Shell;

const std::string scenario = ZESIM_STORED_DIR "/version-1/scenario.yaml";

TEST_F(NothingLost, WhenAProcessClosesItsDescriptorsOrRemovesTheFolder) {
  EXPECT_EQ(sh("zesim run -t single -- subject close-all fork bad-free"), 66);
  EXPECT_THAT(err, HasSubstr("error[invalid-free]"));
  EXPECT_EQ(sh("zesim run -t single -- sh -c 'subject bad-free; rm -r tmp/*'"), 66);
  EXPECT_EQ(sh("zesim run -t single -- sh -c 'subject; rm -r tmp/*; subject bad-free; true'"), 125);
  EXPECT_THAT(err, HasSubstr("single: subject cannot reach the journal"));
}

TEST_F(NothingLost, WhenAProcessGivesUpItsRights) {
  if (geteuid() != 0)
    GTEST_SKIP() << "only root can change its user and its root folder";
  const std::string copies = " bad-free $(yes copy | head -n 100)";
  for (const std::string loss : {"setuid", "chroot", "chroot setuid close-all"}) {
    EXPECT_EQ(sh("zesim run -t dual-dgpu --trace t.json -- subject " + loss + copies), 66);
    EXPECT_THAT(err, HasSubstr("error[invalid-free]")) << loss;
    EXPECT_EQ(sh("grep -c '\"name\":\"fill\"' t.json"), 0);
    EXPECT_EQ(out, "100\n") << loss;
    // A child that cannot reach the machine's ledger makes it 125.
    EXPECT_THAT(sh("zesim run -t single -- subject " + loss + " fork bad-free"), testing::AnyOf(66, 125));
    EXPECT_THAT(err, HasSubstr("invalid-free (2 times)")) << loss;
  }
}

TEST_F(NothingLost, WhenAProgramStartsAsAnotherUser) {
  const std::string asNobody = "setpriv --reuid 65534 --regid 65534 --clear-groups ";
  if (sh("chmod a+x . tmp; " + asNobody + "sh -c 'test -x \"$TMPDIR\" && zesim list'") != 0)
    GTEST_SKIP() << "cannot run the build as another user";
  EXPECT_EQ(sh("zesim run -t single -- sh -c 'subject; " + asNobody + "subject allocate bad-free'"), 66) << err;
  EXPECT_EQ(sh("zesim run -t single -- subject setuid fork bad-free"), 66);
  EXPECT_THAT(err, HasSubstr("at freeStackMemory"));
  EXPECT_EQ(sh("chmod go= tmp; zesim run -t single -- sh -c 'subject; " + asNobody + "subject bad-free; true'"), 125);
}

TEST_F(NothingLost, AFullJournalFailsTheRun) {
  const std::string copies = "zesim run -t dual-dgpu --trace /dev/null -- subject $(yes copy | head -n 300)";
  EXPECT_EQ(sh("ulimit -f 96; " + copies), 125) << err;
  EXPECT_THAT(err, HasSubstr("ran out of space"));
  EXPECT_EQ(sh("ulimit -f 4; " + copies), 125);
  EXPECT_THAT(err, HasSubstr("cannot write a journal"));
  if (sh("unshare -rm mount -t tmpfs none tmp") != 0)
    GTEST_SKIP() << "cannot mount a small disk";
  EXPECT_EQ(sh("unshare -rm sh -c 'mount -t tmpfs -o size=160k none tmp && " + copies + "'"), 125) << err;
  EXPECT_THAT(err, HasSubstr("ran out of space"));
  EXPECT_THAT(err, Not(HasSubstr("SIGBUS")));
}

TEST_F(NothingLost, ClosedStreamsDoNotLandInReports) {
  for (const std::string closed : {" <&-", " >&-", " 2>&-", " <&- >&- 2>&-"}) {
    EXPECT_EQ(sh("zesim run -t single --report r.json --junit j.xml -- subject count bad-free" + closed), 66) << closed;
    EXPECT_THAT(folder.read("r.json"), StartsWith("{")) << closed;
    EXPECT_THAT(folder.read("j.xml"), testing::AllOf(StartsWith("<?xml"), HasSubstr("invalid-free"))) << closed;
  }
  EXPECT_EQ(sh("zesim run -t single --report /dev/stdout -- subject >&-"), 125);
  EXPECT_EQ(sh("zesim list >&-"), 125);
}

TEST_F(NothingLost, OneFailedOutputSparesTheOthers) {
  const std::string brokenPipe = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rm pipe; ";
  for (const std::string& line :
       {std::string("zesim run -t single --report /dev/full --junit j.xml --trace /dev/full -- subject"),
        std::string("zesim fuzz --cases 2 --report /dev/full --junit j.xml"),
        std::string("zesim fuzz --cases 2 --junit j.xml >&-"),
        "zesim scenario --junit j.xml " + scenario + " >/dev/full",
        brokenPipe + "zesim fuzz --cases 2 --junit j.xml >&4",
        std::string("eval \"$(zesim env -t single)\"; zesim smoke --cases 1 --size 1KiB --junit j.xml >/dev/full")}) {
    EXPECT_EQ(sh("rm -f j.xml; " + line), 125) << line;
    EXPECT_THAT(err, HasSubstr("cannot write")) << line;
    EXPECT_THAT(folder.read("j.xml"), HasSubstr("</testsuites>")) << line;
  }
}

TEST_F(NothingLost, AFailureOfFuzzIsShownThoughItsMachineCannotBeSaved) {
  EXPECT_EQ(sh("zesim fuzz --cases 1 --out /proc -- subject bad-free"), 125);
  EXPECT_THAT(out, testing::AllOf(HasSubstr("error[invalid-free]"), HasSubstr("devices:")));
}

TEST_F(NothingLost, AReportThatTheProgramRemovesIsWrittenAnyway) {
  EXPECT_EQ(sh("zesim run -t single --report r.json -- sh -c 'rm r.json; subject bad-free'"), 66);
  EXPECT_THAT(folder.read("r.json"), HasSubstr("invalid-free"));
  EXPECT_EQ(sh("mkdir d; zesim run -t single --report d/r.json -- sh -c 'rm -r d; subject'"), 125);
}

TEST_F(NothingLost, AUsageErrorLeavesFilesAsTheyWere) {
  folder.write("old", "earlier");
  for (const std::string line :
       {"run -t single --report old --junit new --trace no/t -- subject",
        "run -t single --report old --junit ./old -- subject", "run -t single --report new --junit ./new -- subject",
        "run -t absent --report old -- subject", "run -t single --junit old", "fuzz --report old --junit no/j",
        "fuzz --report old --junit old", "scenario --junit old absent.yaml", "smoke --junit old --waive absent.yaml"}) {
    EXPECT_EQ(sh("zesim " + line), 125) << line;
    EXPECT_EQ(folder.read("old"), "earlier") << line;
    EXPECT_FALSE(std::filesystem::exists(folder.path() + "/new")) << line;
  }
}

} // namespace
} // namespace zesim::test
