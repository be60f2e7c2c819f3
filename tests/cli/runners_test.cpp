// `zesim run` around test runners and launchers: what reaches the log, and whom a finding names.

#include "tests/cli/shell.h"

#include <nlohmann/json.hpp>

namespace zesim::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Runners : public Shell {
protected:
  size_t timesInLog(const std::string& part) const {
    const std::string log = out + err;
    size_t times = 0;
    for (size_t at = log.find(part); at != std::string::npos; at = log.find(part, at + 1))
      ++times;
    return times;
  }

  /// The one finding of the rule in r.json.
  Json finding(const std::string& rule) const {
    const Json report = Json::parse(folder.read("r.json"));
    std::vector<Json> found;
    for (const Json& entry : report["runs"][0]["findings"])
      if (entry["rule"] == rule)
        found.push_back(entry);
    EXPECT_EQ(found.size(), 1U) << rule << "\n" << err;
    return found.at(0);
  }

  /// Also checks that the log and the JUnit file name them.
  std::vector<std::string> testsOf(const std::string& rule) const {
    const auto tests = finding(rule)["tests"].get<std::vector<std::string>>();
    for (const std::string& test : tests) {
      EXPECT_THAT(err, HasSubstr("  " + test + "\n"));
      EXPECT_THAT(folder.read("j.xml"), HasSubstr("  " + test + "\n"));
    }
    return tests;
  }

  const std::string run = "zesim run -t single --report r.json --junit j.xml ";
};

TEST_F(Runners, TheLogHasAnErrorOnceWhoeverCapturesIt) {
  for (const std::string program :
       {"subject bad-free", "subject bad-free 2>/dev/null", "subject bad-free 2>&-", "subject bad-free 2>&1 | cat",
        "subject bad-free 2>&1 | true", "subject bad-free; subject fork bad-free",
        "subject bad-free 2>/dev/null; subject bad-free", "subject bad-free 2>own.log"}) {
    EXPECT_EQ(sh("zesim run -t single -- sh -c '" + program + "'"), 66) << program;
    EXPECT_EQ(timesInLog("error[invalid-free]"), 1U) << program << "\n" << out << err;
  }
  EXPECT_THAT(folder.read("own.log"), HasSubstr("error[invalid-free]"));
}

TEST_F(Runners, AnUncapturedErrorShowsAsItHappens) {
  EXPECT_EQ(sh("zesim run -t single -- sh -c 'subject bad-free; echo later >&2'"), 66);
  EXPECT_LT(err.find("error[invalid-free]"), err.find("\nlater\n"));
}

TEST_F(Runners, TheLogHasTheWaitsOfATimeOutOnce) {
  EXPECT_EQ(sh(run + "--timeout 2 -- sh -c 'subject test=open hang & subject test=captured hang 2>&1 | cat'"), 124);
  EXPECT_EQ(timesInLog("these are waiting"), 2U) << out << err;
  EXPECT_EQ(timesInLog("  test      open\n"), 1U);
  EXPECT_EQ(timesInLog("  test      captured\n"), 1U);
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("zeEventHostSynchronize"));
}

TEST_F(Runners, AFindingNamesTheTestOfTheCallAtFault) {
  EXPECT_EQ(sh(run + "-- subject test=a bad-free leak test=b race test=c bad-free test=innocent pause"), 66);
  EXPECT_THAT(testsOf("invalid-free"), ElementsAre("a", "c"));
  EXPECT_THAT(testsOf("race"), ElementsAre("b")) << "it is found on a worker";
  EXPECT_THAT(err, HasSubstr("  test      a\n            b\n")) << "the leaks, which are found at exit";
  EXPECT_EQ(timesInLog("error[invalid-free]"), 1U);

  EXPECT_EQ(sh(run + "-- subject allocate test=a allocate no-test bad-free"), 66);
  EXPECT_THAT(testsOf("invalid-free"), ElementsAre());
  EXPECT_EQ(sh("eval \"$(zesim env -t single)\"; subject test=a bad-free test=b bad-free bad-free"), 0);
  EXPECT_THAT(err, HasSubstr("  test      a\n"));
  EXPECT_EQ(timesInLog("the test b repeats"), 1U);
}

