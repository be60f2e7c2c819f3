#include "proof/run/session.h"

#include "mockdriver/api/simulation.h"
#include "proof/oracle/oracle.h"
#include "proof/run/census.h"
#include "proof/run/expectations.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace zesim::proof {
namespace {

constexpr std::string_view dependsOnFailure = "the step depends on an earlier one that failed";

bool breaks(const Violations& violations, Invariant invariant) {
  return std::ranges::count(violations, invariant, &Violation::invariant) > 0;
}

/// "zeMemFree, called by urUSMFree". The callers are known only where the simulator keeps stacks.
std::string callOf(const report::Finding& finding) {
  constexpr size_t mostFunctions = 4;
  std::string text;
  for (size_t index = 0; index < std::min(finding.functions.size(), mostFunctions); ++index) {
    if (finding.functions[index].starts_with("zesim::proof::"))
      break;
    text += (index == 0 ? "" : ", called by ") + finding.functions[index];
  }
  return text;
}

class Session {
public:
  Session(const topology::Topology& machine, const Start& start, const Subject& subject, Logbook& logbook,
          const Hooks& hooks)
      : subject_(subject), logbook_(logbook), hooks_(hooks), rig_(machine, subject, start),
        program_(rig_, subject.profile, [this] { showProgress(); }),
        oracle_(machine, start, subject.profile, logbook.coverage) {}

  /// After a violation, still gives back what zesim's adapter holds: the process goes on, and the driver may be a real
  /// one.
  ~Session() {
    if (!subject_.runtime)
      for (const std::string& name : program_.contextNames())
        program_.perform(name, ReleaseContext{name});
  }

  void perform(const Step& step, size_t index) {
    index_ = index;
    const std::string_view why = whySkipped(oracle_.world(), step.operation, step.fault.has_value());
    const std::string made(nameMadeBy(step.operation));
    if (why.empty()) {
      neverMade_.erase(made);
      excused_.erase(made);
      performAndJudge(step);
      return;
    }
    neverMade_.insert(made);
    logbook_.skip(1, why);
    const auto isExcused = [&](std::string_view name) { return excused_.contains(name); };
    if (why != dependsOnFailure || std::ranges::any_of(namesUsedBy(step.operation), isExcused)) {
      if (!made.empty())
        excused_.insert(made);
      allSkipsAreExcused_ = allSkipsAreExcused_ || step.fault;
    } else if (step.expect != Expectations{} && !allSkipsAreExcused_) {
      logbook_.beginStep(index, {step.operation.index()});
      logbook_.add({Invariant::Expectation, "skipped", std::string(why)});
    }
  }

  void finish() {
    for (const std::string& name : program_.contextNames())
      performAndJudge({ReleaseContext{name}});
    if (hasAbandoned_)
      return;
    const Blame blame = {actionOf<ReleaseContext>(), oracle_.world().blame(Start{}).conditions};
    logbook_.beginStep(index_, blame);
    Turn turn;
    turn.attempt([&] { rig_.stop(); });
    Violations violations = rig_.tap().leaks();
    if (turn.reply.failure)
      violations.push_back(wrongResult(turn.reply, Result::Success));
    // The simulator knows of kinds of object that the tap does not count, but would repeat the leaks that are known.
    if (rig_.simulation() && violations.empty() && !hasLeaked_)
      rig_.simulation()->checkLeaks();
    addFindings(violations);
    for (const Violation& violation : violations)
      logbook_.add(violation);
  }

private:
  /// Empty if the operation is to be performed.
  std::string_view whySkipped(const World& world, const Operation& operation, bool hasFault) {
    const auto usable = [&](std::string_view name) { return world.scope.find(name) && !neverMade_.contains(name); };
    if (!std::ranges::all_of(namesUsedBy(operation), usable) || world.scope.find(nameMadeBy(operation)))
      return dependsOnFailure;
    if (hasFault && !subject_.profile.driverFailures)
      return "no call of this driver can be made to fail";
    if (const auto* launch = as<Launch>(operation); launch && !(subject_.profile.kernels && world.allows(*launch)))
      return subject_.profile.kernels ? "the kernel's device has no access to its memory"
                                      : "this build runs no kernels";
    const bool isAsync = as<Allocate>(operation) && as<Allocate>(operation)->async;
    if ((isAsync || (submissionOf(operation) && submissionOf(operation)->graph)) && !rig_.client().hasGraphsAndPools())
      return "graphs and pools are tried only under DPC++ 2025.2 and 2025.3";
    if (submissionOf(operation) && !subject_.profile.promises &&
        !program_.canPerform(world.scope.contextOf(operation), operation))
      return "the adapter leaves this 2D command to SYCL";
    return {};
  }

  Threads withoutSkippedSteps(const Threads& threads) {
    Threads kept{threads.count, threads.repeat};
    World thread = oracle_.world();
    for (const Step& step : threads.steps) {
      neverMade_.erase(std::string(nameMadeBy(step.operation)));
      if (const std::string_view why = whySkipped(thread, step.operation, false); !why.empty()) {
        logbook_.skip(1, why);
      } else {
        thread.apply(step.operation);
        kept.steps.push_back(step);
      }
    }
    return kept;
  }

