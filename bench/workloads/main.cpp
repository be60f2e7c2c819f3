#include "bench/workloads/workload.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

namespace zesim::workloads {
namespace {

std::vector<Workloads::One>& all() {
  static std::vector<Workloads::One> workloads;
  return workloads;
}

} // namespace

Workloads::Workloads(std::initializer_list<One> workloads) {
  all().insert(all().end(), workloads);
}

void Bench::timeRuns(const std::function<void()>& submit) {
  const char* asked = std::getenv("RUNS");
  const int runs = asked ? std::stoi(asked) : 5;
  for (int run = 0; run <= runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    submit();
    queue.wait_and_throw();
    const double elapsed = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    milliseconds = run <= 1 ? elapsed : std::min(milliseconds, elapsed);
  }
}

/// With RUNS=0 in the environment, the time is that of the first run, which compiles.
int runWorkloads(std::span<char*> names) {
  for (const Workloads::One& workload : all()) {
    if (!names.empty() && std::ranges::count(names, std::string_view(workload.name)) == 0)
      continue;
    Bench bench;
    workload.run(bench);
    std::printf("%s %.3f %.9g\n", workload.name, bench.milliseconds, bench.checksum);
  }
  return 0;
}

} // namespace zesim::workloads

int main(int argc, char** argv) {
  return zesim::workloads::runWorkloads({argv + 1, argv + argc});
}
