// One small kernel for each thing that a SYCL implementation must get right before any application runs.

#include "tests/sycl/usm_array.h"

#include <bit>
#include <cmath>
#include <deque>

namespace zesim::sycltest {
namespace {

void saxpy() {
  constexpr size_t n = 4099;
  sycl::queue queue = inOrderQueue();
  const UsmArray<float> xs(queue, tabulate<float>(n, [](size_t i) { return i; }));
  UsmArray<float> ys(queue, std::vector(n, 1.0f));
  queue.single_task([] {});
  queue.parallel_for(n, [a = 2.0f, x = xs.data(), y = ys.data()](sycl::id<1> i) { y[i] = a * x[i] + y[i]; });
  expectEqual("y", ys.read(), tabulate<float>(n, [](size_t i) { return 2 * i + 1; }));
}

void transpose() {
  constexpr size_t n = 32;
  std::vector<int> input = tabulate<int>(n * n, [](size_t i) { return i; });
  std::vector<int> output(n * n);
  {
    sycl::queue queue;
    sycl::buffer<int, 2> source{input.data(), {n, n}};
    sycl::buffer<int, 2> target{output.data(), {n, n}};
    queue.submit([&](sycl::handler& handler) {
      const sycl::accessor in{source, handler, sycl::read_only};
      const sycl::accessor out{target, handler, sycl::write_only, sycl::no_init};
      handler.parallel_for(sycl::range<2>{n, n}, [=](sycl::id<2> i) { out[i[1]][i[0]] = in[i]; });
    });
  }
  expectEqual("transposed", output, tabulate<int>(n * n, [](size_t i) { return i % n * n + i / n; }));
}

struct Node {
  Node* next;
  size_t value;
};

struct ListView {
  Node* head;
  size_t* out;
  size_t scale;
};

// Pointers inside a by-value struct, and a list whose nodes are separate allocations.
void pointerChase() {
  sycl::queue queue;
  std::deque<UsmArray<Node>> nodes;
  Node* head = nullptr;
  for (size_t value = 1; value <= 10; ++value) {
    Node* node = nodes.emplace_back(queue, 1, sycl::usm::alloc::shared).data();
    *node = {head, value};
    head = node;
  }
  UsmArray<size_t> sums(queue, 64, sycl::usm::alloc::shared);
  queue.parallel_for(sycl::nd_range<1>{64, 16}, [view = ListView{head, sums.data(), 3}](sycl::nd_item<1> item) {
    size_t sum = 0;
    for (const Node* node = view.head; node != nullptr; node = node->next)
      sum += node->value;
    view.out[item.get_global_id(0)] = sum * view.scale + item.get_global_id(0);
  });
  expectEqual("sums", sums.read(), tabulate<size_t>(64, [](size_t i) { return 165 + i; }));
}

void treeSum() {
  constexpr size_t n = 1024;
  constexpr size_t width = 64;
  sycl::queue queue;
  const UsmArray<int> values(queue, tabulate<int>(n, [](size_t i) { return i; }));
  UsmArray<int> sums(queue, n / width);
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<int> tile{width, handler};
    handler.parallel_for(sycl::nd_range<1>{n, width},
                         [=, in = values.data(), out = sums.data()](sycl::nd_item<1> item) {
                           const size_t lane = item.get_local_id(0);
                           tile[lane] = in[item.get_global_id(0)];
                           for (size_t step = item.get_local_range(0) / 2; step > 0; step /= 2) {
                             sycl::group_barrier(item.get_group());
                             if (lane < step)
                               tile[lane] += tile[lane + step];
                           }
                           if (lane == 0)
                             out[item.get_group(0)] = tile[0];
                         });
  });
  expectEqual("sums", sums.read(),
              tabulate<int>(n / width, [](size_t group) { return group * width * width + width * (width - 1) / 2; }));
}

struct Totals {
  int count;
  float sum;
  long top;
};

void globalAtomics() {
  sycl::queue queue;
  UsmArray<Totals> totals(queue, std::vector<Totals>(1), sycl::usm::alloc::shared);
  queue.parallel_for(sycl::nd_range<1>{4096, 64}, [out = totals.data()](sycl::nd_item<1> item) {
    DeviceAtomic<int>{out->count}.fetch_add(1);
    DeviceAtomic<float>{out->sum}.fetch_add(0.5f);
    DeviceAtomic<long>{out->top}.fetch_max(static_cast<long>(item.get_global_id(0)));
  });
  const Totals got = totals.read().front();
  expect("totals", got.count == 4096 && got.sum == 2048.0f && got.top == 4095);
}

