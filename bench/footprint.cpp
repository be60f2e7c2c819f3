// What the simulator costs a process: time and memory to start, memory for allocations, and the checker's over time.

#include "bench/session.h"
#include "support/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <span>

namespace zesim::bench {
namespace {

double residentMiB() {
  uint64_t pages = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  return static_cast<double>(resident) * static_cast<double>(sysconf(_SC_PAGESIZE)) / MiB;
}

void print(std::string_view what, double value, std::string_view unit, double goal) {
  fmt::print("{:<54} {:>7.1f} {:<3}  goal under {}: {}\n", what, value, unit, goal, value < goal ? "met" : "MISSED");
}

/// Copies between ever-changing ranges on two lists, with no wait, so that the checker can settle nothing.
void submitCopies(const Session& session, std::span<const ze_command_list_handle_t> lists, char* memory, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    char* region = memory + i % lists.size() * MiB + i * 128 % MiB / 128 * 128;
    check(session.listTable.pfnAppendMemoryCopy(lists[i % lists.size()], region, region + 64, 64, nullptr, 0, nullptr));
  }
}

int run() {
  setenv("ZESIM_TOPOLOGY", "aurora", 1);
  double before = residentMiB();
  const auto start = std::chrono::steady_clock::now();
  const Session session(ZESIM_LIBRARY);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  print("aurora: load the library, enumerate, make a context", elapsed.count(), "ms", 20);
  print("aurora: memory for that", residentMiB() - before, "MiB", 20);

  before = residentMiB();
  session.allocate(60 * GiB);
  print("60 GiB allocated and untouched", residentMiB() - before, "MiB", 150);

  const ze_command_list_handle_t lists[] = {session.newList(1), session.newList(2)};
  auto* memory = static_cast<char*>(session.allocate(2 * MiB, 1));
  submitCopies(session, lists, memory, 100'000);
  before = residentMiB();
  submitCopies(session, lists, memory, 1'000'000);
  print("growth over a million more commands", residentMiB() - before, "MiB", 1);

  std::fflush(stdout);
  std::_Exit(0); // without the reports of what was never freed
}

} // namespace
} // namespace zesim::bench

int main() {
  return zesim::bench::run();
}
