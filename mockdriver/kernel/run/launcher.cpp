#include "mockdriver/kernel/run/group.h"
#include "mockdriver/kernel/run/thread_pool.h"
#include "support/text.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <xmmintrin.h>

namespace zesim::kernel {
namespace {

/// About a tenth of a millisecond, in the units of Code::cost. Less than that is not worth waking a thread for.
constexpr double workForOneThread = 1 << 20;
constexpr uint64_t chunksPerThread = 16;
constexpr uint64_t maxSpareStorage = 16 * MiB;

/// Programs built with fast math flush subnormal numbers to zero on their own threads. Kernels must not inherit that.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() { _mm_setcsr(_MM_MASK_MASK | (saved_ & _MM_EXCEPT_MASK)); }
  ~DefaultFloatingPoint() { _mm_setcsr(saved_); }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

private:
  unsigned saved_ = _mm_getcsr();
};

/// Kept between launches so that a small launch allocates nothing. Nobody waits for the lock, which a fork could have
/// left held.
struct {
  std::mutex mutex;
  std::array<Group*, 64> groups{};
  size_t count = 0;
} spares;

std::unique_ptr<Group> takeGroup(Run& run) {
  std::unique_ptr<Group> group;
  if (const std::unique_lock lock(spares.mutex, std::try_to_lock); lock && spares.count > 0)
    group.reset(spares.groups[--spares.count]);
  if (group == nullptr)
    group = std::make_unique<Group>();
  group->join(run);
  return group;
}

void putBack(std::unique_ptr<Group> group) {
  group->leave();
  const std::unique_lock lock(spares.mutex, std::try_to_lock);
  if (lock && spares.count < spares.groups.size() && group->storageBytes() <= maxSpareStorage)
    spares.groups[spares.count++] = group.release();
}

bool abandoned(const Run& run) {
  return run.launch.abandon != nullptr && run.launch.abandon->load(std::memory_order_relaxed);
}

/// After a fault, the work-groups below it still run. Then the fault that is reported does not depend on timing.
bool wanted(const Run& run, uint64_t number) {
  return number < run.groups && number < run.faultedGroup.load(std::memory_order_relaxed) && !abandoned(run);
}

void runInChunks(Run& run, uint64_t chunk) {
  std::unique_ptr<Group> group = takeGroup(run);
  for (uint64_t first = run.nextGroup.fetch_add(chunk); wanted(run, first); first = run.nextGroup.fetch_add(chunk)) {
    for (uint64_t number = first; number < first + chunk && wanted(run, number); ++number) {
      group->start(number);
      group->advance();
    }
  }
  putBack(std::move(group));
}

/// A work-group that polls in vain is set aside, since what it waits for may be one that has not started.
void runPolling(Run& run) {
  std::vector<std::unique_ptr<Group>> waiting;
  std::unique_ptr<Group> idle;
  while (!abandoned(run)) {
    bool started = false;
    while (waiting.size() < maxConcurrentGroups && wanted(run, run.nextGroup.load())) {
      const uint64_t number = run.nextGroup++;
      if (!wanted(run, number))
        break;
      started = true;
      idle = idle != nullptr ? std::move(idle) : takeGroup(run);
      idle->start(number);
      if (idle->advance() == Group::Progress::Waiting)
        waiting.push_back(std::exchange(idle, nullptr));
    }
    if (waiting.empty() || run.faultedGroup != Run::noGroup)
      break;
    for (std::unique_ptr<Group>& group : waiting)
      if (group->advance() == Group::Progress::Ended)
        putBack(std::exchange(group, nullptr));
    if (std::erase(waiting, nullptr) == 0 && !started)
      std::this_thread::yield();
  }
  if (idle != nullptr)
    putBack(std::move(idle));
  for (std::unique_ptr<Group>& group : waiting)
    putBack(std::move(group));
}

void work(Run& run, uint64_t chunk) noexcept {
  const DefaultFloatingPoint floatingPoint;
  try {
    if (run.executable.code.polls)
      runPolling(run);
    else
      runInChunks(run, chunk);
  } catch (...) {
    run.fail();
  }
}

} // namespace

Outcome run(const Executable& executable, const Launch& launch) {
  uint64_t groups = uint64_t{launch.groupCount[0]} * launch.groupCount[1];
  if (__builtin_mul_overflow(groups, launch.groupCount[2], &groups) || groups > INT64_MAX)
    groups = INT64_MAX; // more than could ever be run
  const uint64_t items = uint64_t{launch.groupSize[0]} * launch.groupSize[1] * launch.groupSize[2];
  if (groups == 0 || items == 0)
    return {};

  const double shares =
      static_cast<double>(groups) * static_cast<double>(items * executable.code.cost) / workForOneThread;
  const uint64_t threads = std::min(groups, static_cast<uint64_t>(std::clamp<double>(shares, 1, processorCount())));
  Run shared{.executable = executable, .launch = launch, .groups = groups, .threads = threads};
  shared.checks.enable(launch.checks);
  if (threads == 1) {
    work(shared, groups);
  } else {
    const uint64_t chunk = std::max<uint64_t>(groups / (threads * chunksPerThread), 1);
    runWithHelpers(static_cast<unsigned>(threads - 1), [&shared, chunk] { work(shared, chunk); });
  }
  if (shared.failure)
    std::rethrow_exception(shared.failure);

  // How far the work-groups above a faulted one got depends on timing, so nothing of theirs is told.
  Outcome outcome;
  for (auto& [kind, first] : shared.noted)
    if (first.group <= shared.faultedGroup)
      outcome.faults.push_back(std::move(first.fault));
  if (shared.fault)
    outcome.faults.push_back(std::move(*shared.fault));
  for (const auto& [number, text] : shared.printed)
    if (number <= shared.faultedGroup)
      outcome.printed += text;
  shared.checks.finish(outcome);
  return outcome;
}

} // namespace zesim::kernel
