// The common multi-device operations, on every GPU of every platform. Only `kernel` and `usmfill` launch kernels.

#include "tests/sycl/usm_array.h"

#include <algorithm>
#include <cstdio>
#include <functional>

namespace zesim::sycltest {
namespace {

constexpr size_t tourCount = 1024;
constexpr size_t tourBytes = tourCount * sizeof(int);

bool allEqual(const int* values, int wanted) {
  return std::all_of(values, values + tourCount, [wanted](int value) { return value == wanted; });
}

/// Calls body with one context per platform, which holds all its GPUs.
void forEachContext(const std::function<void(const sycl::context&)>& body) {
  bool sawGpu = false;
  for (const sycl::platform& platform : sycl::platform::get_platforms()) {
    const auto devices = platform.get_devices(sycl::info::device_type::gpu);
    if (devices.empty())
      continue;
    sawGpu = true;
    body(sycl::context(devices));
  }
  expect("there is a GPU", sawGpu);
}

void forEachDevice(const std::function<void(const sycl::context&, const sycl::device&)>& body) {
  forEachContext([&](const sycl::context& context) {
    for (const sycl::device& device : context.get_devices())
      body(context, device);
  });
}

struct Pair {
  sycl::context context;
  sycl::device first;
  sycl::device second;
  std::string name;
  size_t number;
};

/// Calls body for each ordered pair of devices in a context. An exception fails that pair alone.
void forEachPair(const std::function<void(Pair&)>& body) {
  forEachContext([&](const sycl::context& context) {
    const auto devices = context.get_devices();
    for (size_t a = 0; a < devices.size(); ++a) {
      for (size_t b = 0; b < devices.size(); ++b) {
        if (a == b)
          continue;
        Pair pair{context, devices[a], devices[b], std::to_string(a) + "->" + std::to_string(b),
                  a * devices.size() + b};
        try {
          body(pair);
        } catch (const sycl::exception& error) {
          expect(pair.name + ": " + error.what(), false);
        }
      }
    }
  });
}

void peerAccess() {
  forEachPair([](Pair& pair) {
    using sycl::ext::oneapi::peer_access;
    const bool access = pair.first.ext_oneapi_can_access_peer(pair.second, peer_access::access_supported);
    const bool atomics = pair.first.ext_oneapi_can_access_peer(pair.second, peer_access::atomics_supported);
    std::printf("  %s access=%d atomics=%d\n", pair.name.c_str(), access, atomics);
    expect(pair.name + ": atomics imply access", access || !atomics);
    if (access) {
      pair.first.ext_oneapi_enable_peer_access(pair.second);
      pair.first.ext_oneapi_disable_peer_access(pair.second);
    }
  });
}

void allocation() {
  forEachDevice([](const sycl::context& context, const sycl::device& device) {
    int* memory = sycl::malloc_device<int>(tourCount, device, context);
    expect("the memory is on its device", memory != nullptr && sycl::get_pointer_device(memory, context) == device);
    sycl::free(memory, context);
  });
}

void copyBetweenDevices(const sycl::property_list& properties) {
  forEachPair([&](Pair& pair) {
    sycl::queue producer(pair.context, pair.first, properties);
    sycl::queue consumer(pair.context, pair.second, properties);
    const UsmArray<int> source(producer, tourCount);
    const UsmArray<int> target(consumer, tourCount);
    std::vector<int> result(tourCount);
    const int byte = 1 + static_cast<int>(pair.number % 100);
    const sycl::event filled = producer.memset(source.data(), byte, tourBytes);
    const sycl::event copied = consumer.memcpy(target.data(), source.data(), tourBytes, filled);
    consumer.memcpy(result.data(), target.data(), tourBytes, copied).wait_and_throw();
    expect("copy " + pair.name, allEqual(result.data(), byte * 0x01010101));
  });
}

void inOrderCopies() {
  copyBetweenDevices({sycl::property::queue::in_order{}});
}

void outOfOrderCopies() {
  copyBetweenDevices({});
}

void sharedMemory() {
  forEachContext([](const sycl::context& context) {
    sycl::queue queue(context, context.get_devices().back());
    const UsmArray<int> shared(queue, tourCount, sycl::usm::alloc::shared);
    const UsmArray<int> host(queue, tourCount, sycl::usm::alloc::host);
    expect("pointer type", sycl::get_pointer_type(shared.data(), context) == sycl::usm::alloc::shared);
    queue.memset(shared.data(), 1, tourBytes);
    queue.prefetch(shared.data(), tourBytes);
    queue.mem_advise(shared.data(), tourBytes, 0);
    queue.ext_oneapi_submit_barrier();
    const sycl::event copied = queue.memcpy(host.data(), shared.data(), tourBytes);
    bool seen = false;
    queue.submit([&](sycl::handler& handler) {
      handler.depends_on(copied);
      handler.host_task([&] { seen = allEqual(host.data(), 0x01010101); });
    });
    queue.wait_and_throw();
    expect("the host task sees the copy", seen);
  });
}

void bufferMoves() {
  forEachPair([](Pair& pair) {
    sycl::queue producer(pair.context, pair.first);
    sycl::queue consumer(pair.context, pair.second);
    sycl::buffer<int> source{sycl::range<1>(tourCount)};
    sycl::buffer<int> target{sycl::range<1>(tourCount)};
    producer.submit(
        [&](sycl::handler& handler) { handler.fill(sycl::accessor(source, handler, sycl::write_only), 7); });
    consumer.submit([&](sycl::handler& handler) {
      handler.copy(sycl::accessor(source, handler, sycl::read_only), sycl::accessor(target, handler, sycl::write_only));
    });
    const sycl::host_accessor result(target, sycl::read_only);
    expect("buffer " + pair.name, allEqual(&result[0], 7));
  });
}

void profiledKernel() {
  forEachDevice([](const sycl::context& context, const sycl::device& device) {
    sycl::queue queue(context, device, sycl::property::queue::enable_profiling{});
    const UsmArray<int> memory(queue, tourCount);
    std::vector<int> result(tourCount);
    const sycl::event launch = queue.parallel_for(tourCount, [out = memory.data()](sycl::id<1> i) { out[i] = 9; });
    queue.memcpy(result.data(), memory.data(), tourBytes, launch).wait_and_throw();
    expect("launch", allEqual(result.data(), 9));
    const auto start = launch.get_profiling_info<sycl::info::event_profiling::command_start>();
    const auto end = launch.get_profiling_info<sycl::info::event_profiling::command_end>();
    expect("profiling", end > 0 && start <= end);
  });
}

// A typed fill is a kernel on Level Zero.
void typedFill() {
  forEachContext([](const sycl::context& context) {
    sycl::queue queue(context, context.get_devices().front());
    const UsmArray<int> shared(queue, tourCount, sycl::usm::alloc::shared);
    queue.fill(shared.data(), 42, tourCount).wait_and_throw();
    expect("typed fill", allEqual(shared.data(), 42));
  });
}

const Sections tour{
    {"peer", peerAccess},     {"alloc", allocation},   {"inorder", inOrderCopies}, {"outoforder", outOfOrderCopies},
    {"shared", sharedMemory}, {"buffer", bufferMoves}, {"kernel", profiledKernel}, {"usmfill", typedFill}};

} // namespace
} // namespace zesim::sycltest
