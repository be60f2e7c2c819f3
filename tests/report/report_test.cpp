#include "mockdriver/report/options.h"
#include "mockdriver/report/run_journal.h"
#include "mockdriver/report/suppressions.h"
#include "mockdriver/topology/reader.h"
#include "tests/scratch_folder.h"

#include <csignal>
#include <sys/wait.h>

namespace zesim::report {
namespace {

using topology::InputError;

Finding finding(Rule rule, const std::string& cause) {
  return {rule, "about " + cause, {{"hint", "a note"}}, {"zeMemFree", "pool::Slab<int>::release(bool)", "main"}, {},
          cause};
}

/// Runs the body in a child that SIGKILL then ends.
template <class Body>
void inKilledChild(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    raise(SIGKILL);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_EQ(WTERMSIG(status), SIGKILL);
}

TEST(Finding, RendersInColumnsWithControlCharactersMadeHarmless) {
  const Finding leak{
      Rule::Leak, "a\x1b[2J\xc2\x9b\nerror[race]: b", {{"call", "one\ntwo\n"}, {"topology", "\r"}}, {}, {}, "", 3};
  EXPECT_EQ(render(leak, false), "warning[leak]: a\\x1b[2J\\u009b\n"
                                 "    error[race]: b (3 times)\n"
                                 "  call      one\n"
                                 "            two\n"
                                 "  topology  \\x0d\n");
  EXPECT_TRUE(render(finding(Rule::Race, "x"), true).starts_with("\x1b[1;31merror[race]\x1b[0m"));
}

TEST(Finding, RulesHaveTheirNamesAndSeverities) {
  EXPECT_EQ(parseRule("Use_After_Free"), Rule::UseAfterFree);
  EXPECT_EQ(parseRule("leaks"), std::nullopt);
  std::string warnings;
  for (const std::string_view name : ruleNames())
    if (severityOf(*parseRule(name)) == Severity::Warning)
      warnings += std::string(name) + " ";
  EXPECT_EQ(warnings, "leak link-refused unsupported suspicious ");
}

TEST(Sink, PrintsAFindingOnceWithTheRepeatCommand) {
  const auto sink = makeProcessSink({.repeatCommand = "zesim run"});
  testing::internal::CaptureStderr();
  sink->repeated(sink->add(finding(Rule::Race, "x")), nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "error[race]: about x\n  hint      a note\n  process   " +
                                                        host::thisProcess().describe() + "\n  repeat    zesim run\n");
}

TEST(Journal, OutlivesSigkillAndMergesProcessesByCause) {
  RunJournal journal;
  const auto sink = makeProcessSink({.journalDirectory = journal.directory()});
  sink->add(finding(Rule::Race, "shared"));
  sink->callCounts()[static_cast<size_t>(Function::zeInit)] = 2;
  inKilledChild([&] {
    sink->forked({});
    const std::string test = "a test";
    sink->repeated(sink->add(finding(Rule::Race, "shared")), &test);
    sink->add(finding(Rule::Leak, "own"));
    sink->faultFired(Function::zeMemFree, 4);
    ++sink->callCounts()[static_cast<size_t>(Function::zeInit)];
  });

  const RunRecord record = journal.read();
  EXPECT_EQ(record.processes.size(), 2U);
  ASSERT_EQ(record.findings.size(), 2U);
  EXPECT_TRUE(render(record.findings[0], false)
                  .starts_with("error[race]: about shared (3 times)\n  hint      a note\n  test      a test\n"));
  EXPECT_EQ(record.findings[0].processes.size(), 2U);
  EXPECT_EQ(record.findings[1].functions, finding(Rule::Leak, "own").functions);
  EXPECT_EQ(record.calls, (std::map<Function, uint64_t>{{Function::zeInit, 3}}));
  EXPECT_TRUE(record.faultsFired.contains({Function::zeMemFree, 4}));
  EXPECT_TRUE(record.failures.empty());
}

TEST(Journal, GrowsWithoutMovingTheCounters) {
  RunJournal journal;
  const auto sink = makeProcessSink({.journalDirectory = journal.directory(), .trace = true, .recordCallSites = true});
  uint64_t& counter = sink->callCounts()[static_cast<size_t>(Function::zeInit)];
  const size_t first = sink->add(finding(Rule::Race, "early"));
  for (uint64_t id = 0; id < 5000; ++id)
    sink->traceSlice({id, "gpu", "copy", "fill", std::string(id % 50, 'x'), 10 * id, 7, {id / 2}});
  sink->traceMemory("gpu", 5, 6);
  sink->callSite(Function::zeMemFree, 2, "/a.cpp:1", "a.cpp:1", {});
  sink->callSite(Function::zeMemFree, 3, "/a.cpp:1", "a.cpp:1", {});
  sink->repeated(first, nullptr);
  ++counter;

  const RunRecord record = journal.read();
  ASSERT_EQ(record.processes.at(0).slices.size(), 5000U);
  const TraceSlice& last = record.processes[0].slices.back();
  EXPECT_EQ(std::tuple(last.engine, last.startNs, last.durationNs, last.waitedFor.at(0)),
            std::tuple("copy", 49990U, 7U, 2499U));
  EXPECT_EQ(record.processes[0].memory.at(0).bytesInUse, 6U);
  ASSERT_EQ(record.callSites.size(), 1U);
  EXPECT_EQ(record.callSites[0].nth, 2U);
  EXPECT_EQ(record.findings.at(0).count, 2U);
  EXPECT_EQ(record.calls.at(Function::zeInit), 1U);
}

TEST(Journal, WritersThatAreKilledAtAnyMomentDisturbNoOther) {
  constexpr uint64_t slices = 2000;
  RunJournal journal;
  const auto sink = makeProcessSink({.journalDirectory = journal.directory(), .trace = true});
  for (uint64_t round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      sink->forked({});
      for (uint64_t id = 0; id < slices; ++id)
        sink->traceSlice({id, "child"});
      raise(SIGKILL);
    }
    for (uint64_t id = 0; id < slices / 20; ++id)
      sink->traceSlice({round * slices / 20 + id, "parent"});
    usleep(static_cast<useconds_t>(round * 100));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  const RunRecord record = journal.read();
  EXPECT_TRUE(record.failures.empty());
  EXPECT_EQ(record.processes.at(0).slices.size(), slices);
  for (const ProcessRecord& process : record.processes)
    for (size_t i = 0; i < process.slices.size(); ++i)
      ASSERT_EQ(process.slices[i].id, i);
}

TEST(Journal, TellsOfDamageAndKeepsWhatCameBefore) {
  RunJournal journal;
  const auto sink = makeProcessSink({.journalDirectory = journal.directory()});
  sink->add(finding(Rule::Race, "kept"));
  sink->add(finding(Rule::Race, "lost"));
  std::fstream file(journal.directory() + "/journal");
  std::string bytes(1 << 20, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  file.seekp(static_cast<std::streamoff>(bytes.find("about lost") - 8)) << "overrun!" << std::flush;
  const RunRecord record = journal.read();
  EXPECT_EQ(record.findings.size(), 1U);
  EXPECT_EQ(record.failures.size(), 1U);
}

TEST(Journal, CarriesTheTimeOutAndRemovesItself) {
  std::optional<RunJournal> journal(std::in_place);
  const Options options{.journalDirectory = journal->directory()};
  const auto sink = makeProcessSink(options);
  EXPECT_FALSE(sink->timeIsUp());
  journal->announceTimeUp();
  EXPECT_TRUE(sink->timeIsUp());
  journal.reset();
  EXPECT_FALSE(std::filesystem::exists(options.journalDirectory));
  EXPECT_THROW(makeProcessSink(options), InputError);
}

TEST(Suppressions, MatchByRuleAndAnyFunctionOnTheStack) {
  const auto matches = [](const std::string& entry) {
    return parseSuppressions("version: 1\nsuppressions: [{" + entry + "}]", "s.yaml")
        .at(0)
        .matches(Rule::Leak, finding(Rule::Leak, "x").functions);
  };
  for (const char* entry : {"rule: leak", "Rule: LEAK, function: main, reason: known", "function: zeMem*",
                            "function: release", "function: 'Slab<*>::release'", "function: 'pool::*'",
                            "function: 'main (int, char**)'", "function: 'release(void (*)(int)) const &'"})
    EXPECT_TRUE(matches(entry)) << entry;
  for (const char* entry : {"rule: race, function: main", "function: mai", "function: lease", "function: 'ma[i]n'",
                            "function: 'ma* (float)'", "function: 'main()::{lambda()#1}::operator()() const'"})
    EXPECT_FALSE(matches(entry)) << entry;
  for (const char* entry : {"reason: none", "rule: leek", "function: ''", "functions: main"})
    EXPECT_THROW(matches(entry), InputError) << entry;
}

TEST(Suppressions, WrongContextCoversItsWarning) {
  const Suppression entry = parseSuppressions("version: 1\nsuppressions: [rule: wrong-context]", "s.yaml").at(0);
  EXPECT_TRUE(entry.matches(Rule::SiblingContext, {}));
  EXPECT_FALSE(entry.matches(Rule::Suspicious, {}));
}

TEST(Suppressions, GoByTheStackAndRecordTheirUse) {
  const test::ScratchFolder folder;
  RunJournal journal;
  const auto sink = makeProcessSink({
      .suppressionFile = folder.write("s.yaml", "version: 1\nsuppressions: [rule: race, rule: leak, function: main]"),
      .journalDirectory = journal.directory(),
  });
  EXPECT_TRUE(sink->suppresses(Rule::Leak, "zeMemAllocHost", {"main"}));
  EXPECT_FALSE(sink->suppresses(Rule::InUse, "zeMemFree", {"worker"}));
  EXPECT_TRUE(sink->suppresses(Rule::InUse, "zeMemFree", {"worker", "main"}));
  EXPECT_EQ(journal.read().suppressionsUsed, (std::set<size_t>{1, 2}));
}

class Environment : public testing::Test {
protected:
  static void set(const Variables& variables) {
    for (const auto& [name, value] : variables)
      setenv(name.c_str(), value.c_str(), 1);
  }
  static std::string error() {
    try {
      optionsFromEnvironment();
    } catch (const InputError& failure) {
      return failure.what();
    }
    return "";
  }
  void SetUp() override { set(environmentFor({})); }
  void TearDown() override { set(environmentFor({})); }
};

TEST_F(Environment, CarriesOptionsToAChild) {
  const Options sent{
      .topology = "aurora",
      .schedule = Schedule::Random,
      .seed = UINT64_MAX,
      .grace = {},
      .faults = {{Function::zeInit, 1, ZE_RESULT_ERROR_UNKNOWN}, {Function::zeMemFree, 9, ZE_RESULT_NOT_READY}},
      .kernelRaces = true,
      .suppressionFile = "a b",
      .affinityMask = "0,2",
      .hierarchy = Hierarchy::Composite,
      .trace = true};
  const auto fields = [](const Options& o) {
    return std::tie(o.topology, o.schedule, o.seed, o.grace, o.faults, o.kernelRaces, o.breakOnError, o.suppressionFile,
                    o.affinityMask, o.hierarchy, o.trace, o.recordCallSites);
  };
  set(environmentFor(sent));
  EXPECT_TRUE(fields(optionsFromEnvironment()) == fields(sent));
}

TEST_F(Environment, NamesTheVariableThatIsWrong) {
  EXPECT_TRUE(error().starts_with("ZESIM_TOPOLOGY is not set"));
  set({{"ZESIM_TOPOLOGY", "single"}, {"ZESIM_SCHEDULE", "eagre"}});
  EXPECT_TRUE(error().starts_with("ZESIM_SCHEDULE: unknown schedule 'eagre'; did you mean 'eager'?"));
}

TEST_F(Environment, AFailureToStartReachesTheCommand) {
  RunJournal journal;
  set(environmentFor({.journalDirectory = journal.directory()}));
  reportStartFailure("bad file");
  reportStartFailure("bad file");
  EXPECT_EQ(journal.read().failures, std::vector<std::string>{"bad file"});
  EXPECT_TRUE(journal.read().processes.empty());
}

} // namespace
} // namespace zesim::report
