#pragma once

// Launches of the kernels of kernels.cl, on zesim and through OpenCL.

#include "bench/compare.h"
#include "bench/session.h"

#include <array>

namespace zesim::bench {

struct Work {
  const char* title;
  const char* kernel;
  std::array<size_t, 2> global, local;
  double goal; ///< beside Intel's OpenCL CPU runtime
  size_t items() const { return global[0] * global[1]; }
};

inline constexpr Work works[] = {
    {"saxpy, 16M floats", "saxpy", {1 << 24, 1}, {256, 1}, 1.5},
    {"stencil, 4096 x 4096", "stencil", {4096, 4096}, {64, 4}, 1.5},
    {"mandelbrot, 1024 x 1024", "mandelbrot", {1024, 1024}, {64, 4}, 1.5},
    {"tiled matmul, 512 x 512", "matmul", {512, 512}, {16, 16}, 3},
    {"tree sum, 4M floats", "tree_sum", {1 << 22, 1}, {256, 1}, 3},
    {"empty launch and wait", "empty", {1, 1}, {1, 1}, 0.5},
};

/// A kernel with its arguments set. Both kinds live until the process ends.
struct Prepared {
  std::function<void()> launch;
  std::function<void(std::vector<float>&)> readOutput;
};

enum class Form { Spirv, Source };

Prepared prepareOurs(const Session& gpu, const Work& work);
/// On the first platform that the OpenCL loader finds.
Prepared preparePeer(const Work& work, Form form);

/// Launches both, and throws if their results differ.
void requireSameResults(const Prepared& one, const Prepared& other, const Work& work);
Body timed(const Prepared& prepared);

} // namespace zesim::bench
