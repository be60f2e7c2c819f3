// What ten times the findings, tests, processes and commands cost a `zesim run` that writes every kind of output.
// With arguments, this is the program that it runs.

#include "bench/growth.h"
#include "bench/session.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <fcntl.h>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <utility>

namespace zesim::bench {
namespace {

constexpr size_t placeCount = 100;

/// Functions that differ only in being at other addresses.
template <size_t number>
struct Place {
  [[gnu::noinline]] static void destroy(const Session& session, ze_command_list_handle_t list) {
    [[maybe_unused]] static volatile ze_result_t result; // prevents a tail call, and the merging of equal functions
    result = session.listTable.pfnDestroy(list);
  }
};

template <size_t... numbers>
constexpr auto placesOf(std::index_sequence<numbers...>) {
  return std::array{&Place<numbers>::destroy...};
}
constexpr auto places = placesOf(std::make_index_sequence<placeCount>());

/// Each pair of places is a cause of its own.
void destroyTwice(const Session& session, size_t pair) {
  ze_command_list_handle_t list = session.newList();
  places.at(pair / placeCount)(session, list);
  places.at(pair % placeCount)(session, list);
}

struct Workload {
  size_t size;
  void (*step)(const Session& session, size_t index);
};

const std::map<std::string, Workload> workloads = {
    {"Distinct findings", {1000, destroyTwice}},
    {"Tests with one mistake",
     {1000,
      [](const Session& session, size_t index) {
        setenv("PYTEST_CURRENT_TEST", ("test_" + std::to_string(index)).c_str(), 1);
        destroyTwice(session, 0);
      }}},
    {"Processes with one mistake",
     {100,
      [](const Session& session, size_t index) {
        const pid_t child = index == 0 ? -1 : fork(); // the first reads the symbols for all
        if (child <= 0)
          destroyTwice(session, 0);
        if (child == 0)
          _exit(0);
        if (child > 0)
          waitpid(child, nullptr, 0);
      }}},
    {"Commands on the timeline",
     {5000,
      [](const Session& session, size_t) {
        static ze_command_list_handle_t list = session.newList();
        static void* memory = session.allocate(64);
        const char pattern = 0;
        check(session.listTable.pfnAppendMemoryFill(list, memory, &pattern, 1, 64, nullptr, 0, nullptr));
        check(session.listTable.pfnHostSynchronize(list, UINT64_MAX));
      }}},
};

/// Of the command and all its descendants.
Cost costOfRun(const std::string& workload, size_t size) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe"), count = std::to_string(size);
  const char* words[] = {ZESIM_COMMAND,    "run",         "-t",        "single",  "--fail-on", "never", "--report",
                         "/dev/null",      "--junit",     "/dev/null", "--trace", "/dev/null", "--",    self.c_str(),
                         workload.c_str(), count.c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  if (posix_spawn(&child, words[0], &actions, nullptr, const_cast<char**>(words), environ) != 0 ||
      wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error("zesim run failed");
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) / 1024};
}

} // namespace
} // namespace zesim::bench

int main(int argc, char** argv) {
  using namespace zesim::bench;
  if (argc == 3 && workloads.contains(argv[1])) {
    const Session session(ZESIM_LIBRARY);
    for (size_t index = 0, size = std::stoul(argv[2]); index < size; ++index)
      workloads.at(argv[1]).step(session, index);
    return 0;
  }
  for (const auto& [name, workload] : workloads)
    printGrowth(name, workload.size, [&name = name](size_t size) { return costOfRun(name, size); });
}
