// Sorting, scans, histograms, hashing and graph search: integer code with irregular control flow.

#include "tests/sycl/usm_array.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>
#include <utility>

namespace zesim::sycltest {
namespace {

void bitonicSort() {
  constexpr size_t n = 512;
  constexpr size_t width = 128;
  sycl::queue queue;
  auto keys = randomInts(n, -1000, 1000);
  UsmArray<int> values(queue, keys);
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<int> tile{width, handler};
    handler.parallel_for(sycl::nd_range<1>{n, width}, [=, data = values.data()](sycl::nd_item<1> item) {
      const size_t lane = item.get_local_id(0);
      tile[lane] = data[item.get_global_id(0)];
      for (size_t run = 2; run <= width; run *= 2) {
        for (size_t stride = run / 2; stride > 0; stride /= 2) {
          sycl::group_barrier(item.get_group());
          const size_t partner = lane ^ stride;
          if (partner > lane && (tile[lane] > tile[partner]) == ((lane & run) == 0))
            std::swap(tile[lane], tile[partner]);
        }
      }
      sycl::group_barrier(item.get_group());
      data[item.get_global_id(0)] = tile[lane];
    });
  });
  for (auto block = keys.begin(); block != keys.end(); block += width)
    std::sort(block, block + width);
  expectEqual("blocks", values.read(), keys);
}

/// An exclusive sum in place, in three launches. The length is a multiple of 64.
void exclusiveScan(sycl::queue& queue, unsigned* data, size_t n) {
  constexpr size_t width = 64;
  const size_t blocks = n / width;
  const UsmArray<unsigned> blockSums(queue, 2 * blocks);
  unsigned* const sums = blockSums.data();
  unsigned* const offsets = sums + blocks;
  queue.parallel_for(sycl::nd_range<1>{n, width}, [=](sycl::nd_item<1> item) {
    const unsigned value = data[item.get_global_id(0)];
    const unsigned before = sycl::exclusive_scan_over_group(item.get_group(), value, sycl::plus<>());
    data[item.get_global_id(0)] = before;
    if (item.get_local_id(0) == width - 1)
      sums[item.get_group(0)] = before + value;
  });
  queue.parallel_for(sycl::nd_range<1>{16, 16}, [=](sycl::nd_item<1> item) {
    sycl::joint_exclusive_scan(item.get_group(), sums, sums + blocks, offsets, 0U, sycl::plus<>());
  });
  queue.parallel_for(n, [=](sycl::id<1> i) { data[i] += offsets[i / width]; });
}

void streamCompaction() {
  constexpr size_t n = 2560;
  sycl::queue queue = inOrderQueue();
  auto wanted = randomInts(n, 0, 999);
  const UsmArray<int> values(queue, wanted);
  std::erase_if(wanted, [](int value) { return value % 3 != 0; });
  const UsmArray<unsigned> places(queue, n);
  UsmArray<int> kept(queue, wanted.size());
  const int* const in = values.data();
  unsigned* const place = places.data();
  queue.parallel_for(n, [=](sycl::id<1> i) { place[i] = in[i] % 3 == 0 ? 1 : 0; });
  exclusiveScan(queue, place, n);
  queue.parallel_for(n, [=, out = kept.data()](sycl::id<1> i) {
    if (in[i] % 3 == 0)
      out[place[i]] = in[i];
  });
  expectEqual("multiples of three", kept.read(), wanted);
}

// Each work-item counts the digits of its own run of keys in a private array.
void radixSort() {
  constexpr size_t workers = 64;
  constexpr size_t run = 16;
  constexpr size_t digits = 16;
  sycl::queue queue = inOrderQueue();
  auto keys = converted<uint16_t>(randomInts(workers * run, 0, 65535));
  UsmArray<uint16_t> sorted(queue, keys);
  const UsmArray<uint16_t> spare(queue, keys.size());
  const UsmArray<unsigned> table(queue, digits * workers);
  uint16_t* in = sorted.data();
  uint16_t* out = spare.data();
  unsigned* const offsets = table.data();
  for (unsigned shift = 0; shift < 16; shift += 4) {
    const auto digitOf = [shift](size_t key) { return (key >> shift) % digits; };
    queue.parallel_for(workers, [=](size_t worker) {
      std::array<unsigned, digits> counts{};
      for (size_t k = 0; k < run; ++k)
        ++counts[digitOf(in[worker * run + k])];
      for (size_t digit = 0; digit < digits; ++digit)
        offsets[digit * workers + worker] = counts[digit];
    });
    exclusiveScan(queue, offsets, digits * workers);
    queue.parallel_for(workers, [=](size_t worker) {
      for (size_t k = 0; k < run; ++k) {
        const uint16_t key = in[worker * run + k];
        out[offsets[digitOf(key) * workers + worker]++] = key;
      }
    });
    std::swap(in, out);
  }
  std::ranges::sort(keys);
  expectEqual("keys", sorted.read(), keys);
}

