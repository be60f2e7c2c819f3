// What ten times the work costs the model and the judge of scenarios. Any quadratic path shows as a ratio near 100.

#include "bench/growth.h"
#include "bench/session.h"
#include "proof/run/runner.h"
#include "proof/steps/scenario_file.h"
#include "tests/kernel/kernel_gpu.h"
#include "tests/simulator/views.h"

#include <fmt/core.h>

namespace zesim::test {
namespace {

using bench::check;
using bench::Cost;
using bench::costOf;
using report::Schedule;
using Lists = std::vector<ze_command_list_handle_t>;

/// Some lists with an event and a word of memory each.
struct Stages : Gpu {
  Stages(size_t count, Schedule schedule) : Gpu("single", {.schedule = schedule, .grace = {}}) {
    memory = deviceMemory(0, 4 * count);
    ze_event_pool_handle_t pool = eventPool(static_cast<uint32_t>(count));
    for (uint32_t stage = 0; stage < count; ++stage) {
      lists.push_back(inOrderList());
      events.push_back(eventIn(pool, stage));
    }
  }
  void finishAll() const {
    for (ze_command_list_handle_t list : lists)
      check(finish(list));
  }

  char* memory;
  Lists lists;
  Waits events;
};

/// Each `path` reaches the leaf through other call sites.
__attribute__((noinline)) void descend(unsigned depth, size_t path, const std::function<void()>& leaf) {
  static volatile int lastTurn;
  if (depth == 0)
    return leaf();
  if (path % 2 == 0) {
    descend(depth - 1, path / 2, leaf);
    lastTurn = 0;
  } else {
    descend(depth - 1, path / 2, leaf);
    lastTurn = lastTurn + 1;
  }
}

Cost callStacks(size_t count) {
  Gpu gpu("single");
  return costOf([&] {
    for (size_t path = 0; path < count; ++path)
      descend(16, path, [&] { check(zeMemFree(gpu.context, gpu.deviceMemory(0))); });
  });
}

/// Each list waits for the one before. A gate holds the whole chain until it is built.
template <Schedule schedule>
Cost chainOfLists(size_t count) {
  Stages gpu(count, schedule);
  ze_event_handle_t gate = gpu.event();
  return costOf([&] {
    for (size_t i = 0; i < count; ++i)
      check(fill(gpu.lists[i], gpu.memory, 1, 4, gpu.events[i], {i == 0 ? gate : gpu.events[i - 1]}));
    check(zeEventHostSignal(gate));
    check(finish(gpu.lists.back()));
    gpu.finishAll();
  });
}

Cost ringOfLists(size_t count) {
  Stages gpu(count, Schedule::Late);
  Waits done(3 * count);
  for (ze_event_handle_t& event : done)
    event = gpu.event();
  return costOf([&] {
    for (size_t i = 0; i < done.size(); ++i)
      check(fill(gpu.lists[i % count], gpu.memory, 1, 4, done[i], i == 0 ? Waits{} : Waits{done[i - 1]}));
    gpu.finishAll();
  });
}

Cost listsJoined(size_t count) {
  Stages gpu(count, Schedule::Late);
  ze_command_list_handle_t last = gpu.inOrderList();
  return costOf([&] {
    for (size_t i = 0; i < count; ++i)
      check(fill(gpu.lists[i], gpu.memory + 4 * i, 1, 4, gpu.events[i]));
    check(barrier(last, nullptr, gpu.events));
    for (size_t i = 0; i < count; ++i)
      check(fill(last, gpu.memory, 2, 4));
    check(finish(last));
  });
}

Cost listsLetGoInTurn(size_t count) {
  Stages gpu(count, Schedule::Late);
  return costOf([&] {
    for (size_t i = 0; i < count; ++i)
      check(fill(gpu.lists[i], gpu.memory + 4 * i, 1, 4, nullptr, {gpu.events[i]}));
    for (ze_event_handle_t gate : gpu.events)
      check(zeEventHostSignal(gate));
    gpu.finishAll();
  });
}

/// The two lists use one allocation, as the pieces of a pool do.
Cost besideHeldList(size_t count) {
  Gpu gpu("dual-dgpu");
  ze_command_list_handle_t held = gpu.inOrderList(0), busy = gpu.inOrderList(1);
  ze_event_handle_t gate = gpu.event(), again = gpu.event();
  char* memory = gpu.hostMemory();
  return costOf([&] {
    for (size_t i = 0; i < count; ++i)
      check(fill(held, memory, 1, 4, again, {gate}));
    for (size_t i = 0; i < count; ++i) {
      check(fill(busy, memory + 4, 2, 4));
      check(finish(busy));
    }
    check(zeEventHostSignal(gate));
    check(finish(held));
  });
}

Cost contextsWithChildren(size_t count) {
  Gpu gpu("single");
  std::vector<ze_context_handle_t> contexts(count);
  for (ze_context_handle_t& context : contexts) {
    gpu.context = context = gpu.newContext(gpu.drivers.front());
    check(zeMemFree(context, gpu.deviceMemory(0)));
    check(zeCommandListDestroy(gpu.inOrderList()));
  }
  return costOf([&] {
    for (ze_context_handle_t context : contexts)
      check(zeContextDestroy(context));
  });
}

Cost blockingFreesAmongLists(size_t count) {
  Stages gpu(count, Schedule::Late);
  return costOf([&] {
    for (ze_command_list_handle_t list : gpu.lists) {
      char* memory = gpu.deviceMemory(0);
      check(fill(list, memory, 1, 4));
      check(freeWith(gpu, memory, blockingFree));
    }
  });
}

/// Stores to every second word.
struct Strided : KernelGpu {
  explicit Strided(bool kernelRaces) : KernelGpu("single", {.grace = {}, .kernelRaces = kernelRaces}) {
    check(zeKernelSetIndirectAccess(store, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
    run(store, line(1, 64), {memory});
  }

  ze_kernel_handle_t store = kernel({.parameters = {"p_i32"}, .body = R"(
      %index = OpIAdd %i64 %gid %gid
      %word = OpPtrAccessChain %p_i32 %a0 %index
      OpStore %word %c1)"});
  char* memory = deviceMemory(0, MiB);
  ze_command_list_handle_t list = inOrderList();
};

Cost deferredFreesBehindLaunches(size_t count) {
  Strided gpu(false);
  return costOf([&] {
    for (size_t i = 0; i < count; ++i) {
      char* memory = gpu.deviceMemory(0);
      check(gpu.append(gpu.list, gpu.store, line(1, 64), {memory}));
      check(freeWith(gpu, memory, deferredFree));
    }
    check(finish(gpu.list));
  });
}

Cost pendingLaunchesWithRaces(size_t count) {
  Strided gpu(true);
  return costOf([&] {
    for (size_t i = 0; i < count; ++i)
      check(gpu.append(gpu.list, gpu.store, line(1024, 64), {gpu.memory + 4 * (i % 3)}));
    check(finish(gpu.list));
  });
}

Cost mappingsInOneReservation(size_t count) {
  Gpu gpu("single");
  Reserved reserved(gpu, count);
  ze_command_list_handle_t list = gpu.inOrderList();
  return costOf([&] {
    for (size_t i = 0; i < count; ++i)
      check(fill(list, reserved.map(i, 1, reserved.physical(1)), 1, 4));
    check(finish(list));
    for (size_t i = 0; i < count; ++i)
      reserved.unmap(i, 1);
  });
}

Cost scenarioSteps(size_t count) {
  std::string text = "version: 1\ndevices: [{name: gpu, model: arc-a770, count: 2}]\nlinks: [{mesh: gpu}]\nsteps:\n"
                     "- {do: start, pooling: false}\n- {do: context, name: c, devices: [gpu0, gpu1]}\n";
  for (size_t i = 0; i < count; ++i)
    text += fmt::format("- {{do: allocate, name: m{0}, device: gpu{1}, size: 64 B}}\n- {{do: copy, device: gpu{1}, "
                        "from: m0, to: m{0}}}\n",
                        i + 1, i % 2);
  text.insert(text.find("- {do: allocate"), "- {do: allocate, name: m0, device: gpu0, size: 64 B}\n");
  for (size_t i = 0; i < count; ++i)
    text += fmt::format("- {{do: free, name: m{}}}\n", i + 1);
  return costOf([&] {
    if (!proof::run(proof::parseScenario(text, "growth.yaml")).failures.empty())
      throw std::runtime_error("the scenario failed");
  });
}

} // namespace
} // namespace zesim::test

int main() {
  using namespace zesim::test;
  using zesim::bench::printGrowth;
  printGrowth("distinct call stacks", 1000, callStacks);
  printGrowth("a chain of lists", 1000, chainOfLists<Schedule::Late>);
  printGrowth("a chain of lists, eager", 1000, chainOfLists<Schedule::Eager>);
  printGrowth("a chain of lists, random", 1000, chainOfLists<Schedule::Random>);
  printGrowth("three rounds of a ring of lists", 300, ringOfLists);
  printGrowth("lists joined by one barrier", 1000, listsJoined);
  printGrowth("held lists, let go in turn", 1000, listsLetGoInTurn);
  printGrowth("work beside a held list", 1000, besideHeldList);
  printGrowth("contexts", 1000, contextsWithChildren);
  printGrowth("blocking frees among many lists", 1000, blockingFreesAmongLists);
  printGrowth("deferred frees behind pending launches", 300, deferredFreesBehindLaunches);
  printGrowth("pending launches with --kernel-races", 10, pendingLaunchesWithRaces);
  printGrowth("mappings in one reservation", 90, mappingsInOneReservation);
  printGrowth("a scenario's allocations, copies and frees", 200, scenarioSteps);
}
