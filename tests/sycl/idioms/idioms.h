// What the generated functions and the program that runs them share. It leaves out SYCL's headers, which take far
// longer to compile than the functions do.
#pragma once

#include <cstdint>

#ifdef __SYCL_DEVICE_ONLY__
#define ZESIM_ON_DEVICE __attribute__((sycl_device))
#else
#define ZESIM_ON_DEVICE
#endif

namespace zesim::sycltest {

struct Operands {
  uint64_t integers[3];
  float floats[3];
  double doubles[3];
};

inline constexpr int generatedFunctions = 48;

/// For each idiom of a function, a hash of every value that was computed up to its last run.
using Trace = uint64_t[24];

/// `shared` is the same for all work-items, and `id` counts up.
template <int number>
ZESIM_ON_DEVICE void generated(const Operands& in, uint64_t shared, uint64_t id, Trace& trace);

} // namespace zesim::sycltest
