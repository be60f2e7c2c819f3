#include "cli/commands.h"
#include "cli/execution.h"
#include "cli/formats/junit.h"
#include "cli/formats/report.h"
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

void sayOutcome(const Run& run) {
  if (run.process.leftRunning != 0)
    say(run.machine + ": the program left processes running; what they do from now on is not in the report");
  if (!run.record.processes.empty())
    say(run.machine + ": " + run.summary());
  else if (run.process.exitCode != 0)
    say(run.machine + ": the program " + run.ending());
  for (const std::string& error : run.ownErrors)
    say(run.machine + ": " + error);
}

JunitCase junitCase(const Run& run, FailOn failOn) {
  JunitCase test{.name = run.machine, .seconds = run.process.seconds};
  for (const report::Finding& finding : run.record.findings)
    test.detail += render(finding, false);
  if (!run.ownErrors.empty()) {
    test.outcome = JunitCase::Outcome::Error;
    test.message = run.ownErrors[0];
  } else if (!run.failing(failOn).empty() || run.process.timedOut || run.process.exitCode != 0) {
    test.outcome = JunitCase::Outcome::Failed;
    test.message = run.summary();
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
        reportOption("--trace", "Write a timeline that Perfetto opens", tracePath_),
        launch_.failOnParameter(),
        launch_.scheduleParameter(),
        launch_.seedParameter(),
        launch_.timeoutParameter("Print who waits for whom and end the program after this long on a machine"),
        launch_.failParameter(),
        switchOn("--isolate", "Give each child of the program a machine of its own, as for ctest -j",
                 launch_.options.isolated),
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
    openOutputs();

    Supervisor supervisor;
    // Input from a file can be given to every run; that from a pipe goes to whichever reads it first.
    const off_t inputStart = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (const topology::Topology& machine : machines) {
      if (supervisor.interruption() != 0)
        break;
      if (inputStart >= 0)
        lseek(STDIN_FILENO, inputStart, SEEK_SET);
      try {
        sayOutcome(runs_.emplace_back(execute(supervisor, launch_, machine)));
      } catch (const std::exception& error) { // it could not start, which the reports must say too
        runs_.push_back({.machine = machine.name, .process = {.exitCode = notStarted}, .ownErrors = {error.what()}});
        say(error.what());
        break;
      }
    }
    writeOutputs();
    sayUnusedSuppressions();

    const int status = exitStatus(runs_, launch_.failOn);
    return status == 0 && runs_.size() < machines.size() ? 128 + supervisor.interruption() : status;
  }

private:
  void openOutputs() {
    std::vector<std::string> paths = names_;
    paths.push_back(launch_.options.suppressionFile);
    for (const auto& [path, file] :
         {std::pair{&reportPath_, &report_}, {&junitPath_, &junit_}, {&tracePath_, &trace_}}) {
      if (path->empty())
        continue;
      if (std::ranges::any_of(paths, [path = path](const std::string& other) { return sameFile(*path, other); }))
        throw topology::InputError("will not overwrite " + *path + ", which another option names too");
      file->emplace(*path);
      paths.push_back(*path);
    }
  }

  void writeOutputs() {
    if (report_) {
      report_->write(reportJson(runs_));
      report_->flush();
    }
    if (junit_) {
      JunitSuite suite{launch_.command[0]};
      for (const Run& run : runs_)
        suite.cases.push_back(junitCase(run, launch_.failOn));
      junit_->write(junitXml({suite}));
      junit_->flush();
    }
    if (trace_) {
      writeTrace(*trace_, runs_);
      trace_->flush();
    }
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
  std::string reportPath_, junitPath_, tracePath_;
  std::optional<OutputFile> report_, junit_, trace_;
  std::vector<Run> runs_;
};

} // namespace

std::unique_ptr<Command> makeRun() {
  return std::make_unique<RunCommand>();
}

} // namespace zesim::cli
