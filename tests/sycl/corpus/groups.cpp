// Group algorithms, sub-groups of every size, hierarchical parallelism and the whole set of atomics.

#include "tests/sycl/usm_array.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace zesim::sycltest {
namespace {

constexpr size_t collectiveCount = 12;

template <class Group>
std::array<int, collectiveCount> collectivesOnDevice(Group group, int value) {
  return {sycl::reduce_over_group(group, value, 100, sycl::plus<>()),
          sycl::reduce_over_group(group, value, sycl::minimum<>()),
          static_cast<int>(sycl::reduce_over_group(group, static_cast<unsigned>(value), sycl::maximum<>())),
          sycl::reduce_over_group(group, value, sycl::bit_xor<>()),
          sycl::reduce_over_group(group, value < 0 ? -1 : 1, sycl::multiplies<>()),
          sycl::exclusive_scan_over_group(group, value, sycl::plus<>()),
          static_cast<int>(sycl::inclusive_scan_over_group(group, static_cast<float>(value), sycl::maximum<>())),
          static_cast<int>(sycl::inclusive_scan_over_group(group, int64_t{value} << 32, sycl::plus<>()) >> 32),
          sycl::group_broadcast(group, value, 3),
          sycl::any_of_group(group, value > 47),
          sycl::all_of_group(group, value > -48),
          sycl::none_of_group(group, value == 0)};
}

/// What collectivesOnDevice gives when consecutive runs of `size` values form the groups.
std::vector<int> collectivesOnHost(const std::vector<int>& values, size_t size) {
  std::vector<int> results;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::span group(&values[i / size * size], size);
    const auto upToHere = group.first(i % size + 1);
    const int sumUpToHere = std::accumulate(upToHere.begin(), upToHere.end(), 0);
    results.insert(results.end(),
                   {std::accumulate(group.begin(), group.end(), 100), std::ranges::min(group),
                    std::ranges::max(group, {}, [](int value) { return static_cast<unsigned>(value); }),
                    std::accumulate(group.begin(), group.end(), 0, std::bit_xor()),
                    std::ranges::count_if(group, [](int value) { return value < 0; }) % 2 ? -1 : 1,
                    sumUpToHere - values[i], std::ranges::max(upToHere), sumUpToHere, group[3],
                    std::ranges::max(group) > 47, std::ranges::min(group) > -48, std::ranges::count(group, 0) == 0});
  }
  return results;
}

// The group's 60 work-items end in a partial sub-group.
void workGroupCollectives() {
  constexpr size_t n = 240;
  sycl::queue queue;
  const auto values = randomInts(n, -50, 50);
  const UsmArray<int> input(queue, values);
  UsmArray<int> results(queue, n * collectiveCount);
  queue.parallel_for(sycl::nd_range<3>{{6, 8, 5}, {3, 4, 5}},
                     [in = input.data(), out = results.data()](sycl::nd_item<3> item) {
                       const size_t i = item.get_group_linear_id() * 60 + item.get_local_linear_id();
                       const auto got = collectivesOnDevice(item.get_group(), in[i]);
                       for (size_t k = 0; k < collectiveCount; ++k)
                         out[i * collectiveCount + k] = got[k];
                     });
  expectEqual("collectives", results.read(), collectivesOnHost(values, 60));
}

template <size_t size>
void subGroupCollectives() {
  constexpr size_t n = 128;
  sycl::queue queue;
  if (std::ranges::count(queue.get_device().get_info<sycl::info::device::sub_group_sizes>(), size) == 0) {
    skip("the device has no sub-groups of " + std::to_string(size));
    return;
  }
  const auto values = randomInts(n, -50, 50);
  const UsmArray<int> input(queue, values);
  UsmArray<int> results(queue, n * collectiveCount);
  queue.parallel_for(sycl::nd_range<1>{n, 64}, [in = input.data(), out = results.data()](sycl::nd_item<1> item)
                                                   [[sycl::reqd_sub_group_size(size)]] {
                                                     const size_t i = item.get_global_id(0);
                                                     const auto got = collectivesOnDevice(item.get_sub_group(), in[i]);
                                                     for (size_t k = 0; k < collectiveCount; ++k)
                                                       out[i * collectiveCount + k] = got[k];
                                                   });
  expectEqual("collectives", results.read(), collectivesOnHost(values, size));
}

struct Tagged {
  int64_t value;
  uint8_t tag;
};

void shufflesAndBallots() {
  constexpr size_t n = 64;
  sycl::queue queue;
  UsmArray<int64_t> results(queue, 6 * n);
  queue.parallel_for(
      sycl::nd_range<1>{n, 32}, [all = results.data()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
        const sycl::sub_group lanes = item.get_sub_group();
        const auto i = static_cast<int>(item.get_global_id(0));
        const unsigned lane = lanes.get_local_linear_id();
        const int fromAbove = sycl::shift_group_left(lanes, i, 2);
        const int fromBelow = sycl::shift_group_right(lanes, i, 3);
        const Tagged mirrored =
            sycl::select_from_group(lanes, Tagged{int64_t{i} << 33, static_cast<uint8_t>(i)}, 15 - lane);
        const sycl::float2 swapped = sycl::permute_group_by_xor(lanes, sycl::float2{static_cast<float>(i), 1.0f}, 5);
        const auto ballot = sycl::ext::oneapi::group_ballot(lanes, i % 3 == 0);
        int64_t* out = all + 6 * i;
        out[0] = lane < 14 ? fromAbove : -1;
        out[1] = lane >= 3 ? fromBelow : -1;
        out[2] = mirrored.value + mirrored.tag;
        out[3] = static_cast<int64_t>(swapped.x() + swapped.y());
        out[4] = ballot.count();
        out[5] = static_cast<int64_t>(ballot.find_low()[0]);
      });
  std::vector<int64_t> wanted;
  for (int64_t i = 0; i < static_cast<int64_t>(n); ++i) {
    const int64_t firstVoter = (3 - i / 16 * 16 % 3) % 3;
    wanted.insert(wanted.end(), {i % 16 < 14 ? i + 2 : -1, i % 16 >= 3 ? i - 3 : -1, ((i ^ 15) << 33) + (i ^ 15),
                                 (i ^ 5) + 1, firstVoter == 0 ? 6 : 5, firstVoter});
  }
  expectEqual("lanes", results.read(), wanted);
}

