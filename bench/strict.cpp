// What --strict costs: beside a default run, beside Oclgrind with races and uninitialised values on, and in memory.

#include "bench/kernel_work.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <span>

namespace zesim::bench {
namespace {

constexpr double timeGoal = 10, oclgrindGoal = 100, memoryGoal = 10;

/// Oclgrind would take minutes for one launch of the usual size.
constexpr Work smallWorks[] = {
    {"saxpy, 128K floats", "saxpy", {1 << 17, 1}, {256, 1}},
    {"stencil, 256 x 256", "stencil", {256, 256}, {64, 4}},
    {"mandelbrot, 64 x 64", "mandelbrot", {64, 64}, {64, 4}},
    {"tiled matmul, 64 x 64", "matmul", {64, 64}, {16, 16}},
    {"tree sum, 32K floats", "tree_sum", {1 << 15, 1}, {256, 1}},
};

Session machine(bool strict) {
  setenv("ZESIM_STRICT", strict ? "1" : "0", 1);
  return simulate("{version: 1, devices: [{name: gpu, model: arc-a770}]}");
}

double bestMilliseconds(const Prepared& prepared, int launches) {
  double best = INFINITY;
  for (int i = 0; i < launches; ++i) {
    const auto start = std::chrono::steady_clock::now();
    prepared.launch();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

const char* verdict(bool met) {
  return met ? "met" : "MISSED";
}

/// It must come first, since it reads the peak of the whole process.
void measureMemory(const Session& strict) {
  const Work& saxpy = works[0];
  prepareOurs(strict, saxpy).launch();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double touched = 3.0 * sizeof(float) * static_cast<double>(saxpy.items());
  const double ratio = 1024.0 * static_cast<double>(usage.ru_maxrss) / touched;
  fmt::print("{:<28} peak memory {:.1f}x what the kernel touches, goal {}x: {}\n", saxpy.title, ratio, memoryGoal,
             verdict(ratio <= memoryGoal));
}

void compareWithDefault(const Session& strict) {
  const Session plain = machine(false);
  const std::span kernels(works, std::size(works) - 1); // the empty one would flatter the mean
  double logarithms = 0;
  for (const Work& work : kernels) {
    const Prepared checked = prepareOurs(strict, work), usual = prepareOurs(plain, work);
    requireSameResults(checked, usual, work);
    const double slow = bestMilliseconds(checked, 5), fast = bestMilliseconds(usual, 15);
    fmt::print("{:<28} strict {:>8.2f} ms   default  {:>8.2f} ms   {:.1f}x\n", work.title, slow, fast, slow / fast);
    logarithms += std::log(slow / fast);
  }
  const double mean = std::exp(logarithms / static_cast<double>(kernels.size()));
  fmt::print("geometric mean {:.1f}x, goal {}x: {}\n", mean, timeGoal, verdict(mean <= timeGoal));
}

void compareWithOclgrind(const Session& strict) {
  if (access(OCLGRIND_LIBRARY, R_OK) != 0)
    return fmt::print("Oclgrind: not measured, since it is not installed\n");
  setenv("OCL_ICD_VENDORS", OCLGRIND_LIBRARY, 1);
  setenv("OCLGRIND_DATA_RACES", "1", 1);
  setenv("OCLGRIND_UNINITIALIZED", "1", 1);
  for (const Work& work : smallWorks) {
    const Prepared ours = prepareOurs(strict, work), peer = preparePeer(work, Form::Source);
    requireSameResults(ours, peer, work);
    const double fast = bestMilliseconds(ours, 15), slow = bestMilliseconds(peer, 1);
    fmt::print("{:<28} strict {:>8.2f} ms   Oclgrind {:>8.0f} ms   {:.0f}x faster, goal {}x: {}\n", work.title, fast,
               slow, slow / fast, oclgrindGoal, verdict(slow / fast >= oclgrindGoal));
  }
}

} // namespace
} // namespace zesim::bench

int main() {
  using namespace zesim::bench;
  setenv("ZESIM_KERNEL_CACHE", "off", 1);
  const Session strict = machine(true);
  measureMemory(strict);
  compareWithDefault(strict);
  compareWithOclgrind(strict);
  std::fflush(stdout);
  _exit(0); // nothing was released, which the simulator would report
}
