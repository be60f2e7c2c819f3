// Sections that are run one to a process: they show a mistake on purpose, need a certain machine or option, or outlive
// main.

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

template <sycl::access_mode mode>
void onFirstElement(sycl::queue& queue, sycl::buffer<int>& buffer, int* value) {
  queue
      .submit([&](sycl::handler& group) {
        const sycl::accessor<int, 1, mode> elements(buffer, group);
        group.single_task([=] {
          if constexpr (mode == sycl::access_mode::read)
            *value = elements[0];
          else
            elements[0] += 1;
        });
      })
      .wait_and_throw();
}

int firstElement(sycl::queue& queue, sycl::buffer<int>& buffer) {
  UsmArray<int> value(queue, 1);
  onFirstElement<sycl::access_mode::read>(queue, buffer, value.data());
  return value.read()[0];
}

void increment(sycl::queue& queue, sycl::buffer<int>& buffer) {
  onFirstElement<sycl::access_mode::read_write>(queue, buffer, nullptr);
}

/// SYCL takes other ways where a device shares the host's memory, so each device takes each role.
void buffersOverHostMemory() {
  const auto devices = sycl::device::get_devices(sycl::info::device_type::gpu);
  for (const size_t first : {0U, 1U}) {
    sycl::queue near(sycl::context(devices.at(first)), devices[first]);
    sycl::queue far(sycl::context(devices.at(1 - first)), devices[1 - first]);
    std::vector<int> host(64);
    sycl::buffer<int> shared(host.data(), host.size());
    increment(near, shared);
    expect("the other context reads it", firstElement(far, shared) == 1);
    increment(far, shared);
    expect("and writes it", firstElement(near, shared) == 2);

    sycl::buffer<int> half(shared, sycl::id(32), sycl::range(32));
    near.submit([&](sycl::handler& group) {
      group.fill(sycl::accessor(half, group, sycl::range(2), sycl::id(20), sycl::write_only), 9);
    });
    expect("a range of a sub-buffer", sycl::host_accessor(shared)[53] == 9);

    sycl::buffer<int> bare{sycl::range(64)};
    near.submit([&](sycl::handler& group) { group.fill(sycl::accessor(bare, group, sycl::write_only), 7); });
    sycl::host_accessor(bare, sycl::range(1), sycl::write_only, sycl::no_init)[0] = 1;
    if (first == 1) // the integrated GPU; on a discrete one the SYCL runtime itself drops the rest
      expect("no_init discards only its range", sycl::host_accessor(bare)[63] == 7);

    sycl::buffer<int, 2> table{sycl::range(8, 32)};
    sycl::buffer<int, 2> top(table, sycl::id(0, 0), sycl::range(4, 32));
    near.submit([&](sycl::handler& group) { group.fill(sycl::accessor(top, group, sycl::write_only), 3); });
    expect("a buffer that is used in two shapes", sycl::host_accessor(table)[3][31] == 3);

    const std::vector<int> constants(64, 5);
    sycl::buffer<int> whole(constants.data(), sycl::range(constants.size()));
    sycl::buffer<int> part(whole, sycl::id(0), sycl::range(32));
    expect("a sub-buffer of constants", firstElement(near, part) == 5);
    increment(near, whole);
    expect("a write stays in the buffer", sycl::host_accessor(whole)[0] == 6 && constants[0] == 5);
  }
}

void tileInItsCardsContext() {
  const sycl::device card;
  const auto tiles = card.create_sub_devices<sycl::info::partition_property::partition_by_affinity_domain>(
      sycl::info::partition_affinity_domain::numa);
  sycl::queue queue(sycl::context(card), tiles.at(1));
  UsmArray<int> value(queue, 1);
  queue.single_task([at = value.data()] { *at = 7; });
  expectEqual("its kernel", value.read(), {7});
}

/// The barrier between the two loops is the compiler's own.
void hierarchicalExchange() {
  sycl::queue queue;
  UsmArray<int> values(queue, 128);
  queue.submit([&](sycl::handler& handler) {
    handler.parallel_for_work_group(sycl::range(1), sycl::range(64), [at = values.data()](sycl::group<1> group) {
      group.parallel_for_work_item([&](sycl::h_item<1> item) { at[item.get_local_id(0)] = 7; });
      group.parallel_for_work_item(
          [&](sycl::h_item<1> item) { at[64 + item.get_local_id(0)] = at[63 - item.get_local_id(0)]; });
    });
  });
  expectEqual("both halves", values.read(), std::vector(128, 7));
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
                         {"tile-in-its-cards-context", tileInItsCardsContext},
                         {"buffers-over-host-memory", buffersOverHostMemory},
                         {"hierarchical-exchange", hierarchicalExchange},
                         {"global-queue", globalQueue}};

} // namespace
} // namespace zesim::sycltest
