#include "tests/cli/shell.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <set>

namespace zesim::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class ZesimRun : public Shell {
protected:
  Json json(const std::string& name) { return Json::parse(folder.read(name)); }
};

TEST_F(ZesimRun, GivesTheFirstExitStatusThatApplies) {
  const std::pair<const char*, int> cases[] = {
      {"-t single -- subject allocate", 0},
      {"-t single subject exit-3", 3},
      {"-t single -- subject die", 137},
      {"-t single -- subject bad-free exit-3", 66},
      {"-t single --fail-on never -- subject bad-free exit-3", 3},
      {"-t single -- subject leak", 0},
      {"-t single --fail-on=WARNING -- subject leak", 66},
      {"-t single -t b60x8 -t single -- subject exit-3-with-three", 3},
      {"-t b60x8 -t one-way-ring -- subject share-swapped exit-3", 66},
      {"-t single --fail zeMemAllocDevice:2=OUT_OF_DEVICE_MEMORY -- subject allocate allocate", 1},
      {"-t single --fail zeMemAllocDevice:2=OUT_OF_DEVICE_MEMORY -- subject allocate bad-free", 125},
      {"-t single -- true", 125},
  };
  for (const auto& [arguments, status] : cases)
    EXPECT_EQ(sh(std::string("zesim run ") + arguments), status) << arguments << "\n" << err;
}

