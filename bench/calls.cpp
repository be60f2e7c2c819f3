// The time of single calls, with every check on. ZESIM_NULL_DRIVER may name Level Zero's libze_null.so as the peer.

#include "bench/compare.h"
#include "bench/session.h"
#include "support/text.h"

#include <cstring>
#include <optional>
#include <span>

namespace zesim::bench {
namespace {

using Work = Body (*)(const Session&);

Body peerQuery(const Session& session) {
  return [&](benchmark::State& state) {
    ze_bool_t answer = 0;
    for ([[maybe_unused]] auto iteration : state)
      check(session.deviceTable.pfnCanAccessPeer(session.devices.front(), session.devices.back(), &answer));
  };
}

Body propertyQuery(const Session& session) {
  return [&](benchmark::State& state) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    for ([[maybe_unused]] auto iteration : state)
      check(session.deviceTable.pfnGetProperties(session.devices.back(), &properties));
  };
}

Body copyOf(const Session& session, size_t size) {
  void *to = session.allocate(size), *from = session.allocate(size, session.devices.size() - 1);
  ze_command_list_handle_t list = session.newList();
  for (void* memory : {to, from})
    check(session.listTable.pfnAppendMemoryFill(list, memory, "x", 1, size, nullptr, 0, nullptr));
  check(session.listTable.pfnHostSynchronize(list, UINT64_MAX));
  return [=, &session](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      check(session.listTable.pfnAppendMemoryCopy(list, to, from, size, nullptr, 0, nullptr));
      check(session.listTable.pfnHostSynchronize(list, UINT64_MAX));
    }
  };
}

Body smallCopy(const Session& session) {
  return copyOf(session, 64);
}

Body allocateAndFree(const Session& session) {
  return [&](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state)
      check(session.memoryTable.pfnFree(session.context, session.allocate(4096)));
  };
}

std::string meshOf(int cards) {
  return "version: 1\ndevices: [{name: gpu, model: arc-a770, count: " + std::to_string(cards) +
         "}]\nlinks: [{mesh: gpu}]";
}

int run(int argc, char** argv) {
  const Session two = simulate(meshOf(2)), many = simulate(meshOf(256)), crowded = simulate(meshOf(2));
  std::optional<Session> null;
  if (const char* path = std::getenv("ZESIM_NULL_DRIVER"))
    null.emplace(path);
  for (int i = 0; i < 100'000; ++i)
    (i < 10 ? two : crowded).allocate(4096);

  const struct {
    const char* name;
    Work work;
    double goal;
  } calls[] = {{"peer query", peerQuery, 0.25},
               {"property query", propertyQuery, 0.25},
               {"64-byte copy and wait", smallCopy, 2},
               {"allocate and free", allocateAndFree, 2}};
  for (const auto& [name, work, goal] : calls)
    compare(name, work(two), "null driver", null ? work(*null) : Body(), goal);
  for (const auto& [name, work, goal] : std::span(calls).subspan(2))
    compare(name + std::string(", 100,000 allocations"), work(crowded), "10 allocations", work(two), 1.5);
  for (const auto& [name, work, goal] : calls)
    compare(name + std::string(", 256 devices"), work(many), "2 devices", work(two), 1.5);

  std::vector<char> to(256 * MiB, 1), from(256 * MiB, 2);
  const Body plainCopy = [&](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state)
      benchmark::DoNotOptimize(std::memcpy(to.data(), from.data(), to.size()));
  };
  compare("256 MiB copy", copyOf(two, to.size()), "memcpy", plainCopy, 1.1);

  const int status = runComparisons(argc, argv);
  std::fflush(stdout);
  std::_Exit(status); // without the reports of what was never freed
}

} // namespace
} // namespace zesim::bench

int main(int argc, char** argv) {
  return zesim::bench::run(argc, argv);
}
