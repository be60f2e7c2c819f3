// What applications ask of the runtime around their kernels.

#include "tests/sycl/usm_array.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <thread>

namespace zesim::sycltest {

struct Polynomial {
  int constant;
  float slope;
  bool negate;
};
constexpr sycl::specialization_id<Polynomial> polynomial{Polynomial{1, 1.0f, false}};
constexpr sycl::specialization_id<int> answer{7};
class EvaluatePolynomial;

namespace {

void subBuffers() {
  constexpr size_t n = 4096;
  std::vector<int> values(n, 1);
  {
    sycl::queue queue;
    sycl::buffer whole{values};
    std::array halves{sycl::buffer<int>{whole, 0, n / 2}, sycl::buffer<int>{whole, n / 2, n / 2}};
    int amount = 10;
    for (sycl::buffer<int>& half : halves) {
      queue.submit([&](sycl::handler& handler) {
        const sycl::accessor data{half, handler};
        handler.parallel_for(n / 2, [=](sycl::id<1> i) { data[i] += amount; });
      });
      amount *= 10;
    }
    queue.submit([&](sycl::handler& handler) {
      const sycl::accessor middle{whole, handler, sycl::range<1>{n / 2}, sycl::id<1>{n / 4}};
      handler.parallel_for(n / 2, [=](sycl::id<1> i) { middle[i] *= 2; });
    });
  }
  expectEqual("quarters", values, tabulate<int>(n, [](size_t i) { return std::array{11, 22, 202, 101}[i * 4 / n]; }));
}

void rectangularCopies() {
  constexpr size_t side = 12;
  const sycl::range<2> patch{3, 5};
  const auto start = tabulate<int>(side * side, [](size_t i) { return i; });
  sycl::queue queue = inOrderQueue();
  std::vector<int> fromBuffer(patch.size());
  sycl::buffer<int, 2> grid{start.data(), {side, side}};
  queue.submit([&](sycl::handler& handler) {
    handler.copy(sycl::accessor{grid, handler, patch, sycl::id<2>{2, 4}, sycl::read_only}, fromBuffer.data());
  });
  const UsmArray<int> source(queue, start);
  UsmArray<int> fromUsm(queue, patch.size());
  queue.ext_oneapi_copy2d(source.data() + 2 * side + 4, side, fromUsm.data(), patch[1], patch[1], patch[0]);
  const auto wanted = tabulate<int>(patch.size(), [&](size_t i) { return (2 + i / 5) * side + 4 + i % 5; });
  expectEqual("USM", fromUsm.read(), wanted);
  expectEqual("buffer", fromBuffer, wanted);
}

// The host and the device take turns on one buffer.
void hostAccess() {
  constexpr size_t n = 256;
  sycl::queue queue;
  sycl::buffer<int> buffer{sycl::range<1>{n}};
  const auto triple = [&](sycl::handler& handler) {
    const sycl::accessor data{buffer, handler};
    handler.parallel_for(n, [=](sycl::id<1> i) { data[i] *= 3; });
  };
  {
    const sycl::host_accessor data{buffer, sycl::write_only};
    std::fill(data.begin(), data.end(), 2);
  }
  queue.submit(triple);
  queue.submit([&](sycl::handler& handler) {
    const sycl::accessor data{buffer, handler, sycl::read_write_host_task};
    handler.host_task([=] { std::for_each(data.begin(), data.end(), [](int& value) { ++value; }); });
  });
  queue.submit(triple);
  const sycl::host_accessor data{buffer, sycl::read_only};
  expectEqual("values", std::vector<int>(data.begin(), data.end()), std::vector(n, 21));
}

void specialisationConstant() {
  sycl::queue queue;
  UsmArray<int> results(queue, 2);
  for (const size_t slot : {0U, 1U}) {
    queue.submit([&](sycl::handler& handler) {
      if (slot == 1)
        handler.set_specialization_constant<answer>(42);
      handler.single_task([out = results.data() + slot](sycl::kernel_handler kernel) {
        *out = kernel.get_specialization_constant<answer>();
      });
    });
  }
  expectEqual("default, then overridden", results.read(), {7, 42});
}

void kernelBundles() {
  constexpr size_t n = 16;
  sycl::queue queue;
  const sycl::kernel_id id = sycl::get_kernel_id<EvaluatePolynomial>();
  UsmArray<int> results(queue, n);
  const auto evaluate = [&](const sycl::kernel_bundle<sycl::bundle_state::executable>& bundle) {
    queue.submit([&](sycl::handler& handler) {
      handler.use_kernel_bundle(bundle);
      handler.parallel_for<EvaluatePolynomial>(
          sycl::nd_range<1>{n, n}, [out = results.data()](sycl::nd_item<1> item, sycl::kernel_handler kernel) {
            const Polynomial p = kernel.get_specialization_constant<polynomial>();
            const int value = p.constant + static_cast<int>(p.slope * static_cast<float>(item.get_global_id(0)));
            out[item.get_global_id(0)] = p.negate ? -value : value;
          });
    });
    return results.read();
  };
  const auto source = [&](Polynomial value) {
    auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::input>(queue.get_context(), {queue.get_device()}, {id});
    bundle.set_specialization_constant<polynomial>(value);
    return bundle;
  };
  const auto built = sycl::build(source({5, 2.0f, true}));
  expectEqual("built", evaluate(built), tabulate<int>(n, [](size_t i) { return -5 - 2 * static_cast<int>(i); }));
  expectEqual("compiled and linked", evaluate(sycl::link(sycl::compile(source({7, 4.0f, false})))),
              tabulate<int>(n, [](size_t i) { return 7 + 4 * i; }));
  const size_t limit =
      built.get_kernel(id).get_info<sycl::info::kernel_device_specific::work_group_size>(queue.get_device());
  expect("work-group limit", limit >= n);
}

void streams() {
  const std::string text = captureOutput([] {
    sycl::queue queue;
    queue.submit([&](sycl::handler& handler) {
      sycl::stream out(1024, 256, handler);
      handler.parallel_for(sycl::nd_range<1>{8, 4}, [=](sycl::nd_item<1> item) {
        if (item.get_global_id(0) == 6)
          out << "item " << item.get_global_id(0) << ' ' << -1.5f << ' ' << sycl::hex << 255 << sycl::endl;
      });
    });
    queue.wait_and_throw();
  });
  expect("printed: " + text, text == "item 6 -1.5 ff\n");
}

void assertThatHolds() {
  constexpr size_t n = 64;
  sycl::queue queue;
  UsmArray<int> values(queue, std::vector(n, 8));
  queue.parallel_for(n, [data = values.data()](sycl::id<1> i) {
    assert(data[i] != 0);
    data[i] = 40 / data[i];
  });
  expectEqual("quotients", values.read(), std::vector(n, 5));
}

// Uploads, kernels and downloads of different chunks overlap, and two staging areas are reused.
void doubleBuffering() {
  constexpr size_t chunks = 6;
  constexpr size_t chunk = 1000;
  sycl::queue queue;
  const auto values = randomInts(chunks * chunk, -99, 99);
  std::vector<int> squares(values.size());
  const UsmArray<int> staging(queue, 2 * chunk);
  std::array<sycl::event, 2> drained;
  for (size_t k = 0; k < chunks; ++k) {
    int* const area = staging.data() + k % 2 * chunk;
    const sycl::event loaded = queue.copy(&values[k * chunk], area, chunk, drained.at(k % 2));
    const sycl::event done =
        queue.parallel_for(sycl::range<1>{chunk}, loaded, [area](sycl::id<1> i) { area[i] *= area[i]; });
    drained.at(k % 2) = queue.copy(area, &squares[k * chunk], chunk, done);
  }
  // Polling alone must be enough for the work to finish.
  for (const sycl::event& event : drained) {
    while (event.get_info<sycl::info::event::command_execution_status>() != sycl::info::event_command_status::complete)
      std::this_thread::yield();
  }
  expectEqual("squares", squares, tabulate<int>(values.size(), [&](size_t i) { return values[i] * values[i]; }));
}

void hostThreads() {
  constexpr size_t n = 256;
  std::array<std::vector<int>, 3> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::vector<int>& result : results) {
      threads.emplace_back([&result] {
        sycl::queue queue = inOrderQueue();
        UsmArray<int> values(queue, n);
        queue.fill(values.data(), 1, n);
        for (int round = 0; round < 10; ++round)
          queue.parallel_for(n, [data = values.data()](sycl::id<1> i) { data[i] *= 2; });
        result = values.read();
      });
    }
  }
  for (const std::vector<int>& result : results)
    expectEqual("doubled ten times", result, std::vector(n, 1024));
}

const Sections runtime{{"sub-buffers", subBuffers},       {"rectangular-copies", rectangularCopies},
                       {"host-access", hostAccess},       {"spec-constant", specialisationConstant},
                       {"kernel-bundles", kernelBundles}, {"streams", streams},
                       {"assert", assertThatHolds},       {"double-buffering", doubleBuffering},
                       {"host-threads", hostThreads}};

} // namespace
} // namespace zesim::sycltest