  void performAndJudge(const Step& step) {
    const auto* threads = as<Threads>(step.operation);
    const std::optional<Operation> trimmed =
        threads ? std::optional<Operation>(withoutSkippedSteps(*threads)) : std::nullopt;
    const Operation& operation = trimmed ? *trimmed : step.operation;
    if (step.fault)
      oracle_.expectDriverFailure();
    const std::string context = oracle_.world().scope.contextOf(operation);
    const Blame blame = oracle_.world().blame(operation);
    if (as<Launch>(operation))
      latestLaunch_ = blame;
    logbook_.beginStep(index_, blame);
    showProgress();

    const Reply reply = program_.perform(context, operation, step.fault);
    Violations violations;
    const Traffic traffic = census_.take(oracle_.world().scope, context, step, reply, violations);
    if (hooks_.watch)
      hooks_.watch(step, reply, traffic);
    addFindings(violations, threads == nullptr);
    // Any step may read, to check its bytes.
    if (rig_.client().sawEarlyReturn())
      violations.push_back({Invariant::Bytes, "early return", "a blocking read returned before its bytes had come",
                            Blame{actionOf<Copy>()}});
    const bool hasFinding = breaks(violations, Invariant::Finding);
    for (Violation& violation : oracle_.judge(operation, blame, reply, traffic))
      // These follow from a finding, which says more.
      if (!hasFinding || (violation.invariant != Invariant::Result && violation.invariant != Invariant::Bytes))
        violations.push_back(std::move(violation));
    checkExpectations(oracle_.world().machine, step, reply, traffic, violations);

    for (const Violation& violation : violations)
      logbook_.add(violation);
    hasLeaked_ = hasLeaked_ || breaks(violations, Invariant::Leak);
    const bool releaseFailed = as<ReleaseContext>(operation) && reply.failure && !subject_.profile.promises;
    if (!context.empty() && (hasFinding || releaseFailed || breaks(violations, Invariant::Result)))
      abandon(context);
  }

  void abandon(const std::string& context) {
    hasAbandoned_ = allSkipsAreExcused_ = true;
    oracle_.abandon(context);
    if (subject_.runtime) {
      program_.abandon(context);
    } else if (std::ranges::count(program_.contextNames(), context) > 0) {
      program_.perform(context, ReleaseContext{context});
      Violations consequences;
      addFindings(consequences);
      rig_.tap().take();
    }
  }

  /// Those that are new, or have come again.
  void addFindings(Violations& violations, bool blameLaunches = false) {
    if (!rig_.simulation())
      return;
    const std::vector<report::Finding>& findings = rig_.simulation()->findings();
    findingCounts_.resize(findings.size());
    for (size_t index = 0; index < findings.size(); ++index) {
      const report::Finding& finding = findings[index];
      if (std::exchange(findingCounts_[index], finding.count) == finding.count)
        continue;
      const std::string rule(report::ruleName(finding.rule)),
          function = finding.functions.empty() ? "" : finding.functions.front();
      if (finding.rule == report::Rule::Leak) {
        violations.push_back({Invariant::Leak, "other objects", fmt::format("{}: {}", rule, finding.message)});
      } else if (report::severityOf(finding.rule) == report::Severity::Error ||
                 (finding.rule == report::Rule::SiblingContext && subject_.profile.promises)) {
        violations.push_back(
            {Invariant::Finding, rule, fmt::format("{}: {}, in {}", rule, finding.message, callOf(finding))});
        // A kernel's faults show when it runs, which can be in any later step.
        if (blameLaunches && function.starts_with("zeCommandListAppendLaunch"))
          violations.back().blame = latestLaunch_;
      }
    }
  }

  void showProgress() const {
    if (hooks_.progress)
      hooks_.progress();
  }

  const Subject& subject_;
  Logbook& logbook_;
  const Hooks& hooks_;
  Rig rig_;
  Program program_;
  Census census_{rig_, program_};
  Oracle oracle_;
  size_t index_ = 0;
  /// Names whose latest creation was skipped. One may still stand for older memory, whose free failed.
  std::set<std::string, std::less<>> neverMade_;
  std::set<std::string, std::less<>> excused_; ///< those of them that need what the subject lacks
  std::vector<uint64_t> findingCounts_;
  std::optional<Blame> latestLaunch_;
  bool hasAbandoned_ = false, hasLeaked_ = false;
  bool allSkipsAreExcused_ = false; ///< by a fault, or by a step with a `fail` that was skipped
};

} // namespace

std::vector<Stretch> stretchesOf(const Scenario& scenario) {
  std::vector<Stretch> stretches;
  for (size_t index = 0; index < scenario.steps.size(); ++index) {
    if (index == 0 || as<Start>(scenario.steps[index].operation))
      stretches.push_back({index});
    stretches.back().end = index + 1;
  }
  return stretches;
}

void runSession(const Scenario& scenario, Stretch steps, const Subject& subject, Logbook& logbook, const Hooks& hooks) {
  const auto* given = as<Start>(scenario.steps[steps.begin].operation);
  const Start start = given ? *given : Start{};
  if (start.mode == Mode::Restricted && !subject.profile.restrictedMode) {
    logbook.skip(steps.end - steps.begin, "the adapter has no restricted mode");
    return;
  }
  logbook.beginStep(steps.begin, {actionOf<Start>()});
  try {
    Session session(scenario.machine, start, subject, logbook, hooks);
    for (size_t index = steps.begin; index < steps.end; ++index)
      session.perform(scenario.steps[index], index);
    session.finish();
  } catch (const Violation& violation) {
    logbook.add(violation);
  }
}

} // namespace zesim::proof
