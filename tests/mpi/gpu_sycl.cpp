#include "tests/mpi/gpu.h"

#include <sycl/sycl.hpp>

#include <optional>

namespace gpu {
namespace {

std::optional<sycl::queue> queue;

} // namespace

void open(int position) {
  const auto devices = sycl::device::get_devices(sycl::info::device_type::gpu);
  queue.emplace(devices.at(static_cast<size_t>(position) % devices.size()), sycl::property::queue::in_order());
}

void close() {
  wait();
  queue.reset();
}

int* allocate(size_t count) {
  return sycl::malloc_device<int>(count, *queue);
}

void release(int* values) {
  sycl::free(values, *queue);
}

void fill(int* values, int value, size_t count) {
  queue->parallel_for(count, [=](sycl::id<1> i) { values[i] = value; });
}

void copy(int* target, const int* source, size_t count) {
  queue->copy(source, target, count);
}

void wait() {
  queue->wait();
}

} // namespace gpu
