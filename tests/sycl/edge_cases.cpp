// Sections that are run one to a process: they show a mistake on purpose, or outlive main.

#include "tests/sycl/usm_array.h"

#include <cassert>
#include <cstdio>
#include <optional>

namespace zesim::sycltest {
namespace {

/// Runs a kernel on the first GPU that follows a pointer, stored in its own memory, into memory of the second.
void followPointerToPeer(bool enablePeerAccess) {
  auto devices = sycl::device::get_devices(sycl::info::device_type::gpu);
  const sycl::context context({devices.at(0), devices.at(1)});
  sycl::queue accessor(context, devices[0]);
  const UsmArray<int> remote(sycl::queue(context, devices[1]), std::vector{42});
  const UsmArray<int*> table(accessor, std::vector{remote.data()});
  UsmArray<int> result(accessor, 1);
  if (enablePeerAccess)
    devices[0].ext_oneapi_enable_peer_access(devices[1]);
  accessor.single_task([pointers = table.data(), out = result.data()] { *out = **pointers; });
  expectEqual("the peer's value", result.read(), {42});
}

void peerPointer() {
  followPointerToPeer(false);
}

void enabledPeerPointer() {
  followPointerToPeer(true);
}

// The allocation is small, so a runtime's pool hides the overrun.
void overrun() {
  sycl::queue queue;
  const UsmArray<int> values(queue, 100);
  queue.parallel_for(sycl::nd_range<1>{101, 1},
                     [out = values.data()](sycl::nd_item<1> item) { out[item.get_global_id(0)] = 1; });
}

void failingAssert() {
  sycl::queue queue;
  queue.parallel_for(sycl::nd_range<1>{8, 4}, [](sycl::nd_item<1> item) { assert(item.get_global_id(0) != 5); });
  queue.wait_and_throw();
}

// Correct, but Intel's v2 adapter orders only one of an out-of-order queue's four lists after the barrier.
void queueBarrier() {
  sycl::queue queue;
  const UsmArray<char> memory(queue, 1);
  char byte = 0;
  queue.memset(memory.data(), 1, 1);
  queue.ext_oneapi_submit_barrier();
  queue.memcpy(&byte, memory.data(), 1).wait();
  expect("the copy follows the fill", byte == 1);
}

void hostAtomic() {
  sycl::queue queue;
  const UsmArray<int> count(queue, std::vector{0}, sycl::usm::alloc::host);
  queue.parallel_for(64, [total = count.data()](size_t) { ++DeviceAtomic<int>(*total); });
}

/// The runtime's own atomics stay in device memory.
void hostReduction() {
  sycl::queue queue;
  UsmArray<int> sum(queue, std::vector{0}, sycl::usm::alloc::host);
  queue.parallel_for(sycl::range(999), sycl::reduction(sum.data(), sycl::plus()), [](sycl::id<1>, auto& to) { ++to; })
      .wait();
  queue.parallel_for(sycl::nd_range<1>(512, 64), sycl::reduction(sum.data(), sycl::plus()),
                     [](sycl::nd_item<1>, auto& to) { ++to; });
  expectEqual("the sum", sum.read(), {999 + 512});
}

/// Each queue takes several of the driver's objects with it.
void leakedQueues() {
  static sycl::queue* queue = nullptr;
  for (int i = 0; i < 3; ++i)
    (queue = new sycl::queue)->single_task([] {}).wait();
}

/// Constructed before main, so it calls the driver after the driver's own static objects are gone.
struct LateUser {
  std::optional<sycl::queue> queue;
  unsigned char* memory = nullptr;

  ~LateUser() {
    if (!queue)
      return;
    unsigned char byte = 0;
    queue->memcpy(&byte, memory, 1).wait();
    sycl::free(memory, *queue);
    std::printf("read %d after main\n", byte);
  }
} lateUser;

void globalQueue() {
  lateUser.queue.emplace(sycl::gpu_selector_v);
  lateUser.memory = sycl::malloc_device<unsigned char>(64, *lateUser.queue);
  lateUser.queue->memset(lateUser.memory, 7, 64).wait();
}

const Sections edgeCases{{"peer-pointer", peerPointer},
                         {"enabled-peer-pointer", enabledPeerPointer},
                         {"overrun", overrun},
                         {"failing-assert", failingAssert},
                         {"queue-barrier", queueBarrier},
                         {"host-atomic", hostAtomic},
                         {"host-reduction", hostReduction},
                         {"leaked-queues", leakedQueues},
                         {"global-queue", globalQueue}};

} // namespace
} // namespace zesim::sycltest
