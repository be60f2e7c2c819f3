#include "cli/execution.h"

#include "cli/crowding.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/writer.h"
#include "support/signals.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace zesim::cli {
namespace {

/// Linux refuses a variable of more than 128 KiB, and no reader wants such a line.
constexpr size_t longestRepeatCommand = 8192;

/// "peer-unreachable (3 times), leak"
std::string listFindings(const std::vector<report::Finding>& findings) {
  std::map<report::Rule, uint64_t> counts;
  for (const report::Finding& finding : findings)
    counts[finding.rule] += finding.count;
  std::string text;
  for (const auto& [rule, count] : counts)
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", ruleName(rule),
                        count == 1 ? "" : " (" + counted(count, "time") + ")");
  return text;
}

void judge(Run& run, const Launch& launch, const topology::Topology& machine) {
  run.ownErrors = run.record.failures;
  if (run.record.processes.empty() && !launch.allowUnused) {
    if (run.ownErrors.empty())
      run.ownErrors.emplace_back("the program never loaded the simulator: it did not start Level Zero, or its loader "
                                 "did not take the driver (`zesim doctor` checks the loader; --allow-unused lets "
                                 "this pass)");
    return;
  }
  for (const auto* faults : {&launch.options.faults, &machine.faults.calls}) {
    // A machine's faults are for the programs that use it.
    if (faults == &machine.faults.calls && run.record.processes.empty())
      continue;
    for (const topology::CallFault& fault : *faults) {
      if (run.record.faultsFired.contains({fault.function, fault.nth}))
        continue;
      const auto calls = run.record.calls.find(fault.function);
      const uint64_t made = calls == run.record.calls.end() ? 0 : calls->second;
      run.ownErrors.push_back(fmt::format("the fault {} never fired: the function was called {}{}",
                                          topology::formatCallFault(fault), counted(made, "time"),
                                          made >= fault.nth ? ", but each process counts from 1" : ""));
    }
  }
}

} // namespace

std::vector<report::Finding> Run::failing(FailOn failOn) const {
  std::vector<report::Finding> findings;
  for (const report::Finding& finding : record.findings)
    if (failOn == FailOn::Warning || (failOn == FailOn::Error && severityOf(finding.rule) == report::Severity::Error))
      findings.push_back(finding);
  return findings;
}

std::string Run::ending() const {
  if (process.timedOut)
    return "timed out";
  if (process.signal == 0)
    return fmt::format("exited with status {}", process.exitCode);
  return "was killed by " + signalName(process.signal);
}

std::string Run::summary() const {
  const size_t errors = failing(FailOn::Error).size(), warnings = record.findings.size() - errors;
  std::string text = errors + warnings == 0 ? "no findings"
                                            : fmt::format("{}, {}: {}", counted(errors, "error"),
                                                          counted(warnings, "warning"), listFindings(record.findings));
  if (process.exitCode != 0 || process.timedOut)
    text += "; the program " + ending();
  return text;
}

bool Run::crashed() const {
  return !process.timedOut && (process.signal != 0 || isCrashSignal(process.exitCode - 128));
}

Run execute(Supervisor& supervisor, const Launch& launch, const topology::Topology& machine) {
  report::RunJournal journal;
  std::string source = machine.name;
  if (!everyProcessCanRead(source)) {
    source = journal.directory() + "/machine.yaml";
    writeFile(source, topology::write(machine));
    permissions(source, std::filesystem::perms::group_read | std::filesystem::perms::others_read,
                std::filesystem::perm_options::add);
  }
  Launch own = launch;
  own.options.journalDirectory = journal.directory();
  own.options.runPid = static_cast<uint64_t>(getpid());
  own.options.repeatCommand = launch.repeatCommand(machine.name);
  if (own.options.repeatCommand.size() > longestRepeatCommand)
    own.options.repeatCommand.clear();

  Run run{.machine = machine.name};
  run.process = supervisor.run({.command = launch.command,
                                .environment = own.environment(source),
                                .timeoutSeconds = launch.timeoutSeconds,
                                .quiet = launch.quiet,
                                .onTimeOut =
                                    [&] {
                                      journal.announceTimeUp();
                                      return !launch.quiet;
                                    },
                                .isPrinting = [&] { return journal.isBeingExplained(); }});
  run.record = journal.read();
  findCrowding(machine, own.options, run.record);
  judge(run, launch, machine);
  return run;
}

int exitStatus(std::span<const Run> runs, FailOn failOn) {
  if (std::ranges::any_of(runs, [](const Run& run) { return !run.ownErrors.empty(); }))
    return exitOwnError;
  if (std::ranges::any_of(runs, [&](const Run& run) { return !run.failing(failOn).empty(); }))
    return exitFinding;
  if (std::ranges::any_of(runs, [](const Run& run) { return run.process.timedOut; }))
    return exitTimeOut;
  int status = 0;
  for (const Run& run : runs)
    if (run.process.exitCode != 0 && (status == 0 || status == exitSkipped))
      status = run.process.exitCode;
  return status;
}

} // namespace zesim::cli