TEST_F(Runners, GoogleTest) {
  EXPECT_EQ(sh(run + "--timeout 60 -- google_subject"), 66) << out << err;
  EXPECT_THAT(out, HasSubstr("[  PASSED  ] 6 tests"));
  EXPECT_THAT(err, Not(HasSubstr("the program")));
  EXPECT_THAT(testsOf("invalid-free"), ElementsAre("All/Sized.Frees/1", "Free_Tests.Directly", "Free_Tests.OnAThread"));
  EXPECT_THAT(testsOf("leak"), ElementsAre("Memory.Leaks"));
}

TEST_F(Runners, Pytest) {
  if (sh("pytest-3 --help | grep -e --numprocesses") != 0)
    GTEST_SKIP() << "pytest-3 with xdist is not installed";
  folder.write("test_gpu.py", R"(import ctypes, pytest
ze = ctypes.CDLL("libze_loader.so.1")
ze.zeInit(0)
def mistake(): ze.zeContextDestroy(None)
def test_innocent(): ze.zeInit(0)
def test_passes(): mistake()
@pytest.mark.parametrize("size", ["a b"])
def test_fails(size): mistake(); assert False
)");
  for (const char* workers : {"0", "2"}) {
    EXPECT_EQ(sh(run + "-- env TMPDIR=\"$PWD\" pytest-3 -n " + workers), 66) << out << err;
    EXPECT_THAT(out, HasSubstr("1 failed, 2 passed"));
    EXPECT_THAT(testsOf("invalid-handle"), ElementsAre("test_gpu.py::test_fails[a b]", "test_gpu.py::test_passes"));
    EXPECT_EQ(timesInLog("error[invalid-handle]"), 1U) << out << err;
  }
}

TEST_F(Runners, Ctest) {
  folder.write("quiet.sh", "#!/bin/sh\nsubject bad-free 2>/dev/null\nexit 0\n");
  folder.write("CTestTestfile.cmake", R"cmake(
    add_test(no_gpu true)
    add_test(first sh -c "subject $ACTION")
    add_test([[the second]] sh -c "subject $ACTION")
    add_test(innocent sh -c "subject $ACTION")
    add_test(quiet ./quiet.sh)
    set_tests_properties(first [[the second]] PROPERTIES ENVIRONMENT ACTION=bad-free))cmake");
  EXPECT_EQ(sh("chmod +x quiet.sh; " + run + "-- " ZESIM_CTEST " -V -j 3"), 66) << out << err;
  EXPECT_THAT(out, HasSubstr("100% tests passed"));
  EXPECT_THAT(testsOf("invalid-free"), ElementsAre("first", "quiet", "the second"));
  EXPECT_EQ(timesInLog("error[invalid-free]"), 1U) << out << err;
}

TEST_F(Runners, ACaseOfZesimAddTestIsNamed) {
  folder.write("CMakeLists.txt", R"cmake(
    cmake_minimum_required(VERSION 3.25)
    project(user NONE)
    enable_testing()
    include(${FUNCTION})
    find_program(command zesim)
    add_executable(zesim::command IMPORTED)
    set_target_properties(zesim::command PROPERTIES IMPORTED_LOCATION ${command})
    zesim_add_test(NAME frees COMMAND subject bad-free TOPOLOGIES single OPTIONS --report ../r.json))cmake");
  EXPECT_NE(sh(ZESIM_CMAKE " -G Ninja -B b -DFUNCTION='" ZESIM_ADD_TEST "' && " ZESIM_CTEST " --test-dir b"), 0);
  EXPECT_EQ(finding("invalid-free")["tests"], Json::array({"frees.single"}));
}