TEST_F(ZesimRun, RefusesBadUsageBeforeItRunsAnything) {
  folder.write("bad.yaml", "version: 1\ndevices: [{name: a, model: a750}]");
  folder.write("good.yaml", "version: 1\ndevices: [{name: a, model: arc-a770}]");
  const std::pair<const char*, const char*> cases[] = {
      {"-t single -t bad.yaml", "bad.yaml:2: unknown model 'a750'"},
      {"-t singel", "did you mean 'single'?"},
      {"", "--topology is required"},
      {"-t single laptop", "unexpected argument 'laptop'"},
      {"-t single --reprot r", "did you mean '--report'?"},
      {"-t single --report ''", "--report"},
      {"-t single --report no/r", "cannot write no/r: No such file or directory"},
      {"-t good.yaml --junit ./good.yaml", "will not overwrite ./good.yaml"},
      {"-t single --trace --strict", "--trace: expected FILE, not the option '--strict'"},
      {"-t single --timeout 0", "--timeout: expected seconds above 0"},
      {"-t single --seed -1", "--seed: expected a whole number"},
      {"-t single --fail zeMemAlloc:1=DEVICE_LOST", "--fail: unknown function 'zeMemAlloc'"},
      {"-t single --suppress good.yaml", "good.yaml:2: unknown key 'devices'"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(sh(std::string("zesim run ") + arguments + " -- subject count"), 125) << arguments;
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_EQ(out, "");
  }
  EXPECT_EQ(sh("zesim run -t single --report r.json -- ./absent"), 125);
  EXPECT_EQ(json("r.json")["runs"][0]["errors"].size(), 1U);
  EXPECT_EQ(err, "zesim: cannot run ./absent: No such file or directory\n");
}

TEST_F(ZesimRun, RefusesTwoFaultsForOneCall) {
  EXPECT_EQ(sh("ZESIM_FAIL=zeMemFree:1=UNKNOWN,zeMemFree:1=DEVICE_LOST zesim run -t single -- subject allocate"), 125);
  EXPECT_THAT(err, HasSubstr("this call has a fault already"));
}

TEST_F(ZesimRun, RepeatsArgumentsWithControlCharacters) {
  EXPECT_EQ(sh(R"(zesim run -t single -- sh -c $'subject bad-free\nprintf "%s" "$0"' $'a\t1\'\\\xc2\x85')"), 66);
  const std::string first = out;
  const size_t start = err.find("zesim run");
  EXPECT_EQ(sh(err.substr(start, err.find('\n', start) - start)), 66);
  EXPECT_EQ(first, "a\t1'\\\xc2\x85");
  EXPECT_EQ(out, first);
}

TEST_F(ZesimRun, PlacesFindingsByFolderAndOutsideAnOldCLibrary) {
  folder.write("once.cpp", "#include <level_zero/ze_api.h>\nvoid once() { zeInit(0); zeMemFree(0, 0); }\n");
  folder.write("main.cpp", "void once();\nint main() { once(); }\n");
  ASSERT_EQ(sh(ZESIM_COMPILE " -shared -fPIC once.cpp " ZESIM_LOADER " -o libpthread-2.28.so && for d in a b; do "
                             "mkdir $d && cp main.cpp $d && " ZESIM_COMPILE
                             " -g $d/main.cpp $PWD/libpthread-2.28.so -o $d/test; done"),
            0)
      << err;
  EXPECT_EQ(sh("zesim run -t single --report r.json -- sh -c 'a/test; b/test; a/test'"), 66);
  EXPECT_THAT(err, HasSubstr(" at main (main.cpp:2)"));
  const auto findings = json("r.json")["runs"][0]["findings"];
  ASSERT_EQ(findings.size(), 2U) << err;
  EXPECT_EQ(findings[0]["count"], 2);
}

TEST_F(ZesimRun, AReportOptionTakenForASwitchDestroysNothing) {
  ASSERT_EQ(sh("cp \"$(command -v subject)\" program; echo '#!/bin/sh' >script; echo 'version: 1' >a.YML; "
               "echo 1 >input; cksum program script a.YML input >before"),
            0);
  for (const char* line : {"run -t single --trace ./program count", "run -t single --report script count",
                           "run -t single --junit a.YML -- subject", "scenario --junit a.YML b.yaml",
                           "smoke --junit ./program", "run -t single --report input -- subject ./input"}) {
    EXPECT_EQ(sh(std::string("zesim ") + line), 125) << line;
    EXPECT_THAT(err, HasSubstr("will not overwrite")) << line;
  }
  EXPECT_EQ(sh("cksum program script a.YML input | cmp before"), 0);
  EXPECT_EQ(sh("echo stale >r.json; zesim run -t single --report r.json -- subject"), 0);
  EXPECT_EQ(json("r.json")["version"], 1);
}

TEST_F(ZesimRun, ReportsOnCrashesAndChildren) {
  EXPECT_EQ(sh("zesim run -t single -t laptop --report r.json -- sh -c 'subject bad-free die; exec subject fork "
               "bad-free die'"),
            66);
  const Json report = json("r.json");
  EXPECT_EQ(report["version"], 1);
  ASSERT_EQ(report["runs"].size(), 2U);
  const Json& run = report["runs"][1];
  EXPECT_EQ(run["topology"], "laptop");
  EXPECT_EQ(run["exit_code"], 137);
  EXPECT_EQ(run["calls"]["zeMemFree"], 3);
  ASSERT_EQ(run["findings"].size(), 1U);
  EXPECT_EQ(run["findings"][0]["rule"], "invalid-free");
  EXPECT_EQ(run["findings"][0]["severity"], "error");
  EXPECT_EQ(run["findings"][0]["count"], 3);
}

TEST_F(ZesimRun, PrintsARepeatLineThatRepeats) {
  const std::string program = R"sh(sh -c 'echo "$1"; subject share-swapped' - "it's \$(a) *")sh";
  EXPECT_EQ(sh("ZE_AFFINITY_MASK=0,1 zesim run -t one-way-ring --schedule random --seed 41 -- " + program), 66);
  const std::string first = err;
  const size_t start = first.find("  repeat    ") + 12;
  EXPECT_EQ(sh(first.substr(start, first.find('\n', start) - start)), 66);
  EXPECT_EQ(out, "it's $(a) *\n");
  const auto withoutPid = [](std::string log) {
    return log.erase(log.find("pid "), log.find(" (subject)") - log.find("pid "));
  };
  EXPECT_EQ(withoutPid(err), withoutPid(first));
  EXPECT_THAT(err, HasSubstr("ZE_AFFINITY_MASK=0,1 zesim run -t one-way-ring --schedule random --seed 41 -- sh"));
  EXPECT_EQ(sh("ZEX_NUMBER_OF_CCS=0:2 zesim run -t max1100x4 -- subject bad-free"), 66);
  EXPECT_THAT(err, HasSubstr("ZEX_NUMBER_OF_CCS=0:2 zesim run"));
}

TEST_F(ZesimRun, PassesOnInputAndFindsFilesFromAnyFolder) {
  folder.write("m.yaml", "version: 1\ndevices: [{name: g, model: arc-a770, count: 5}]");
  EXPECT_EQ(sh("echo typed | zesim run -t m.yaml -- sh -c 'cd /; cat; subject count'"), 0) << err;
  EXPECT_EQ(out, "typed\n5 devices\n");
  EXPECT_EQ(sh("echo again >in; zesim run -t <(cat m.yaml) -t single -- sh -c 'cat; subject count' <in"), 0) << err;
  EXPECT_EQ(out, "again\n5 devices\nagain\n1 devices\n");
}

TEST_F(ZesimRun, PassesOnSignalsAndStillReports) {
  folder.write("program.sh", "subject; trap 'echo usr1; kill -TERM $PPID' USR1; kill -USR1 $PPID\n"
                             "while :; do sleep 0.05; done");
  EXPECT_EQ(sh("zesim run -t single -t laptop --report r.json -- sh program.sh"), 143) << err;
  EXPECT_EQ(out, "usr1\n");
  EXPECT_EQ(json("r.json")["runs"].size(), 1U);
}

TEST_F(ZesimRun, KeepsTheTerminalAndColoursOnlyThere) {
  const std::string line = "script -qec \"zesim run -t single -- sh -c 'test -t 0 && subject bad-free'\" /dev/null";
  EXPECT_EQ(sh("TERM=xterm NO_COLOR= " + line), 66);
  EXPECT_THAT(out, HasSubstr("\x1b[1;31merror[invalid-free]"));
  EXPECT_EQ(sh("TERM=xterm NO_COLOR=1 " + line), 66);
  EXPECT_THAT(out, Not(HasSubstr("\x1b")));
  EXPECT_EQ(sh("TERM=xterm zesim run -t single -- subject bad-free"), 66);
  EXPECT_THAT(err, Not(HasSubstr("\x1b")));
}

TEST_F(ZesimRun, TimeOutShowsTheWaitAndEndsTheWholeTree) {
  folder.write("program.sh", "trap '' TERM; (setsid sleep 200 & echo $! >orphan); subject hang");
  EXPECT_EQ(sh("zesim run -t single --timeout 3 --report r.json --junit j.xml -- sh program.sh"), 124) << err;
  const std::string junit = folder.read("j.xml");
  EXPECT_NEAR(std::stod(junit.substr(junit.find("time=") + 6)), 50, 47) << "in seconds";
  EXPECT_THAT(err, HasSubstr("zeEventHostSynchronize"));
  EXPECT_EQ(json("r.json")["runs"][0]["timed_out"], true);
  EXPECT_EQ(sh("test -s orphan && test ! -e /proc/$(cat orphan)"), 0);
}

TEST_F(ZesimRun, AReportToStandardOutputFollowsWhatIsThere) {
  EXPECT_EQ(sh("echo first; zesim run -t single --report /dev/stdout -- subject count"), 0);
  EXPECT_THAT(out, testing::StartsWith("first\n1 devices\n{"));
}

TEST_F(ZesimRun, LeavesRunningWhatOutlivesTheProgram) {
  EXPECT_EQ(sh("zesim run -t single -- sh -c 'subject; sleep 200 & echo $! >left' && kill $(cat left)"), 0);
  EXPECT_THAT(err, HasSubstr("left processes running"));
}

TEST_F(ZesimRun, HidesOtherDriversAndPreloadsNothing) {
  sh("ZE_ENABLE_ALT_DRIVERS=other.so OCL_ICD_FILENAMES=gpu.so zesim run -t single --no-pooling -- env");
  EXPECT_THAT(out, HasSubstr("/lib/libze_sim.so\n"));
  EXPECT_THAT(out, HasSubstr("UR_L0_DISABLE_USM_ALLOCATOR=1\n"));
  for (const char* absent : {"other.so", "gpu.so", "LD_PRELOAD="})
    EXPECT_THAT(out, Not(HasSubstr(absent)));
}

TEST_F(ZesimRun, SuppressesAndNamesUnusedEntries) {
  folder.write("s.yaml", "version: 1\nsuppressions:\n- {rule: invalid-free, function: freeStackMemory}\n"
                         "- {rule: leak, function: 'ur*'}");
  EXPECT_EQ(sh("zesim run -t single --suppress s.yaml -- subject bad-free"), 0);
  EXPECT_EQ(err, "zesim: single: no findings\nzesim: s.yaml:4: unused suppression: leak in ur*\n");
}

TEST_F(ZesimRun, ASuppressionSparesOtherCallersOfThePlace) {
  folder.write("s.yaml", "version: 1\nsuppressions: [{function: oldCaller}]");
  EXPECT_EQ(sh("zesim run -t single --suppress s.yaml -- subject old-bad-free"), 0) << err;
  for (const std::string actions : {"old-bad-free bad-free", "bad-free old-bad-free"}) {
    EXPECT_EQ(sh("zesim run -t single --suppress s.yaml --report r.json -- subject " + actions), 66);
    EXPECT_EQ(json("r.json")["runs"][0]["findings"][0]["count"], 1) << actions;
    EXPECT_THAT(err, testing::Not(HasSubstr("unused"))) << actions;
  }
}

TEST_F(ZesimRun, BreaksAtTheFirstError) {
  EXPECT_EQ(sh("zesim run -t single --break-on-error --fail-on never -- subject bad-free"), 133);
}

TEST_F(ZesimRun, WritesValidXmlAndJsonWhateverTheNames) {
  folder.write("a<&\"\x01\xff\xef\xbf\xbf]]>.yaml",
               "version: 1\ndevices: [{name: '</a>&', model: arc-a770}, "
               "{name: b, model: arc-a770}]\nlinks: [{accessor: b, owner: '</a>&'}]");
  EXPECT_EQ(sh("zesim run -t a*.yaml -t single --junit j.xml --report r.json -- subject share-swapped"), 66) << err;
  EXPECT_EQ(json("r.json")["runs"][0]["topology"], "a<&\"\x01\ufffd\xef\xbf\xbf]]>.yaml");

  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(folder.read("j.xml").c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite"), failed = suite.child("testcase");
  EXPECT_EQ(suite.attribute("tests").as_int(), 2);
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_STREQ(failed.attribute("name").value(), "a<&\"\\x01\ufffd\ufffd]]>.yaml");
  EXPECT_THAT(failed.child_value("failure"), HasSubstr("error[peer-unreachable]: </a>&"));
  EXPECT_THAT(folder.read("j.xml"), Not(testing::AnyOf(HasSubstr("\x01"), HasSubstr("\xff"), HasSubstr("&#0"))));
  EXPECT_TRUE(failed.next_sibling().first_child().empty());
}

TEST_F(ZesimRun, TracesEnginesArrowsAndMemory) {
  ASSERT_EQ(sh("zesim run -t dual-dgpu --trace t.json -- subject copy"), 0) << err;
  std::map<std::string, std::vector<Json>> events;
  const Json trace = json("t.json");
  for (const Json& event : trace["traceEvents"])
    events[event["ph"]].push_back(event);
  std::map<std::string, Json> slices;
  for (const Json& slice : events["X"])
    slices[slice["name"]] = slice;
  const Json &fill = slices.at("fill"), &copy = slices.at("copy"), &tail = events["s"].at(0), &head = events["f"].at(0);
  EXPECT_EQ(tail["id"], head["id"]);
  EXPECT_EQ(std::tie(tail["tid"], tail["ts"]), std::tie(fill["tid"], fill["ts"]));
  EXPECT_EQ(std::tie(head["tid"], head["ts"]), std::tie(copy["tid"], copy["ts"]));
  EXPECT_NE(fill["pid"], copy["pid"]);
  EXPECT_GE(copy["ts"].get<double>() + 0.001, fill["ts"].get<double>() + fill["dur"].get<double>());
  // 1 MiB at 20 GB/s, and 10 us of latency.
  EXPECT_NEAR(copy["dur"].get<double>(), 62.4, 5);
  EXPECT_EQ(events["C"].at(0)["args"]["bytes"], 1 << 20);
  std::set<std::string> names;
  for (const Json& label : events["M"])
    names.insert(label["args"]["name"].get<std::string>());
  EXPECT_THAT(names, testing::IsSupersetOf({"gpu0", "gpu1"}));
}

TEST_F(ZesimRun, FiftyAtOnceDoNotDisturbEachOther) {
  EXPECT_EQ(sh(R"(for i in {0..49}; do
                    zesim run -t dual-dgpu --report $i.json -- subject $(yes bad-free | head -n $i) &
                  done; wait)"),
            0);
  for (int i = 0; i < 50; ++i)
    EXPECT_EQ(json(std::to_string(i) + ".json")["runs"][0]["calls"].value("zeMemFree", 0), i);
}

} // namespace
} // namespace zesim::test
