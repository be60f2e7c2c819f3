// Cases for each second of CPU time. A case is generated, run on a fresh simulator and adapter, and judged at each
// step.

#include "proof/generate/cases.h"
#include "proof/run/runner.h"
#include "support/temporary_folder.h"

#include <benchmark/benchmark.h>

#include <sys/resource.h>

namespace {

using benchmark::Counter;

void propertyCases(benchmark::State& state) {
  uint64_t cases = 0, steps = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const zesim::proof::Scenario scenario = zesim::proof::generateCase(1, ++cases);
    steps += scenario.steps.size();
    if (const zesim::proof::Verdict verdict = zesim::proof::run(scenario); !verdict.failures.empty()) {
      state.SkipWithError(describe(verdict.failures.front()).c_str());
      break;
    }
  }
  state.counters["cases"] = Counter(static_cast<double>(cases), Counter::kIsRate);
  state.counters["goal"] = 1500;
  state.counters["steps in a case"] = Counter(static_cast<double>(steps), Counter::kAvgIterations);
}
BENCHMARK(propertyCases)->Iterations(10'000)->Unit(benchmark::kMicrosecond)->MeasureProcessCPUTime();

#ifdef ZESIM_ONEAPI_DIR
double cpuSecondsOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

/// The whole command, with its start and the shrinking of every fault.
void intelCases(benchmark::State& state, const std::string& adapter) {
  constexpr int cases = 2000;
  const zesim::TemporaryFolder out;
  const std::string command = "'" ZESIM_COMMAND "' fuzz --runtime '" ZESIM_ONEAPI_DIR "' --runtime-adapter " + adapter +
                              " --waive known --cases " + std::to_string(cases) + " --out '" + out.path() +
                              "' >/dev/null 2>&1";
  const double before = cpuSecondsOfChildren();
  for ([[maybe_unused]] auto iteration : state)
    if (std::system(command.c_str()) != 0)
      state.SkipWithError(("this failed: " + command).c_str());
  state.counters["cases a CPU-second"] = cases / (cpuSecondsOfChildren() - before);
  state.counters["goal"] = 100;
}
BENCHMARK_CAPTURE(intelCases, v1, "v1")->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(intelCases, v2, "v2")->Iterations(1)->Unit(benchmark::kSecond);
#endif

} // namespace

BENCHMARK_MAIN();
