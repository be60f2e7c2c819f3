// What an adapter claims it can do, as the SYCL runtime then uses it. Older releases of DPC++ lack some sections.

#include "tests/sycl/usm_array.h"

#if __has_include(<sycl/ext/oneapi/memory_export.hpp>)
#include <sycl/ext/oneapi/memory_export.hpp>
#endif
#if __has_include(<sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>)
#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/memory_pool.hpp>
#define HAS_ASYNC_ALLOCATION
#endif

#include <sys/stat.h>

namespace zesim::sycltest {
namespace {

namespace oneapi = sycl::ext::oneapi::experimental;
using Ints = std::vector<int>;

constexpr size_t pitch = 16, width = 5, height = 4;

template <class T>
std::vector<T> box(T inside, T outside) {
  return tabulate<T>(pitch * height, [=](size_t i) { return i % pitch < width ? inside : outside; });
}

template <class T>
void fillRowsOf() {
  sycl::queue queue = inOrderQueue();
  UsmArray<T> grid(queue, box<T>(1, 1));
  queue.ext_oneapi_fill2d(grid.data(), pitch, T{99}, width, height);
  expectEqual("fill2d of " + std::to_string(sizeof(T)) + " bytes", grid.read(), box<T>(99, 1));
}

void rows() {
  fillRowsOf<char>();
  fillRowsOf<short>();
  fillRowsOf<long>();
  sycl::queue queue = inOrderQueue();
  UsmArray<int> grid(queue, box(1, 1));
  const UsmArray<int> packed(queue, Ints(width * height, 7));
  queue.ext_oneapi_copy2d(packed.data(), width, grid.data(), pitch, width, height);
  expectEqual("copy2d", grid.read(), box(7, 1));
  queue.ext_oneapi_memset2d(grid.data(), pitch * sizeof(int), 0, width * sizeof(int), height);
  expectEqual("memset2d", grid.read(), box(0, 1));
}

void profilingTags() {
  sycl::queue queue = inOrderQueue();
  const UsmArray<char> memory(queue, 1 << 20);
  const sycl::event before = oneapi::submit_profiling_tag(queue);
  queue.memset(memory.data(), 1, 1 << 20);
  const sycl::event after = oneapi::submit_profiling_tag(queue);
  using sycl::info::event_profiling::command_end;
  queue.wait();
  expect("time passes", before.get_profiling_info<command_end>() < after.get_profiling_info<command_end>());
}

void priorities() {
  namespace property = sycl::ext::oneapi::property::queue;
  sycl::queue low{property::priority_low()}, high{property::priority_high()};
  UsmArray<int> value(high, Ints{1});
  high.single_task(low.single_task([at = value.data()] { *at += 1; }), [at = value.data()] { *at *= 3; });
  expectEqual("both ran, in order", value.read(), {6});
}

void virtualMemory() {
  sycl::queue queue = inOrderQueue();
  const sycl::context context = queue.get_context();
  const size_t page = oneapi::get_mem_granularity(queue.get_device(), context);
  const uintptr_t range = oneapi::reserve_virtual_mem(page, context);
  const oneapi::physical_mem backing(queue, page);
  auto* mapped = static_cast<int*>(backing.map(range, page, oneapi::address_access_mode::read_write));
  Ints results(8);
  queue.parallel_for(8, [=](size_t i) { mapped[i] = 5; });
  queue.copy(mapped, results.data(), 8).wait();
  expectEqual("mapped memory", results, Ints(8, 5));
  oneapi::unmap(mapped, page, context);
  oneapi::free_virtual_mem(range, page, context);
}

void rootGroup() {
  sycl::queue queue = inOrderQueue();
  UsmArray<int> values(queue, Ints(64));
  queue.submit([&, at = values.data()](sycl::handler& group) {
    oneapi::nd_launch(group,
                      oneapi::launch_config(sycl::nd_range<1>(32, 16), oneapi::properties{oneapi::use_root_sync}),
                      [=](sycl::nd_item<1> item) {
                        const size_t id = item.get_global_id(0);
                        at[id] = 3;
                        sycl::group_barrier(item.ext_oneapi_get_root_group());
                        at[32 + id] = at[31 - id];
                      });
  });
  expectEqual("after a barrier of all groups", values.read(), Ints(64, 3));
}

void graphReplay() {
  sycl::queue queue = inOrderQueue();
  UsmArray<int> values(queue, Ints(32)), copies(queue, 32);
  oneapi::command_graph graph(queue);
  graph.begin_recording(queue);
  for (const int addend : {1, 10}) // one kernel, whose arguments each node keeps for itself
    queue.parallel_for(32, [=, at = values.data()](size_t i) { at[i] += addend; });
  queue.copy(values.data(), copies.data(), 32);
  graph.end_recording();
  const auto executable = graph.finalize();
  for (int run = 0; run < 3; ++run)
    queue.ext_oneapi_graph(executable);
  expectEqual("three runs", copies.read(), Ints(32, 33));
}

void graphBranches() {
  sycl::queue queue;
  UsmArray<int> values(queue, 3);
  int* at = values.data();
  using oneapi::property::node::depends_on;
  oneapi::command_graph graph(queue);
  auto top = graph.add([&](sycl::handler& group) { group.fill(at, 4, 1); });
  auto left = graph.add([&](sycl::handler& group) { group.copy(at, at + 1, 1); }, {depends_on(top)});
  auto right =
      graph.add([&](sycl::handler& group) { group.single_task([=] { at[2] = 2 * at[0]; }); }, {depends_on(top)});
  graph.add([&](sycl::handler& group) { group.single_task([=] { at[0] = at[1] + at[2]; }); },
            {depends_on(left, right)});
  const auto executable = graph.finalize();
  queue.ext_oneapi_graph(executable);
  queue.ext_oneapi_graph(executable);
  expectEqual("the diamond", values.read(), {12, 4, 8});
}

void graphOfBuffers() {
  sycl::queue queue;
  sycl::buffer<int> buffer(8);
  std::ranges::fill(sycl::host_accessor(buffer), 2);
  {
    oneapi::command_graph graph(queue, {oneapi::property::graph::assume_buffer_outlives_graph()});
    graph.add([&](sycl::handler& group) {
      const sycl::accessor values(buffer, group);
      group.parallel_for(8, [=](size_t i) { values[i] *= 3; });
    });
    const auto executable = graph.finalize();
    queue.ext_oneapi_graph(executable);
    queue.ext_oneapi_graph(executable).wait();
  }
  expect("two runs", sycl::host_accessor(buffer)[7] == 18);
}

void graphUpdate() {
  sycl::queue queue = inOrderQueue();
  if (!queue.get_device().has(sycl::aspect::ext_oneapi_graph))
    return skip("graphs cannot be updated");
  UsmArray<int> first(queue, Ints(8)), second(queue, Ints(8));
  const auto graphFor = [&](int* at, size_t count, int value) {
    oneapi::command_graph graph(queue);
    graph.add([&](sycl::handler& group) {
      group.parallel_for(sycl::nd_range<1>(count, 2),
                         [=](sycl::nd_item<1> item) { at[item.get_global_id(0)] = value; });
    });
    return graph;
  };
  auto executable = graphFor(first.data(), 8, 1).finalize(oneapi::property::graph::updatable());
  queue.ext_oneapi_graph(executable);
  executable.update(graphFor(second.data(), 4, 2));
  queue.ext_oneapi_graph(executable);
  expectEqual("before the update", first.read(), Ints(8, 1));
  expectEqual("after it", second.read(), {2, 2, 2, 2, 0, 0, 0, 0});
}

void graphBetweenCards() {
  const auto devices = sycl::device::get_devices(sycl::info::device_type::gpu);
  if (devices.size() < 2)
    return skip("there is one device");
  const sycl::context context({devices[0], devices[1]});
  sycl::queue near(context, devices[0]);
  const UsmArray<int> from(sycl::queue(context, devices[1]), randomInts(5000, 0, 99));
  UsmArray<int> to(near, 5000);
  oneapi::command_graph graph(near);
  graph.add([&](sycl::handler& group) { group.copy(from.data(), to.data(), 5000); });
  near.ext_oneapi_graph(graph.finalize()).wait();
  expectEqual("the copy", to.read(), randomInts(5000, 0, 99));
}

void asyncAllocation() {
#ifdef HAS_ASYNC_ALLOCATION
  sycl::queue queue = inOrderQueue();
  Ints results(3);
  for (int round = 0; round < 3; ++round) {
    auto* value = static_cast<int*>(oneapi::async_malloc(queue, sycl::usm::alloc::device, sizeof(int)));
    queue.single_task([=] { *value = 7 + round; });
    queue.copy(value, &results[static_cast<size_t>(round)], 1);
    oneapi::async_free(queue, value);
  }
  queue.wait_and_throw();
  expectEqual("each round's own", results, {7, 8, 9});

  const oneapi::memory_pool pool(queue, sycl::usm::alloc::device);
  void* memory = oneapi::async_malloc_from_pool(queue, 4096, pool);
  queue.wait_and_throw();
  expect("the pool counts it", pool.get_used_size_current() >= 4096);
  oneapi::async_free(queue, memory);
  queue.wait_and_throw();
  expect("and no longer", pool.get_used_size_current() == 0);

  constexpr size_t threshold = 1 << 20;
  const oneapi::memory_pool keeping(queue, sycl::usm::alloc::device,
                                    oneapi::properties{oneapi::initial_threshold(threshold)});
  if (std::getenv("UR_ADAPTERS_FORCE_LOAD") != nullptr) // Intel's v2 does not give it back
    expect("a pool has the threshold that it was made with", keeping.get_threshold() == threshold);
#else
  skip("this release has no asynchronous allocation");
#endif
}

void memoryExport() {
#ifdef SYCL_EXT_ONEAPI_MEMORY_EXPORT
  constexpr auto asFile = oneapi::external_mem_handle_type::opaque_fd;
  const sycl::queue queue;
  void* memory = oneapi::alloc_exportable_device_mem(0, 1 << 20, asFile, queue);
  struct stat file{};
  expect("an open file", fstat(oneapi::export_device_mem_handle<asFile>(memory, queue), &file) == 0);
  oneapi::free_exportable_memory(memory, queue);
#else
  skip("this release has no memory export");
#endif
}

void compositeDevice() {
  const sycl::device tile;
  if (!tile.has(sycl::aspect::ext_oneapi_is_component))
    return skip("the hierarchy is not COMBINED, or the card has no tiles");
  const sycl::device card = tile.get_info<oneapi::info::device::composite_device>();
  const auto tiles = card.get_info<oneapi::info::device::component_devices>();
  expect("the card has the tile",
         card.has(sycl::aspect::ext_oneapi_is_composite) && tiles.size() == 2 && tiles[0] == tile);
  sycl::queue queue{sycl::context(card), card};
  UsmArray<int> value(queue, 1);
  queue.single_task([at = value.data()] { *at = 8; });
  expectEqual("a kernel on the card", value.read(), {8});
}

void largeAllocation() {
  constexpr size_t size = size_t{5} << 30;
  sycl::queue queue = inOrderQueue();
  if (queue.get_device().get_info<sycl::info::device::max_mem_alloc_size>() < size)
    return skip("the limit on one allocation is not relaxed");
  const UsmArray<char> memory(queue, size);
  char last = 0;
  queue.single_task([at = memory.data()] { at[size - 1] = 3; });
  queue.copy(memory.data() + size - 1, &last, 1).wait();
  expect("a kernel reaches its end", last == 3);
}

const Sections extensions{{"rows", rows},
                          {"profiling-tags", profilingTags},
                          {"priorities", priorities},
                          {"virtual-memory", virtualMemory},
                          {"root-group", rootGroup},
                          {"graph-replay", graphReplay},
                          {"graph-branches", graphBranches},
                          {"graph-of-buffers", graphOfBuffers},
                          {"graph-update", graphUpdate},
                          {"graph-between-cards", graphBetweenCards},
                          {"async-allocation", asyncAllocation},
                          {"memory-export", memoryExport},
                          {"composite-device", compositeDevice},
                          {"large-allocation", largeAllocation}};

} // namespace
} // namespace zesim::sycltest