void histogram() {
  constexpr size_t n = 10007;
  constexpr size_t bins = 64;
  sycl::queue queue = inOrderQueue();
  const auto samples = converted<uint8_t>(randomInts(n, 0, 255));
  const UsmArray<uint8_t> input(queue, samples);
  UsmArray<unsigned> counts(queue, bins);
  queue.memset(counts.data(), 0, bins * sizeof(unsigned));
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<unsigned> partial{bins, handler};
    handler.parallel_for(sycl::nd_range<1>{8 * bins, bins},
                         [=, in = input.data(), out = counts.data()](sycl::nd_item<1> item) {
                           const size_t lane = item.get_local_id(0);
                           partial[lane] = 0;
                           sycl::group_barrier(item.get_group());
                           for (size_t i = item.get_global_id(0); i < n; i += item.get_global_range(0))
                             ++LocalAtomic<unsigned>(partial[in[i] / 4U]);
                           sycl::group_barrier(item.get_group());
                           DeviceAtomic<unsigned>(out[lane]) += partial[lane];
                         });
  });
  std::vector<unsigned> wanted(bins);
  for (const uint8_t sample : samples)
    ++wanted[sample / 4U];
  expectEqual("bins", counts.read(), wanted);
}

// Open addressing, with slots claimed by a 64-bit compare-and-swap.
void hashSet() {
  constexpr size_t slots = 1024;
  sycl::queue queue;
  auto keys = converted<uint64_t>(randomInts(2000, 1, 600));
  const UsmArray<uint64_t> input(queue, keys);
  UsmArray<uint64_t> table(queue, std::vector<uint64_t>(slots));
  queue.parallel_for(keys.size(), [in = input.data(), slot = table.data()](sycl::id<1> i) {
    const uint64_t key = in[i];
    for (uint64_t probe = sycl::rotate(key * 0x9e3779b97f4a7c15U, uint64_t{23});; ++probe) {
      uint64_t found = 0;
      if (DeviceAtomic<uint64_t>(slot[probe % slots]).compare_exchange_strong(found, key) || found == key)
        return;
    }
  });
  auto members = table.read();
  std::erase(members, 0);
  std::ranges::sort(members);
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  expectEqual("members", members, keys);
}

// The host reads a flag in shared memory between launches.
void breadthFirstSearch() {
  constexpr size_t n = 400;
  constexpr size_t degree = 3;
  constexpr int unreached = 1000;
  sycl::queue queue;
  const auto edges = converted<size_t>(randomInts(n * degree, 0, n - 1));
  auto wanted = tabulate<int>(n, [&](size_t vertex) { return vertex == 0 ? 0 : unreached; });
  const UsmArray<size_t> graph(queue, edges);
  UsmArray<int> levels(queue, wanted);
  const UsmArray<int> flag(queue, std::vector{1}, sycl::usm::alloc::shared);
  int* const grew = flag.data();
  for (int depth = 0; std::exchange(*grew, 0) != 0; ++depth) {
    queue.parallel_for(n, [=, edge = graph.data(), level = levels.data()](size_t vertex) {
      if (DeviceAtomic<int>(level[vertex]).load() != depth)
        return;
      for (size_t k = 0; k < degree; ++k) {
        if (DeviceAtomic<int>(level[edge[vertex * degree + k]]).fetch_min(depth + 1) == unreached)
          DeviceAtomic<int>(*grew).store(1);
      }
    });
    queue.wait_and_throw();
  }
  for (std::queue<size_t> frontier({0}); !frontier.empty(); frontier.pop()) {
    for (size_t k = 0; k < degree; ++k) {
      const size_t next = edges[frontier.front() * degree + k];
      if (wanted[next] == unreached) {
        wanted[next] = wanted[frontier.front()] + 1;
        frontier.push(next);
      }
    }
  }
  expectEqual("levels", levels.read(), wanted);
}

/// Runs a program for a small stack machine: a switch in a loop, over a private array.
int64_t interpret(const int* program, size_t length, int64_t input) {
  std::array<int64_t, 4> stack{input, 3, -5, 7};
  for (size_t at = 0; at < length; ++at) {
    int64_t& top = stack[at % 4];
    const int64_t other = stack[static_cast<size_t>(top & 3)];
    switch (program[at]) {
    case 0:
      top += other;
      break;
    case 1:
      top = top * other % 1000003;
      break;
    case 2:
      top /= other | 1;
      break;
    case 3:
      top = (top >> 2) ^ other;
      break;
    case 4:
      at += top < 0 ? 1 : 0;
      break;
    default:
      top = static_cast<int8_t>(top) - static_cast<uint16_t>(other);
    }
  }
  return std::accumulate(stack.begin(), stack.end(), int64_t{0});
}

void stackMachine() {
  constexpr size_t n = 200;
  sycl::queue queue;
  const auto program = randomInts(60, 0, 5);
  const UsmArray<int> code(queue, program);
  UsmArray<int64_t> results(queue, n);
  queue.parallel_for(n, [in = code.data(), length = program.size(), out = results.data()](size_t i) {
    out[i] = interpret(in, length, static_cast<int64_t>(i) - 100);
  });
  expectEqual("results", results.read(), tabulate<int64_t>(n, [&](size_t i) {
                return interpret(program.data(), program.size(), static_cast<int64_t>(i) - 100);
              }));
}

const Sections sorting{{"bitonic-sort", bitonicSort},  {"compaction", streamCompaction},
                       {"radix-sort", radixSort},      {"histogram", histogram},
                       {"hash-set", hashSet},          {"bfs", breadthFirstSearch},
                       {"stack-machine", stackMachine}};

} // namespace
} // namespace zesim::sycltest
