// Runs each generated function on the device and on the host, over edge values. The device must have fp64.

#include "tests/sycl/idioms/idioms.h"
#include "tests/sycl/usm_array.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <sstream>
#include <utility>

namespace zesim::sycltest {
namespace {

// clang-format off
constexpr uint64_t integerEdges[] = {
    0, 1, 2, 3, 7, 8, 16, 31, 32, 63, 64, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFFFF, 0x10000, INT32_MAX, 1ULL << 31,
    UINT32_MAX, 1ULL << 32, 0x8000008000000001, 0x123456789ABCDEF0, INT64_MAX, 1ULL << 63, 0xFFFFFFFF80000000, ~1ULL, ~0ULL};
constexpr double floatEdges[] = {
    0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -3.5, 0.1, 0x1.fffffep-2, 0x1.fffffffffffffp-2, 255.5, 65520, 0x1p-24, 0x1p23 + 1,
    0x1p31, -0x1p31, 0x1.fffffep31, 0x1p52 + 1, 0x1p63, 0x1.fffffep63, FLT_TRUE_MIN, FLT_MIN, FLT_MAX, DBL_TRUE_MIN, -DBL_MAX,
    INFINITY, -INFINITY, NAN};
// clang-format on
constexpr size_t edges = std::size(integerEdges);
static_assert(std::size(floatEdges) == edges);

/// Every pair of edges, with two third ones.
std::vector<Operands> allOperands() {
  const std::vector<int> thirds = randomInts(2 * edges * edges, 0, edges - 1);
  return tabulate<Operands>(thirds.size(), [&](size_t item) {
    const size_t picks[] = {item % edges, item / edges % edges, static_cast<size_t>(thirds[item])};
    Operands operands{};
    for (size_t position = 0; position < 3; ++position) {
      operands.integers[position] = integerEdges[picks[position]];
      operands.doubles[position] = floatEdges[picks[position]];
      operands.floats[position] = static_cast<float>(floatEdges[picks[position]]);
    }
    return operands;
  });
}

struct Result {
  Trace trace{};
};

using Function = void (*)(const Operands& in, uint64_t shared, uint64_t id, Trace& trace);

void expectAsOnHost(int number, Function function, const std::vector<Operands>& operands, uint64_t shared,
                    const std::vector<Result>& results) {
  for (size_t id = 0; id < operands.size(); ++id) {
    const Operands& in = operands[id];
    Trace wanted{};
    function(in, shared, id, wanted);
    const auto slot = static_cast<size_t>(std::ranges::mismatch(wanted, results[id].trace).in1 - wanted);
    if (slot < std::size(wanted)) {
      std::ostringstream what;
      what << "generated<" << number << "> at trace[" << slot << "], with shared " << shared << ", id " << id
           << std::hex;
      for (size_t position = 0; position < 3; ++position)
        what << ", 0x" << in.integers[position] << " or " << in.doubles[position];
      return expect(what.str(), false);
    }
  }
}

template <int number>
void compare(sycl::queue& queue, const std::vector<Operands>& operands, const Operands* onDevice) {
  // Work-groups that end in a partial batch; for some functions, those of the other two widths.
  const size_t groupSize = number % 8 == 0 ? 1 : (number % 8 == 1 ? 12 : 72);
  // Adding the id to these wraps around each width of integer within a batch.
  for (const uint64_t shared : {uint64_t{5}, uint64_t{INT32_MAX} - 100, uint64_t{0} - 1001}) {
    UsmArray<Result> results(queue, std::vector<Result>(operands.size()));
    queue.parallel_for(sycl::nd_range<1>(operands.size(), groupSize), [=, out = results.data()](sycl::nd_item<1> item) {
      const size_t id = item.get_global_id(0);
      generated<number>(onDevice[id], shared, id, out[id].trace);
    });
    expectAsOnHost(number, generated<number>, operands, shared, results.read());
  }
}

void compareAll() {
  sycl::queue queue = inOrderQueue();
  const std::vector<Operands> operands = allOperands();
  const UsmArray<Operands> onDevice(queue, operands);
  [&]<int... numbers>(std::integer_sequence<int, numbers...>) {
    (compare<numbers>(queue, operands, onDevice.data()), ...);
  }(std::make_integer_sequence<int, generatedFunctions>());
}

const Sections idiomSections{{"idioms", compareAll}};

} // namespace
} // namespace zesim::sycltest
