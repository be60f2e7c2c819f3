// ESIMD: regions, arithmetic, and the older and newer messages to global and local memory.

#include "tests/sycl/usm_array.h"

#include <sycl/ext/intel/esimd.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

namespace zesim::sycltest {
namespace {

namespace esimd = sycl::ext::intel::esimd;
using esimd::atomic_op;
using esimd::simd;

constexpr int simdLanes = 16;
/// A cache hint selects the newer messages.
constexpr esimd::properties newer{esimd::cache_hint_L1<esimd::cache_hint::uncached>,
                                  esimd::cache_hint_L2<esimd::cache_hint::uncached>};

template <class T>
void storeInTurn(T* next, const auto&... results) SYCL_ESIMD_FUNCTION {
  (simd<T, simdLanes>(results).copy_to(std::exchange(next, next + simdLanes)), ...);
}

void regions() {
  sycl::queue queue = inOrderQueue();
  constexpr int bins = 256, keyCount = 500;
  const std::vector<int> keys = randomInts(keyCount, 0, bins - 1);
  const UsmArray<int> input(queue, keys);
  UsmArray<int> output(queue, bins + 2 * simdLanes);
  queue.single_task([in = input.data(), out = output.data()]() SYCL_ESIMD_KERNEL {
    simd<int, bins> counts = 0;
    for (int i = 0; i < keyCount; ++i)
      counts[in[i]] += 1;
    const simd<int, bins> before = counts;
    counts.select<simdLanes, 2>(in[0] % 64) = -1;
    counts.copy_to(out);
    const simd<uint16_t, simdLanes> picks = esimd::block_load<int, simdLanes>(in);
    simd<int, simdLanes>(simd<int, bins>(before).iselect(picks)).copy_to(out + bins);
    before.replicate_vs_w<4, 8, 4>(3).copy_to(out + bins + simdLanes);
  });
  const auto counts = tabulate<int>(bins, [&](size_t bin) { return std::ranges::count(keys, static_cast<int>(bin)); });
  std::vector<int> wanted = counts;
  for (int i = 0; i < simdLanes; ++i) {
    wanted[keys[0] % 64 + 2 * i] = -1;
    wanted.push_back(counts[keys[i]]);
  }
  for (int i = 0; i < simdLanes; ++i)
    wanted.push_back(counts[3 + i / 4 * 8 + i % 4]);
  expectEqual("regions", output.read(), wanted);
}

void simdFloats() {
  sycl::queue queue = inOrderQueue();
  const std::vector<float> values = randomFloats(simdLanes, 0.1F, 3);
  const UsmArray<float> input(queue, values);
  constexpr size_t functions = 17;
  UsmArray<float> output(queue, functions * simdLanes);
  queue.single_task([in = input.data(), out = output.data()]() SYCL_ESIMD_KERNEL {
    const simd<float, simdLanes> x(in), y = 1.5F - x;
    storeInTurn(out, esimd::abs(y), esimd::max(x, y), esimd::min(x, y), esimd::rndd<float>(y), esimd::rndu<float>(y),
                esimd::rnde<float>(y), esimd::rndz<float>(y), esimd::inv(x), esimd::sqrt(x), esimd::sqrt_ieee(x),
                esimd::rsqrt(x), esimd::exp2(y), esimd::log2(x), esimd::pow(x, y), esimd::sin(y), esimd::cos(y),
                esimd::saturate<float>(y));
  });
  expectNear(
      "floats", output.read(),
      tabulate<double>(functions * simdLanes,
                       [&](size_t i) {
                         const double x = values[i % simdLanes], y = 1.5 - x;
                         return std::array{
                             std::abs(y),      std::max(x, y),         std::min(x, y), std::floor(y),  std::ceil(y),
                             std::rint(y),     std::trunc(y),          1 / x,          std::sqrt(x),   std::sqrt(x),
                             1 / std::sqrt(x), std::exp2(y),           std::log2(x),   std::pow(x, y), std::sin(y),
                             std::cos(y),      std::clamp(y, 0.0, 1.0)}[i / simdLanes];
                       }),
      1e-5);
}

void simdIntegers() {
  sycl::queue queue = inOrderQueue();
  std::vector<int> values = randomInts(simdLanes, -400, 400);
  values[5] = 0;
  const UsmArray<int> input(queue, values);
  constexpr size_t functions = 14;
  UsmArray<int> output(queue, functions * simdLanes);
  queue.single_task([in = input.data(), out = output.data()]() SYCL_ESIMD_KERNEL {
    const simd<int, simdLanes> x(in), nine = 9;
    const simd<uint32_t, simdLanes> u = x, unsignedNine = 9;
    storeInTurn(out, esimd::abs(x), esimd::max(x, nine), esimd::min(u, unsignedNine), esimd::cbit(u), esimd::fbl(u),
                esimd::fbh(u), esimd::rol<uint32_t>(u, 5), esimd::ror<uint32_t>(u, 5), esimd::saturate<int8_t>(x),
                esimd::saturate<uint8_t>(x), esimd::saturate<uint8_t>(simd<float, simdLanes>(x)),
                esimd::dp4a<int>(nine, x, simd<int, simdLanes>(0x0102)), (x == 0).any() + 2 * (x != 0).all(),
                static_cast<int>(esimd::pack_mask(x < 0)));
  });
  int negatives = 0;
  for (int lane = 0; lane < simdLanes; ++lane)
    negatives |= (values[lane] < 0 ? 1 : 0) << lane;
  expectEqual("integers", output.read(), tabulate<int>(functions * simdLanes, [&](size_t i) {
                const int x = values[i % simdLanes];
                const auto u = static_cast<uint32_t>(x);
                return std::array<int64_t, functions>{std::abs(x),
                                                      std::max(x, 9),
                                                      std::min(u, 9U),
                                                      std::popcount(u),
                                                      x == 0 ? -1 : std::countr_zero(u),
                                                      x == 0 ? -1 : std::countl_zero(u),
                                                      std::rotl(u, 5),
                                                      std::rotr(u, 5),
                                                      std::clamp(x, -128, 127),
                                                      std::clamp(x, 0, 255),
                                                      std::clamp(x, 0, 255),
                                                      9 + 2 * static_cast<int8_t>(x) + static_cast<int8_t>(x >> 8),
                                                      1,
                                                      negatives}[i / simdLanes];
              }));
}

/// Reverses the odd elements by way of local memory. Even lanes are masked, and their offsets lead nowhere.
template <class T>
void gatherAndScatter(sycl::queue& queue, auto... properties) {
  UsmArray<T> data(queue, tabulate<T>(simdLanes, [](size_t i) { return i + 1; }));
  queue.parallel_for(sycl::nd_range<1>(1, 1), [=, data = data.data()](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
    esimd::slm_init<simdLanes * sizeof(T)>();
    const simd<uint32_t, simdLanes> lane(0, 1);
    const esimd::simd_mask<simdLanes> odd = (lane & 1) == 1;
    simd<uint32_t, simdLanes> up = 1 << 20, down = 1 << 20;
    up.merge(lane * sizeof(T), odd);
    down.merge((simdLanes - lane) * sizeof(T), odd);
    esimd::slm_scatter<T, simdLanes>(down, esimd::gather<T, simdLanes>(data, up, odd, properties...), odd);
    esimd::scatter<T, simdLanes>(data, up, esimd::slm_gather<T, simdLanes>(up, odd), odd, properties...);
  });
  expectEqual("reversal", data.read(),
              tabulate<T>(simdLanes, [](size_t i) { return (i % 2 != 0 ? simdLanes - i : i) + 1; }));
}

void simdGathers() {
  sycl::queue queue = inOrderQueue();
  gatherAndScatter<uint8_t>(queue);
  gatherAndScatter<int16_t>(queue);
  gatherAndScatter<float>(queue);
  gatherAndScatter<uint8_t>(queue, newer);
  gatherAndScatter<int16_t>(queue, newer);
}

/// Four threads update the words of global memory, and meet in a local accessor.
void atomicsOfThreads(sycl::queue& queue, auto... properties) {
  constexpr uint32_t threads = 4, words = 8;
  UsmArray<uint32_t> data(queue, std::vector<uint32_t>(4 * words, 5));
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<uint32_t> shared(words, handler);
    handler.parallel_for(
        sycl::nd_range<1>(threads, threads), [=, data = data.data()](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
          using Words = simd<uint32_t, words>;
          const Words offsets(0, 4), own = static_cast<uint32_t>(item.get_local_id(0));
          esimd::atomic_update<atomic_op::inc, uint32_t>(data, offsets, properties...);
          esimd::atomic_update<atomic_op::umax, uint32_t>(data + words, offsets, Words(own * 3), properties...);
          esimd::atomic_update<atomic_op::cmpxchg, uint32_t>(data + 2 * words, offsets, Words(77), Words(own + 2),
                                                             properties...);
          if (own[0] == 0)
            esimd::block_store(shared, 0, Words(100));
          esimd::barrier();
          esimd::atomic_update<atomic_op::sub, uint32_t>(shared, offsets, own);
          esimd::barrier();
          if (own[0] == 1)
            esimd::block_store(data + 3 * words, esimd::block_load<uint32_t, words>(shared, 0), properties...);
        });
  });
  expectEqual("atomics", data.read(),
              tabulate<uint32_t>(4 * words, [](size_t i) { return std::array{9, 9, 77, 94}[i / words]; }));
}

void simdAtomics() {
  sycl::queue queue = inOrderQueue();
  atomicsOfThreads(queue);
  atomicsOfThreads(queue, newer);
}

const Sections simdSections = {{"simd-regions", regions},
                               {"simd-floats", simdFloats},
                               {"simd-integers", simdIntegers},
                               {"simd-gathers", simdGathers},
                               {"simd-atomics", simdAtomics}};

} // namespace
} // namespace zesim::sycltest
