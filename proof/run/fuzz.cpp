#include "proof/run/fuzz.h"

#include "proof/generate/cases.h"
#include "proof/run/processes.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <thread>

namespace zesim::proof {
namespace {

using Clock = std::chrono::steady_clock;
using FirstFailures = std::array<uint64_t, invariantNames.size()>; ///< case numbers by Invariant; 0 for none

/// Written by one worker. The parent reads the plain members only after that has ended.
struct Tally {
  std::atomic<uint64_t> cases, failedCases;
  uint64_t currentCase;
  FirstFailures firstFailures;
  Coverage coverage;
};

struct Dispenser {
  std::atomic<uint64_t> taken;
  std::atomic<bool> closed;
};

void work(const FuzzRequest& request, const Property& property, Dispenser& dispenser, Tally& tally) {
  const uint64_t lastCase = request.cases.value_or(request.seconds ? UINT64_MAX : defaultCases);
  do {
    tally.currentCase = request.shard + request.shards * dispenser.taken++;
    if (tally.currentCase > lastCase)
      return;
    restartWatchdog();
    if (const auto failure = property(generateCase(request.seed, tally.currentCase), tally.coverage)) {
      uint64_t& first = tally.firstFailures[static_cast<size_t>(failure->invariant)];
      first = first == 0 ? tally.currentCase : first;
      ++tally.failedCases;
    }
    ++tally.cases;
  } while (!dispenser.closed);
}

struct Worker {
  Worker(const FuzzRequest& request, const Property& property, Dispenser& dispenser)
      : child([&] { work(request, property, dispenser, *tally); }) {}
  Shared<Tally> tally;
  Child child;
};

unsigned usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

FuzzProgress progressOf(const std::deque<Worker>& workers, Clock::time_point start) {
  FuzzProgress progress{.seconds = std::chrono::duration<double>(Clock::now() - start).count()};
  for (const Worker& worker : workers) {
    progress.cases += worker.tally->cases;
    progress.failedCases += worker.tally->failedCases;
  }
  return progress;
}

std::optional<Failure> runInChild(const Scenario& scenario, const Property& property) {
  struct Verdict {
    std::optional<Invariant> invariant;
    size_t step;
    std::array<char, 2048> message;
  };
  const Shared<Verdict> verdict;
  Child child([&] {
    restartWatchdog();
    Coverage unwanted{};
    if (const auto failure = property(scenario, unwanted)) {
      verdict->invariant = failure->invariant;
      verdict->step = failure->step;
      failure->message.copy(verdict->message.data(), verdict->message.size() - 1);
    }
  });
  child.wait();
  if (const auto accident = child.accident())
    return Failure{{Invariant::Crash, *accident}, std::max<size_t>(scenario.steps.size(), 1) - 1};
  if (verdict->invariant)
    return Failure{{*verdict->invariant, verdict->message.data()}, verdict->step};
  return std::nullopt;
}

Counterexample shrink(uint64_t seed, uint64_t number, Invariant invariant, const Property& property) {
  // Each candidate that hangs costs the watchdog's whole time.
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(2);
  Scenario smallest = shrinkCase(seed, number, [&](const Scenario& candidate) {
    if (candidate.steps.empty() || Clock::now() > deadline)
      return false;
    const auto failure = runInChild(candidate, property);
    return failure && failure->invariant == invariant;
  });
  const Failure fleeting{{invariant, "the case failed once, but passes when it runs alone"}, 0};
  Failure failure = runInChild(smallest, property).value_or(fleeting);
  return {number, std::move(smallest), std::move(failure)};
}

} // namespace

std::optional<Failure> adapterMatchesModel(const Scenario& scenario, Coverage& coverage) {
  return run(scenario, {.coverage = &coverage});
}

FuzzResult fuzz(const FuzzRequest& request, const Property& property,
                const std::function<void(const FuzzProgress&)>& progress) {
  const Clock::time_point start = Clock::now();
  const unsigned jobs = request.jobs == 0 ? usableCores() : request.jobs;
  const Shared<Dispenser> dispenser;
  std::deque<Worker> workers;
  while (workers.size() < jobs)
    workers.emplace_back(request, property, *dispenser);

  for (double nextReport = 1; std::ranges::count_if(workers, [](Worker& w) { return w.child.hasEnded(); }) < jobs;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const FuzzProgress now = progressOf(workers, start);
    const bool crashed = std::ranges::any_of(workers, [](const Worker& w) { return w.child.accident().has_value(); });
    if (crashed || (request.seconds && now.seconds >= *request.seconds))
      dispenser->closed = true;
    if (progress && now.seconds >= nextReport) {
      progress(now);
      nextReport = now.seconds + 1;
    }
  }

  for (Worker& worker : workers) {
    if (worker.child.accident()) {
      worker.tally->firstFailures[static_cast<size_t>(Invariant::Crash)] = worker.tally->currentCase;
      ++worker.tally->failedCases;
      ++worker.tally->cases;
    }
  }
  FuzzResult result{progressOf(workers, start), jobs};
  for (const Worker& worker : workers)
    std::ranges::transform(result.coverage, worker.tally->coverage, result.coverage.begin(), std::plus());
  for (size_t invariant = 0; invariant < invariantNames.size(); ++invariant) {
    uint64_t first = UINT64_MAX;
    for (const Worker& worker : workers)
      if (const uint64_t number = worker.tally->firstFailures[invariant]; number != 0)
        first = std::min(first, number);
    if (first != UINT64_MAX)
      result.counterexamples.push_back(shrink(request.seed, first, static_cast<Invariant>(invariant), property));
  }
  std::ranges::sort(result.counterexamples, {}, &Counterexample::caseNumber);
  return result;
}

} // namespace zesim::proof