void reductions() {
  constexpr size_t n = 4096;
  sycl::queue queue;
  UsmArray<size_t> sum(queue, std::vector<size_t>{0}, sycl::usm::alloc::shared);
  UsmArray<float> top(queue, std::vector{0.0f}, sycl::usm::alloc::shared);
  queue.parallel_for(sycl::range<1>{n}, sycl::reduction(sum.data(), sycl::plus<>()),
                     [](sycl::id<1> i, auto& total) { total += i[0]; });
  queue.parallel_for(
      sycl::nd_range<1>{n, 64}, sycl::reduction(top.data(), sycl::maximum<>()),
      [](sycl::nd_item<1> item, auto& best) { best.combine(static_cast<float>(item.get_global_id(0))); });
  expectEqual("sum", sum.read(), {n * (n - 1) / 2});
  expectEqual("maximum", top.read(), {n - 1.0f});
}

// The last shuffle is reached by every other sub-group only.
void subGroups() {
  constexpr size_t n = 256;
  sycl::queue queue;
  UsmArray<int> results(queue, 4 * n);
  queue.parallel_for(sycl::nd_range<1>{n, 64},
                     [out = results.data()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
                       const sycl::sub_group lanes = item.get_sub_group();
                       const int i = static_cast<int>(item.get_global_id(0));
                       out[4 * i] = sycl::reduce_over_group(lanes, i, sycl::plus<>());
                       out[4 * i + 1] = sycl::inclusive_scan_over_group(lanes, 1, sycl::plus<>());
                       out[4 * i + 2] = sycl::permute_group_by_xor(lanes, i, 1);
                       out[4 * i + 3] = lanes.get_group_linear_id() % 2 ? sycl::select_from_group(lanes, i, 3) : -1;
                     });
  std::vector<int> wanted;
  for (int i = 0; i < static_cast<int>(n); ++i) {
    const int first = i / 16 * 16;
    wanted.insert(wanted.end(), {first * 16 + 120, i % 16 + 1, i ^ 1, i / 16 % 2 ? first + 3 : -1});
  }
  expectEqual("lanes", results.read(), wanted);
}

void mixedMath() {
  constexpr unsigned n = 64;
  sycl::queue queue;
  UsmArray<float> results(queue, 4 * n);
  queue.parallel_for(sycl::nd_range<1>{n, 16}, [out = results.data()](sycl::nd_item<1> item) {
    const auto i = static_cast<unsigned>(item.get_global_id(0));
    const float x = 0.1f * static_cast<float>(i + 1);
    const sycl::float4 roots = sycl::sqrt(sycl::float4{x, 2 * x, 3 * x, 4 * x});
    out[4 * i] = sycl::sin(x) + sycl::exp(x) + sycl::pow(x, 1.5f) + sycl::rsqrt(x);
    out[4 * i + 1] = sycl::dot(roots, roots);
    out[4 * i + 2] = sycl::half(static_cast<float>(i)) * sycl::half(2.0f) + static_cast<float>(sycl::popcount(i));
    out[4 * i + 3] = std::tanh(x) + std::log(x);
  });
  std::vector<double> wanted;
  for (unsigned i = 0; i < n; ++i) {
    const double x = 0.1 * (i + 1);
    wanted.insert(wanted.end(), {std::sin(x) + std::exp(x) + std::pow(x, 1.5) + 1 / std::sqrt(x), 10 * x,
                                 2.0 * i + std::popcount(i), std::tanh(x) + std::log(x)});
  }
  expectNear("values", results.read(), wanted, 1e-4);
}

void kernelPrintf() {
  const std::string text = captureOutput([] {
    sycl::queue queue;
    queue
        .single_task(
            [value = 42] { sycl::ext::oneapi::experimental::printf("v=%d f=%.1f x=%#06x\n", value, 1.5f, 255U); })
        .wait();
  });
  expect("printed: " + text, text == "v=42 f=1.5 x=0x00ff\n");
}

const Sections basics{{"saxpy", saxpy},          {"transpose", transpose},   {"pointer-chase", pointerChase},
                      {"tree-sum", treeSum},     {"atomics", globalAtomics}, {"reductions", reductions},
                      {"sub-groups", subGroups}, {"mixed-math", mixedMath},  {"printf", kernelPrintf}};

} // namespace
} // namespace zesim::sycltest
