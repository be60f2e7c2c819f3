#include "proof/run/runner.h"

#include <algorithm>
#include <future>

namespace zesim::proof {
namespace {

void add(const Logbook& logbook, Verdict& verdict, Coverage* coverage) {
  Verdict part = logbook.verdict();
  std::ranges::move(part.failures, std::back_inserter(verdict.failures));
  if (verdict.skippedSteps == 0)
    verdict.whySkipped = std::move(part.whySkipped);
  verdict.skippedSteps += part.skippedSteps;
  if (coverage)
    addTo(*coverage, logbook.coverage);
}

} // namespace

Verdict run(const Scenario& scenario, const Subject& subject, const Hooks& hooks, Coverage* coverage) {
  static Logbook logbook;
  Verdict verdict;
  for (const Stretch steps : stretchesOf(scenario)) {
    logbook.clear();
    runSession(scenario, steps, subject, logbook, hooks);
    add(logbook, verdict, coverage);
  }
  return verdict;
}

Property propertyOf(const Subject& subject) {
  return [&subject](const Scenario& scenario, Stretch steps, Logbook& logbook, const Hooks& hooks) {
    runSession(scenario, steps, subject, logbook, hooks);
  };
}

Verdict Sandbox::run(const Scenario& scenario, const Isolation& isolation, const Hooks& hooks, Coverage* coverage) {
  Verdict verdict = runOnce(scenario, isolation, hooks, coverage);
  for (unsigned attempt = 1;
       attempt < isolation.attempts && hasThreads(scenario) && std::ranges::none_of(verdict.failures, isolation.wanted);
       ++attempt)
    for (Failure& failure : runOnce(scenario, isolation, hooks, coverage).failures)
      if (std::ranges::none_of(verdict.failures, [&](const Failure& known) { return isSameFault(known, failure); }))
        verdict.failures.push_back(std::move(failure));
  return verdict;
}

Verdict Sandbox::runOnce(const Scenario& scenario, const Isolation& isolation, const Hooks& hooks, Coverage* coverage) {
  Verdict verdict;
  for (const Stretch steps : stretchesOf(scenario)) {
    logbook_->clear();
    Child child([&] {
      if (isolation.quiet)
        discardOutput();
      const Hooks watched{hooks.watch, [&] { restartWatchdog(isolation.patience); }};
      watched.progress();
      // A new thread has a heap of its own. The parent's is scattered, and each page of it would have to be copied.
      std::async(std::launch::async, [&] { property_(scenario, steps, *logbook_, watched); }).get();
    });
    child.wait();
    if (const auto accident = child.accident())
      logbook_->add(crashOf(*accident));
    add(*logbook_, verdict, coverage);
  }
  return verdict;
}

Violation crashOf(const Accident& accident) {
  return {Invariant::Crash, accident.name, accident.description};
}

bool hasThreads(const Scenario& scenario) {
  return std::ranges::any_of(scenario.steps, [](const Step& step) { return as<Threads>(step.operation) != nullptr; });
}

} // namespace zesim::proof