TEST_F(Runners, OneMistakeOfManyRanksIsOneFindingThatListsThem) {
  folder.write("job.sh", "PMI_RANK=40 subject allocate &\n"
                         "for rank in $(seq 0 11); do SLURM_PROCID=99 PMI_RANK=$rank subject bad-free & done; wait");
  EXPECT_EQ(sh(run + "-- sh job.sh"), 66);
  EXPECT_EQ(timesInLog("error[invalid-free]"), 1U) << err;
  const Json processes = finding("invalid-free")["processes"];
  ASSERT_EQ(processes.size(), 12U);
  for (size_t rank = 0; rank < processes.size(); ++rank) {
    EXPECT_EQ(processes[rank]["rank"], rank);
    const std::string line = "rank " + std::to_string(rank) + ", pid " + processes[rank]["pid"].dump() + " (subject)";
    EXPECT_THAT(err, HasSubstr(line));
    EXPECT_THAT(folder.read("j.xml"), HasSubstr(line));
  }
  EXPECT_THAT(err, Not(HasSubstr("rank 40")));

  EXPECT_EQ(sh(run + "-- sh -c 'echo $$; exec subject bad-free'"), 66);
  const Json alone = {{"pid", std::stoi(out)}, {"program", "subject"}, {"rank", nullptr}};
  EXPECT_EQ(finding("invalid-free")["processes"], Json::array({alone}));
}

TEST_F(Runners, TheTimelineHasAllRanksOnOneMachineUnlessTheyAreIsolated) {
  const auto namesOf = [&](const std::string& kind) {
    const Json trace = Json::parse(folder.read("t.json"));
    std::vector<std::string> names;
    for (const Json& event : trace["traceEvents"])
      if (event["name"] == kind)
        names.push_back(event["args"]["name"]);
    return names;
  };
  const std::string job = " --trace t.json -- sh -c 'PMI_RANK=0 subject copy; PMI_RANK=1 subject copy; true'";
  ASSERT_EQ(sh("zesim run -t dual-dgpu" + job), 0) << err;
  EXPECT_THAT(namesOf("process_name"), ElementsAre("gpu0", "gpu1"));
  EXPECT_THAT(namesOf("thread_name"), testing::IsSupersetOf({HasSubstr("of rank 0"), HasSubstr("of rank 1")}));
  ASSERT_EQ(sh("zesim run -t dual-dgpu --isolate" + job), 0) << err;
  EXPECT_EQ(namesOf("process_name").size(), 4U);
}

TEST_F(Runners, IsolationGivesEachChildOfTheProgramAMachine) {
  folder.write("m.yaml", "version: 1\ndevices: [{name: g, model: arc-a770, memory: 1536 KiB}]");
  // The second process allocates while the first holds its memory.
  folder.write("pair.sh", "subject leak await=go | { read -r _; subject allocate; echo $? >status; touch go; }");
  const auto secondStatus = [&](const std::string& arguments) {
    sh("rm -f go status; zesim run -t m.yaml --timeout 60 " + arguments);
    return folder.read("status");
  };
  EXPECT_EQ(secondStatus("-- sh pair.sh"), "1\n");
  EXPECT_EQ(secondStatus("--isolate -- sh pair.sh"), "0\n");
  EXPECT_EQ(secondStatus("--isolate -- sh -c 'sh pair.sh; true'"), "1\n") << "one child's descendants share";
}

TEST_F(Runners, AllowUnusedExcusesOnlyThat) {
  EXPECT_EQ(sh(run + "--allow-unused -- true"), 0);
  EXPECT_EQ(err, "zesim: single: the program did not start Level Zero\n");
  EXPECT_EQ(sh(run + "--allow-unused -- false"), 1);
  EXPECT_EQ(sh(run + "--allow-unused -- subject bad-free"), 66);
  EXPECT_EQ(sh(run + "--allow-unused -- ./absent"), 125);
  EXPECT_EQ(sh(run + "--allow-unused --fail zeMemFree:1=DEVICE_LOST -- true"), 125);
  EXPECT_EQ(sh(run + "--allow-unused -- sh -c 'ZESIM_SEED=x subject; true'"), 125);
}

TEST_F(Runners, ASkipNeverHidesAFailure) {
  folder.write("next.sh", "subject; status=$(head -n 1 statuses); sed -i 1d statuses; exit $status");
  const std::pair<std::string, int> cases[] = {{"77 3 77", 3}, {"3 77 4", 3}, {"0 77 0", 77}, {"77 77 139", 139}};
  for (const auto& [statuses, expected] : cases)
    EXPECT_EQ(sh("printf '%s\\n' " + statuses + " >statuses; " + run + "-t laptop -t single -- sh next.sh"), expected);
  EXPECT_THAT(folder.read("j.xml"), HasSubstr(R"(failures="1" errors="0" skipped="2")"));
}

} // namespace
} // namespace zesim::test
