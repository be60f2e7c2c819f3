#include "bench/compare.h"

#include <fmt/core.h>

#include <map>

namespace zesim::bench {
namespace {

struct Row {
  std::string work, peerName;
  double goal;
};

std::vector<Row> rows;

/// Keeps each benchmark's best time: other load on the machine only ever adds to it.
class BestTimes : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs)
      if (run.run_type == Run::RT_Iteration && run.real_accumulated_time > 0) {
        const double time = run.real_accumulated_time / static_cast<double>(run.iterations);
        double& best = seconds.try_emplace(run.run_name.function_name, time).first->second;
        best = std::min(best, time);
      }
  }

  std::map<std::string, double> seconds;
};

std::string formatTime(double seconds) {
  if (seconds < 1e-6)
    return fmt::format("{:.0f} ns", seconds * 1e9);
  return seconds < 1e-3 ? fmt::format("{:.2f} us", seconds * 1e6) : fmt::format("{:.2f} ms", seconds * 1e3);
}

} // namespace

void compare(const std::string& work, const Body& ours, const std::string& peerName, const Body& peer, double goal) {
  rows.push_back({work, peerName, goal});
  benchmark::RegisterBenchmark(work.c_str(), ours)->UseRealTime();
  if (peer)
    benchmark::RegisterBenchmark((work + "/peer").c_str(), peer)->UseRealTime();
}

int runComparisons(int argc, char** argv) {
  std::vector<std::string> defaults{"--benchmark_repetitions=7", "--benchmark_min_time=0.03",
                                    "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments{argv[0]};
  for (std::string& argument : defaults)
    arguments.push_back(argument.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());

  BestTimes best;
  benchmark::RunSpecifiedBenchmarks(&best);
  for (const Row& row : rows) {
    const auto ours = best.seconds.find(row.work), peer = best.seconds.find(row.work + "/peer");
    if (ours == best.seconds.end())
      continue;
    fmt::print("{:<44} {:>10}   ", row.work, formatTime(ours->second));
    if (peer == best.seconds.end()) {
      fmt::print("{}: not measured\n", row.peerName);
      continue;
    }
    const double ratio = ours->second / peer->second;
    fmt::print("{:<16} {:>10}   {:.2f}x, goal {}x: {}\n", row.peerName, formatTime(peer->second), ratio, row.goal,
               ratio <= row.goal ? "met" : "MISSED");
  }
  return 0;
}

} // namespace zesim::bench