// Local memory declared inside the kernel, filled by an asynchronous copy and read by the joint algorithms.
void jointAlgorithms() {
  constexpr size_t groups = 4;
  constexpr size_t length = 100;
  sycl::queue queue;
  const auto values = randomInts(groups * length, -9, 9);
  const UsmArray<int> input(queue, values);
  UsmArray<int> results(queue, values.size());
  queue.parallel_for(
      sycl::nd_range<1>{groups * 32, 32}, [in = input.data(), all = results.data()](sycl::nd_item<1> item) {
        using sycl::access::address_space;
        using sycl::access::decorated;
        const auto group = item.get_group();
        int* tile = sycl::ext::oneapi::group_local_memory_for_overwrite<std::array<int, length>>(group)->data();
        int* out = all + item.get_group(0) * length;
        item.wait_for(item.async_work_group_copy(
            sycl::address_space_cast<address_space::local_space, decorated::yes>(tile),
            sycl::address_space_cast<address_space::global_space, decorated::yes>(in + item.get_group(0) * length),
            length));
        const int lowest = sycl::joint_reduce(group, tile, tile + length, sycl::minimum<>());
        sycl::joint_inclusive_scan(group, tile, tile + length, out, sycl::plus<>(), lowest);
      });
  std::vector<int> wanted(values.size());
  for (size_t start = 0; start < values.size(); start += length) {
    const std::span block(&values[start], length);
    std::inclusive_scan(block.begin(), block.end(), &wanted[start], std::plus(), std::ranges::min(block));
  }
  expectEqual("scan from the minimum", results.read(), wanted);
}

void hierarchical() {
  constexpr size_t groups = 5;
  constexpr size_t width = 16;
  sycl::queue queue;
  UsmArray<size_t> results(queue, groups * width);
  queue.submit([&](sycl::handler& handler) {
    handler.parallel_for_work_group(sycl::range<1>{groups}, sycl::range<1>{width},
                                    [out = results.data()](sycl::group<1> group) {
                                      std::array<size_t, width> tile;
                                      sycl::private_memory<size_t, 1> own(group);
                                      const size_t base = 1000 * group.get_group_id(0);
                                      group.parallel_for_work_item([&](sycl::h_item<1> item) {
                                        own(item) = item.get_local_id(0);
                                        tile[own(item)] = base + 10 * own(item);
                                      });
                                      group.parallel_for_work_item([&](sycl::h_item<1> item) {
                                        out[item.get_global_id(0)] = tile[width - 1 - own(item)] + own(item);
                                      });
                                    });
  });
  expectEqual("reversed", results.read(), tabulate<size_t>(groups * width, [](size_t i) {
                return i / width * 1000 + 10 * (width - 1 - i % width) + i % width;
              }));
}

template <class T>
void atomicOperations() {
  constexpr int n = 255;
  sycl::queue queue;
  if (std::is_same_v<T, double> && !queue.get_device().has(sycl::aspect::fp64)) {
    skip("the device has no fp64");
    return;
  }
  UsmArray<T> cells(queue, std::vector<T>{0, 1000, 1000, 0, 0, 0, 1023, 0, 0});
  queue.parallel_for(n, [cell = cells.data()](size_t i) {
    using Atomic = DeviceAtomic<T, sycl::access::address_space::global_space>;
    const auto value = static_cast<T>(i + 1);
    Atomic(cell[0]).fetch_add(value);
    Atomic(cell[1]).fetch_sub(2);
    Atomic(cell[2]).fetch_min(value);
    Atomic(cell[3]).fetch_max(value);
    T seen = Atomic(cell[4]).load();
    while (!Atomic(cell[4]).compare_exchange_weak(seen, seen + 3)) {
    }
    // Whatever the order, one work-item takes out the 0 and all the others a 1.
    Atomic(cell[8]).fetch_add(Atomic(cell[5]).exchange(1));
    sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);
    if constexpr (std::is_integral_v<T>) {
      Atomic(cell[6]).fetch_and(~value);
      Atomic(cell[7]).fetch_or(value);
      Atomic(cell[7]).fetch_xor(256);
    }
  });
  const bool bits = std::is_integral_v<T>;
  expectEqual(
      "cells", cells.read(),
      converted<T, int>({n * (n + 1) / 2, 1000 - 2 * n, 1, n, 3 * n, 1, bits ? 768 : 1023, bits ? 511 : 0, n - 1}));
}

const Sections groupSections{{"work-group-collectives", workGroupCollectives},
                             {"sub-group-8", subGroupCollectives<8>},
                             {"sub-group-16", subGroupCollectives<16>},
                             {"sub-group-32", subGroupCollectives<32>},
                             {"shuffles", shufflesAndBallots},
                             {"joint-algorithms", jointAlgorithms},
                             {"hierarchical", hierarchical},
                             {"atomics-int", atomicOperations<int>},
                             {"atomics-uint64", atomicOperations<uint64_t>},
                             {"atomics-float", atomicOperations<float>},
                             {"atomics-double", atomicOperations<double>}};

} // namespace
} // namespace zesim::sycltest
