#include "cli/commands.h"
#include "cli/execution.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/reader.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace zesim::cli {
namespace {

using report::Rule;

/// What a real driver returns when the call fails; nothing for a function that is not swept.
std::optional<ze_result_t> failureOf(Function function) {
  switch (function) {
  case Function::zeMemAllocHost:
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  case Function::zeMemAllocDevice:
  case Function::zeMemAllocShared:
  case Function::zePhysicalMemCreate:
  case Function::zeVirtualMemReserve:
  case Function::zeImageCreate:
  case Function::zeContextMakeImageResident:
  case Function::zeContextMakeMemoryResident:
  case Function::zeCommandQueueExecuteCommandLists:
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  case Function::zeCommandQueueSynchronize:
  case Function::zeCommandListHostSynchronize:
  case Function::zeDeviceSynchronize:
  case Function::zeEventHostSynchronize:
  case Function::zeFenceHostSynchronize:
  case Function::zeEventQueryStatus:
  case Function::zeFenceQueryStatus:
    return ZE_RESULT_ERROR_DEVICE_LOST;
  default:
    // On an immediate list, to append is to submit.
    const std::string_view name = functionName(function);
    if (name.starts_with("zeCommandList") && name.find("Append") != std::string_view::npos)
      return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    return std::nullopt;
  }
}

enum class Verdict { Reported, Survived, Crashed, Hung, Leaked, Missed };
constexpr std::string_view verdictNames[] = {"reported", "survived", "crashed", "hung", "leaked", "missed"};

/// The rules that the run breaks more often than the run with no fault did.
std::set<Rule> newRules(const Run& run, const Run& baseline) {
  std::map<Rule, uint64_t> before, after;
  for (const report::Finding& finding : baseline.record.findings)
    before[finding.rule] += finding.count;
  std::set<Rule> rules;
  for (const report::Finding& finding : run.record.findings) {
    after[finding.rule] += finding.count;
    if (after[finding.rule] > before[finding.rule])
      rules.insert(finding.rule);
  }
  return rules;
}

Verdict verdictOn(const Run& run, const report::CallSite& site, const std::set<Rule>& rules) {
  if (!run.record.faultsFired.contains({site.function, site.nth}))
    return Verdict::Missed;
  if (run.process.timedOut || rules.contains(Rule::Deadlock))
    return Verdict::Hung;
  if (run.crashed())
    return Verdict::Crashed;
  if (run.process.exitCode == 0 && rules.contains(Rule::Leak)) // a program that gives up need not release anything
    return Verdict::Leaked;
  // Each process counts its calls from 1, so the fault may have ended an earlier process than the site's.
  if (std::ranges::count(run.record.callSites, site.identity(), &report::CallSite::identity) == 0)
    return Verdict::Missed;
  return run.process.exitCode != 0 ? Verdict::Reported : Verdict::Survived;
}

/// The place of a call, with as many of its callers as tell it from the other sites.
std::string nameOf(const report::CallSite& site, const std::vector<report::CallSite>& all) {
  ptrdiff_t needed = 0;
  for (const report::CallSite& other : all)
    if (&other != &site && other.function == site.function && other.where == site.where)
      needed = std::max(needed, std::ranges::mismatch(site.callers, other.callers).in1 - site.callers.begin() + 1);
  std::string name = site.where;
  for (const std::string& caller : site.callers | std::views::take(needed))
    name += " from " + caller;
  return name;
}

class SweepCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {
        topologyParameter(names_, false), launch_.scheduleParameter(), launch_.seedParameter(),
        launch_.timeoutParameter("When a run counts as hung (default: 5 more than ten times the run with no fault)")};
    std::ranges::move(launch_.runtimeParameters(), std::back_inserter(all));
    return all;
  }

  std::vector<std::string>* program() override { return &launch_.command; }

  int run() override {
    machine_ = topology::load(names_[0]);
    launch_.check();
    launch_.quiet = true;
    launch_.options.recordCallSites = true;
    Supervisor supervisor;

    baseline_ = execute(supervisor, launch_, machine_);
    if (supervisor.interruption() != 0)
      return 128 + supervisor.interruption();
    if (const int status = exitStatus({&baseline_, 1}, FailOn::Error); status != 0) {
      for (const report::Finding& finding : baseline_.failing(FailOn::Error))
        printError(render(finding, launch_.options.colour));
      say("with no fault added, " + baseline_.summary());
      std::ranges::for_each(baseline_.ownErrors, say);
      say("a sweep needs a run that passes; see " + launch_.repeatCommand(machine_.name));
      return status;
    }
    if (!launch_.timeoutSeconds)
      launch_.timeoutSeconds = std::ceil(5 + 10 * baseline_.process.seconds);

    for (const report::CallSite& site : baseline_.record.callSites) {
      if (const auto result = failureOf(site.function))
        sweep(supervisor, site, {site.function, site.nth, *result, result == ZE_RESULT_ERROR_DEVICE_LOST});
      if (supervisor.interruption() != 0)
        return 128 + supervisor.interruption();
    }
    return conclude();
  }

private:
  void sweep(Supervisor& supervisor, const report::CallSite& site, const topology::CallFault& fault) {
    Launch faulty = launch_;
    std::erase_if(faulty.options.faults,
                  [&](const topology::CallFault& given) { return given.hits(fault.function, fault.nth); });
    faulty.options.faults.push_back(fault);
    const Run run = execute(supervisor, faulty, machine_);
    if (supervisor.interruption() != 0)
      return;
    std::ranges::for_each(run.record.failures, lost);
    const std::set<Rule> rules = newRules(run, baseline_);
    const Verdict verdict = verdictOn(run, site, rules);
    ++tally_[verdict];

    std::string errors;
    for (const Rule rule : rules)
      if (severityOf(rule) == report::Severity::Error && rule != Rule::Deadlock)
        errors += fmt::format(", then {}", ruleName(rule));
    sitesWithErrors_ += errors.empty() ? 0U : 1U;
    if (!run.process.timedOut)
      faulty.timeoutSeconds.reset();
    print(printable(fmt::format("{:8}  {} at {}{}: {}\n", verdictNames[static_cast<size_t>(verdict)],
                                functionName(site.function), nameOf(site, baseline_.record.callSites), errors,
                                faulty.repeatCommand(machine_.name))));
  }

  int conclude() const {
    size_t sites = 0;
    std::string counts;
    for (const auto& [verdict, count] : tally_) {
      sites += count;
      counts += fmt::format("{} {} {}", counts.empty() ? ":" : ",", count, verdictNames[static_cast<size_t>(verdict)]);
    }
    say(counted(sites, "call site") + counts);
    if (sitesWithErrors_ != 0)
      say(counted(sitesWithErrors_, "failed call") + " led to errors");
    if (tally_.contains(Verdict::Missed))
      say("a missed call was not made a second time: the program's calls vary from run to run, or the fault "
          "ended an earlier process, which needs a sweep of its own");
    if (sitesWithErrors_ != 0 || tally_.contains(Verdict::Crashed) || tally_.contains(Verdict::Hung) ||
        tally_.contains(Verdict::Leaked))
      return exitFinding;
    return tally_.size() == 1 && tally_.contains(Verdict::Missed) ? exitOwnError : 0;
  }

  Launch launch_;
  std::vector<std::string> names_;
  topology::Topology machine_;
  Run baseline_;
  std::map<Verdict, size_t> tally_;
  size_t sitesWithErrors_ = 0;
};

} // namespace

std::unique_ptr<Command> makeSweep() {
  return std::make_unique<SweepCommand>();
}

} // namespace zesim::cli
