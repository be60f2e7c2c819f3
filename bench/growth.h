#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace zesim::bench {

struct Cost {
  double cpuSeconds = 0; ///< of all threads
  double peakMiB = 0;    ///< by how much the peak of resident memory rose
};

Cost costOf(const std::function<void()>& work);

/// Prints what ten times the size costs, as ratios of time and of memory. `workload` sets up, and returns the cost of
/// the part that matters. It runs in forked processes, so the caller must not have started a driver.
void printGrowth(std::string_view name, size_t size, const std::function<Cost(size_t size)>& workload);

} // namespace zesim::bench
