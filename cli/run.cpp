#include "cli/commands.h"
#include "cli/execution.h"
#include "cli/formats/junit.h"
#include "cli/formats/report.h"
#include "cli/formats/sarif.h"
#include "cli/formats/trace.h"
#include "cli/output.h"
#include "mockdriver/report/suppressions.h"
#include "mockdriver/topology/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unistd.h>

namespace zesim::cli {
namespace {

/// What a shell gives for a program that it cannot run.
constexpr int notStarted = 127;

/// Completes the log, so that it has each finding once, with all who made it.
void showWhatWasNotShown(const report::RunRecord& record, bool colour) {
  for (const report::Finding& finding : record.findings) {
    if (finding.shown == report::Shown::No) {
      printError(render(finding, colour));
    } else if (finding.shown == report::Shown::InPart) {
      say(fmt::format("the {} finding above came from all of these:", ruleName(finding.rule)));
      printError((finding.notes.empty() ? "" : report::render(finding.notes[0], colour)) + renderWho(finding, colour));
    }
  }
  for (const report::Waits& waits : record.waits)
    if (!waits.shown)
      printError(waits.text);
}

void sayOutcome(const Run& run, bool strict) {
  if (run.process.leftRunning != 0)
    say(run.machine + ": the program left processes running; what they do from now on is not in the report");
  // Where the simulator failed, "no findings" would mislead.
  if (!run.record.findings.empty() || (!run.record.processes.empty() && run.record.failures.empty()))
    say(run.machine + ": " + run.summary());
  else if (run.process.exitCode != 0)
    say(run.machine + ": the program " + run.ending());
  else if (run.ownErrors.empty())
    say(run.machine + ": the program did not start Level Zero");
  for (const std::string& error : run.ownErrors)
    say(run.machine + ": " + error);
  const bool failed = run.process.exitCode != 0 && run.process.exitCode != exitSkipped;
  if (failed && !strict && run.failing(FailOn::Error).empty() && run.ownErrors.empty() && !run.record.processes.empty())
    say("no error explains that; --strict may, since it looks for races and uninitialised values too");
}

JunitCase junitCase(const Run& run, FailOn failOn) {
  JunitCase test{.name = run.machine, .message = run.summary(), .seconds = run.process.seconds};
  for (const report::Finding& finding : run.record.findings)
    test.detail += render(finding, false);
  for (const report::Waits& waits : run.record.waits)
    test.detail += waits.text;
  if (!run.ownErrors.empty()) {
    test.outcome = JunitCase::Outcome::Error;
    test.message = run.ownErrors[0];
  } else if (const int status = exitStatus({&run, 1}, failOn); status != 0) {
    test.outcome = status == exitSkipped ? JunitCase::Outcome::Skipped : JunitCase::Outcome::Failed;
  }
  return test;
}

class RunCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {
        topologyParameter(names_, true),
        reportOption("--report", "Write findings and call counts as JSON", reportPath_),
        reportOption("--junit", "Write JUnit XML, a test case for each machine", junitPath_),
        reportOption("--sarif", "Write findings as SARIF, to show on the lines of a pull request", sarifPath_),
        reportOption("--trace", "Write a timeline that Perfetto opens", tracePath_),
        launch_.failOnParameter(),
        launch_.scheduleParameter(),
        launch_.seedParameter(),
        launch_.timeoutParameter("Print who waits for whom and end the program after this long on a machine"),
        launch_.failParameter(),
        switchOn("--isolate", "Give each child of the program a machine of its own, as for ctest -j",
                 launch_.options.isolated),
        switchOn("--allow-unused", "Let a program pass that never starts Level Zero", launch_.allowUnused),
        switchOn("--break-on-error", "Raise SIGTRAP at the first error, for a debugger", launch_.options.breakOnError),
    };
    std::ranges::move(launch_.runtimeParameters(), std::back_inserter(all));
    return all;
  }

  std::vector<std::string>* program() override { return &launch_.command; }

  int run() override {
    std::vector<topology::Topology> machines;
    std::ranges::transform(names_, std::back_inserter(machines), topology::load);
    launch_.check();
    launch_.options.trace = !tracePath_.empty();
    std::vector<std::string> inputs = names_;
    inputs.push_back(launch_.options.suppressionFile);
    std::ranges::copy(launch_.command, std::back_inserter(inputs));
    Reports reports({reportPath_, junitPath_, sarifPath_, tracePath_}, inputs);

    Supervisor supervisor;
    // Input from a file can be given to every run; that from a pipe goes to whichever reads it first.
    const off_t inputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (const topology::Topology& machine : machines) {
      if (supervisor.interruption() != 0)
        break;
      if (inputStart >= 0)
        lseek(STDIN_FILENO, inputStart, SEEK_SET);
      try {
        const Run& run = runs_.emplace_back(execute(supervisor, launch_, machine));
        showWhatWasNotShown(run.record, launch_.options.colour);
        sayOutcome(run, launch_.options.strict);
      } catch (const std::exception& error) { // it could not start, which the reports must say too
        runs_.push_back({.machine = machine.name, .process = {.exitCode = notStarted}, .ownErrors = {error.what()}});
        say(error.what());
        break;
      }
    }
    reports.write(reportPath_, [&] { return reportJson(runs_); });
    reports.write(junitPath_, [&] { return junit(); });
    reports.write(sarifPath_, [&] { return sarifJson(runs_, launch_.command[0], std::filesystem::current_path()); });
    reports.write(tracePath_, [&](OutputFile& file) { writeTrace(file, runs_); });
    sayUnusedSuppressions();

    const int status = exitStatus(runs_, launch_.failOn);
    return (status == 0 || status == exitSkipped) && runs_.size() < machines.size() ? 128 + supervisor.interruption()
                                                                                    : status;
  }

private:
  std::string junit() const {
    JunitSuite suite{launch_.command[0]};
    for (const Run& run : runs_)
      suite.cases.push_back(junitCase(run, launch_.failOn));
    return junitXml({suite});
  }

  void sayUnusedSuppressions() const {
    const std::string& path = launch_.options.suppressionFile;
    if (path.empty())
      return;
    const std::vector<report::Suppression> entries = report::loadSuppressions(path);
    for (size_t i = 0; i < entries.size(); ++i)
      if (std::ranges::none_of(runs_, [&](const Run& run) { return run.record.suppressionsUsed.contains(i); }))
        say(fmt::format("{}:{}: unused suppression: {}", path, entries[i].line, entries[i].describe()));
  }

  Launch launch_;
  std::vector<std::string> names_;
  std::string reportPath_, junitPath_, sarifPath_, tracePath_;
  std::vector<Run> runs_;
};

} // namespace

std::unique_ptr<Command> makeRun() {
  return std::make_unique<RunCommand>();
}

} // namespace zesim::cli
