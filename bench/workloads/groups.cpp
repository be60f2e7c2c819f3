// Workloads with local memory, barriers, collectives and atomics.

#include "bench/workloads/workload.h"

namespace zesim::workloads {
namespace {

template <class T, sycl::memory_scope scope = sycl::memory_scope::device>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, scope>;

template <class T>
void tiledProduct(Bench& bench) {
  constexpr size_t n = 384, tile = 16;
  const T *a = bench.random<T>(n * n, 9), *b = bench.random<T>(n * n, 9);
  T* c = bench.zeros<T>(n * n);
  bench.time(c, n * n, [&] {
    bench.withLocal<T>(sycl::nd_range<2>({n, n}, {tile, tile}), 2 * tile * tile,
                       [=](sycl::nd_item<2> item, auto tiles) {
                         const size_t row = item.get_global_id(0), column = item.get_global_id(1),
                                      y = item.get_local_id(0), x = item.get_local_id(1);
                         T sum = 0;
                         for (size_t first = 0; first < n; first += tile) {
                           tiles[y * tile + x] = a[row * n + first + x];
                           tiles[(tile + y) * tile + x] = b[(first + y) * n + column];
                           sycl::group_barrier(item.get_group());
                           for (size_t k = 0; k < tile; ++k)
                             sum += tiles[y * tile + k] * tiles[(tile + k) * tile + x];
                           sycl::group_barrier(item.get_group());
                         }
                         c[row * n + column] = sum;
                       });
  });
}

void transpose(Bench& bench) {
  constexpr size_t n = 2048, tile = 16;
  const float* in = bench.random<float>(n * n, 1000);
  auto* out = bench.zeros<float>(n * n);
  bench.time(out, n * n, [&] {
    bench.withLocal<float>(
        sycl::nd_range<2>({n, n}, {tile, tile}), tile * (tile + 1), [=](sycl::nd_item<2> item, auto staged) {
          const size_t y = item.get_local_id(0), x = item.get_local_id(1);
          staged[y * (tile + 1) + x] = in[item.get_global_linear_id()];
          sycl::group_barrier(item.get_group());
          out[(item.get_group(1) * tile + y) * n + item.get_group(0) * tile + x] = staged[x * (tile + 1) + y];
        });
  });
}

void treeSum(Bench& bench) {
  constexpr size_t count = 2 << 20, group = 256;
  const int* in = bench.random<int>(count, 1000);
  int* sums = bench.zeros<int>(count / group);
  bench.time(sums, count / group, [&] {
    bench.withLocal<int>(sycl::nd_range<1>(count, group), group, [=](sycl::nd_item<1> item, auto partial) {
      const size_t own = item.get_local_id(0);
      partial[own] = in[item.get_global_id(0)];
      for (size_t active = item.get_local_range(0) / 2; active > 0; active /= 2) {
        sycl::group_barrier(item.get_group());
        if (own < active)
          partial[own] += partial[own + active];
      }
      if (own == 0)
        sums[item.get_group(0)] = partial[0];
    });
  });
}

void softmax(Bench& bench) {
  constexpr size_t rows = 1024, columns = 2000, group = 128;
  const float* in = bench.random<float>(rows * columns, 12);
  auto* out = bench.zeros<float>(rows * columns);
  bench.time(out, rows * columns, [&] {
    bench.queue.parallel_for(sycl::nd_range<1>(rows * group, group), [=](sycl::nd_item<1> item) {
      const size_t start = item.get_group(0) * columns;
      float sum = 0;
      for (size_t i = item.get_local_id(0); i < columns; i += group)
        sum += sycl::exp(in[start + i]);
      sum = sycl::reduce_over_group(item.get_group(), sum, sycl::plus<>());
      for (size_t i = item.get_local_id(0); i < columns; i += group)
        out[start + i] = sycl::exp(in[start + i]) / sum;
    });
  });
}

void histogram(Bench& bench) {
  constexpr size_t count = 4 << 20, bins = 256, items = 64 * bins;
  const auto* keys = bench.random<uint8_t>(count, bins);
  auto* totals = bench.zeros<unsigned>(bins);
  bench.time(totals, bins, [&] {
    bench.withLocal<unsigned>(sycl::nd_range<1>(items, bins), bins, [=](sycl::nd_item<1> item, auto counts) {
      const size_t own = item.get_local_id(0);
      counts[own] = 0;
      sycl::group_barrier(item.get_group());
      for (size_t i = item.get_global_id(0); i < count; i += items)
        Atomic<unsigned, sycl::memory_scope::work_group>(counts[keys[i]]) += 1;
      sycl::group_barrier(item.get_group());
      Atomic<unsigned>(totals[own]) += counts[own];
    });
  });
}

void compaction(Bench& bench) {
  constexpr size_t count = 1 << 20;
  const int* in = bench.random<int>(count, 100);
  int *length = bench.zeros<int>(1), *kept = bench.zeros<int>(count);
  bench.time(length, 1, [&] {
    bench.queue.memset(length, 0, sizeof(int));
    bench.queue.parallel_for(count, [=](size_t i) {
      if (in[i] < 30)
        kept[Atomic<int>(*length)++] = in[i];
    });
  });
}

void groupScan(Bench& bench) {
  constexpr size_t count = 2 << 20;
  const int* in = bench.random<int>(count, 100);
  int* out = bench.zeros<int>(count);
  bench.time(out, count, [&] {
    bench.queue.parallel_for(sycl::nd_range<1>(count, 256), [=](sycl::nd_item<1> item) {
      const size_t i = item.get_global_id(0);
      out[i] = sycl::exclusive_scan_over_group(item.get_group(), in[i], sycl::plus<>());
    });
  });
}

void localSort(Bench& bench) {
  constexpr unsigned count = 1 << 18, group = 256;
  const int* in = bench.random<int>(count, 1 << 20);
  int* out = bench.zeros<int>(count);
  bench.time(out, count, [&] {
    bench.withLocal<int>(sycl::nd_range<1>(count / 2, group), size_t{2} * group, [=](sycl::nd_item<1> item, auto keys) {
      const auto own = static_cast<unsigned>(item.get_local_id(0));
      const size_t start = item.get_group(0) * 2 * group;
      for (const unsigned i : {own, own + group})
        keys[i] = in[start + i];
      for (unsigned run = 2; run <= 2 * group; run *= 2)
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
          sycl::group_barrier(item.get_group());
          const unsigned low = 2 * own - (own & (gap - 1));
          if ((keys[low] > keys[low + gap]) == ((low & run) == 0))
            std::swap(keys[low], keys[low + gap]);
        }
      sycl::group_barrier(item.get_group());
      for (const unsigned i : {own, own + group})
        out[start + i] = keys[i];
    });
  });
}

/// Blocks of 32 four-bit weights with a scale, times bytes. A sub-group takes a row.
void quantisedProduct(Bench& bench) {
  constexpr int rows = 4096, blocks = 128, lanes = 16;
  const auto* weights = bench.random<uint8_t>(size_t{rows} * blocks * 16, 256);
  const auto* scales = bench.random<sycl::half>(size_t{rows} * blocks, 4);
  const auto* x = bench.random<int8_t>(size_t{blocks} * 32, 20);
  auto* y = bench.zeros<float>(rows);
  bench.time(y, rows, [&] {
    const auto kernel = [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(lanes)]] {
      const int row = static_cast<int>(item.get_group(0));
      float sum = 0;
      for (int block = static_cast<int>(item.get_local_id(0)); block < blocks; block += lanes) {
        int dot = 0;
        for (int i = 0; i < 16; ++i) {
          const int pair = weights[(row * blocks + block) * 16 + i];
          dot += (pair & 15) * x[block * 32 + i] + (pair >> 4) * x[block * 32 + 16 + i];
        }
        sum += static_cast<float>(dot) * scales[row * blocks + block];
      }
      for (int distance = lanes / 2; distance > 0; distance /= 2)
        sum += sycl::permute_group_by_xor(item.get_sub_group(), sum, distance);
      if (item.get_local_id(0) == 0)
        y[row] = sum;
    };
    bench.queue.parallel_for(sycl::nd_range<1>(size_t{rows} * lanes, lanes), kernel);
  });
}

void dotProduct(Bench& bench) {
  constexpr size_t count = 4 << 20;
  const double *x = bench.random<double>(count, 10), *y = bench.random<double>(count, 10);
  auto* total = bench.zeros<double>(1);
  bench.time(total, 1, [&] {
    bench.queue.parallel_for(sycl::range<1>(count), sycl::reduction(total, sycl::plus<>()),
                             [=](sycl::id<1> i, auto& sum) { sum += x[i] * y[i]; });
  });
}

const Workloads groupWorkloads = {{"tiled-product", tiledProduct<float>},
                                  {"tiled-product-double", tiledProduct<double>},
                                  {"transpose", transpose},
                                  {"tree-sum", treeSum},
                                  {"softmax", softmax},
                                  {"histogram", histogram},
                                  {"compaction", compaction},
                                  {"group-scan", groupScan},
                                  {"local-sort", localSort},
                                  {"quantised-product", quantisedProduct},
                                  {"dot-product", dotProduct}};

} // namespace
} // namespace zesim::workloads
