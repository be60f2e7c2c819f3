// Cases a second on one core: generate a machine and steps, run them on a fresh simulator and adapter, judge each step.

#include "proof/generate/cases.h"
#include "proof/run/runner.h"

#include <benchmark/benchmark.h>

namespace {

constexpr double goalCasesPerSecond = 2000;

void propertyCases(benchmark::State& state) {
  uint64_t cases = 0, steps = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const zesim::proof::Scenario scenario = zesim::proof::generateCase(1, ++cases);
    steps += scenario.steps.size();
    if (const auto failure = zesim::proof::run(scenario)) {
      state.SkipWithError(describe(*failure).c_str());
      break;
    }
  }
  using benchmark::Counter;
  state.counters["cases"] = Counter(static_cast<double>(cases), Counter::kIsRate);
  state.counters["goal"] = goalCasesPerSecond;
  state.counters["steps in a case"] = Counter(static_cast<double>(steps), Counter::kAvgIterations);
}
BENCHMARK(propertyCases)->Iterations(10'000)->Unit(benchmark::kMicrosecond);

} // namespace

BENCHMARK_MAIN();
