#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace zesim::bench {

using Body = std::function<void(benchmark::State&)>;

/// Registers a row: the same work on zesim and on its peer. `goal` is the largest acceptable ratio of their times.
/// Without a `peer` body the row says that its peer is absent.
void compare(const std::string& work, const Body& ours, const std::string& peerName, const Body& peer, double goal);

/// Runs the registered benchmarks, interleaved and repeated, then prints each row's best times and their ratio.
int runComparisons(int argc, char** argv);

} // namespace zesim::bench
