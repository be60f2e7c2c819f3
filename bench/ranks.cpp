// What it costs to share a machine with other processes.

#include "bench/compare.h"
#include "bench/session.h"
#include "mockdriver/report/options.h"
#include "mockdriver/report/run_journal.h"
#include "support/text.h"

#include <unistd.h>

#include <cstdio>

namespace zesim::bench {
namespace {

constexpr const char* node = "version: 1\ndevices: [{name: gpu, model: max-1550, count: 6, memory: 1 GiB}]";

/// As a process under `zesim run` has it.
Session simulateIn(const report::RunJournal& run) {
  for (const auto& [name, value] : report::environmentFor({.journalDirectory = run.directory()}))
    setenv(name.c_str(), value.c_str(), 1);
  return simulate(node);
}

/// Ranks that hold memory on the first two tiles until this process ends. On the second they once held so much that
/// every allocation there must add up what all of them have.
void startRanks(const Session& session, int count) {
  int ready[2], alive[2];
  if (pipe(ready) != 0 || pipe(alive) != 0)
    throw std::runtime_error("cannot make a pipe");
  for (char byte = 0; count-- > 0; std::ignore = read(ready[0], &byte, 1))
    if (fork() == 0) {
      close(alive[1]);
      check(session.memoryTable.pfnFree(session.context, session.allocate(512 * MiB, 1)));
      session.allocate(MiB, 0);
      session.allocate(MiB, 1);
      std::ignore = write(ready[1], &byte, 1);
      std::ignore = read(alive[0], &byte, 1);
      _exit(0);
    }
}

Body allocateAndFree(const Session& session, size_t tile = 0) {
  return [&, tile](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state)
      check(session.memoryTable.pfnFree(session.context, session.allocate(4096, tile)));
  };
}

Body fillAndWait(const Session& session) {
  return [&, memory = session.allocate(64), list = session.newList()](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      check(session.listTable.pfnAppendMemoryFill(list, memory, "x", 1, 64, nullptr, 0, nullptr));
      check(session.listTable.pfnHostSynchronize(list, UINT64_MAX));
    }
  };
}

int run(int argc, char** argv) {
  const Session withoutRun = simulate(node);
  const report::RunJournal job, lone;
  const Session amongRanks = simulateIn(job);
  startRanks(amongRanks, 11);
  const Session alone = simulateIn(lone); // after the forks, which would join this machine too

  compare("allocate and free, 12 ranks", allocateAndFree(amongRanks), "alone", allocateAndFree(alone), 2);
  compare("allocate and free, 12 ranks, tile once full", allocateAndFree(amongRanks, 1), "alone",
          allocateAndFree(alone), 2);
  compare("allocate and free, shared ledger", allocateAndFree(alone), "private ledger", allocateAndFree(withoutRun),
          1.05);
  compare("fill and wait, shared ledger", fillAndWait(alone), "private ledger", fillAndWait(withoutRun), 1.05);
  return runComparisons(argc, argv);
}

} // namespace
} // namespace zesim::bench

int main(int argc, char** argv) {
  const int status = zesim::bench::run(argc, argv);
  std::fflush(stdout);
  std::_Exit(status); // without the reports of what was never freed
}
