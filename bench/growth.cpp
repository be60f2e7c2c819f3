#include "bench/growth.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

namespace zesim::bench {
namespace {

/// Linear work comes to 10, and quadratic to 100. The rest is room for caches that the larger size outgrows.
constexpr double goal = 20;
/// Memory below this is the allocator's noise.
constexpr double leastMiB = 1;
constexpr int repetitions = 3;

Cost costSoFar() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {static_cast<double>(std::clock()) / CLOCKS_PER_SEC, static_cast<double>(usage.ru_maxrss) / 1024};
}

Cost measureInChild(const std::function<Cost(size_t)>& workload, size_t size) {
  int ends[2];
  std::fflush(stdout);
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  Cost cost;
  if (child == 0) {
    cost = workload(size);
    std::_Exit(write(ends[1], &cost, sizeof cost) == sizeof cost ? 0 : 1); // without the reports of leaks
  }
  if (child < 0 || close(ends[1]) != 0 || read(ends[0], &cost, sizeof cost) != sizeof cost)
    throw std::runtime_error("a workload failed");
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return cost;
}

Cost leastCost(const std::function<Cost(size_t)>& workload, size_t size) {
  Cost least = measureInChild(workload, size);
  for (int i = 1; i < repetitions; ++i)
    least.cpuSeconds = std::min(least.cpuSeconds, measureInChild(workload, size).cpuSeconds);
  return least;
}

} // namespace

Cost costOf(const std::function<void()>& work) {
  const Cost before = costSoFar();
  work();
  const Cost after = costSoFar();
  return {after.cpuSeconds - before.cpuSeconds, after.peakMiB - before.peakMiB};
}

void printGrowth(std::string_view name, size_t size, const std::function<Cost(size_t)>& workload) {
  const Cost usual = leastCost(workload, size), tenfold = leastCost(workload, 10 * size);
  const double time = tenfold.cpuSeconds / usual.cpuSeconds;
  const double memory = std::max(tenfold.peakMiB, leastMiB) / std::max(usual.peakMiB, leastMiB);
  fmt::print("{:<48} {:>7} x 10: time {:>5.1f}x ({:>7.1f} ms), memory {:>4.1f}x ({:>5.1f} MiB)  goal {}x: {}\n", name,
             size, time, tenfold.cpuSeconds * 1000, memory, tenfold.peakMiB, goal,
             std::max(time, memory) <= goal ? "met" : "MISSED");
}

} // namespace zesim::bench
