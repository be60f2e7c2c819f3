#include "mockdriver/kernel/floating_point.h"
#include "mockdriver/kernel/run/group.h"
#include "mockdriver/kernel/run/thread_pool.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

namespace zesim::kernel {
namespace {

/// About a tenth of a millisecond, in the units of Code::cost. Less than that is not worth waking a thread for.
constexpr double workForOneThread = 1 << 20;
constexpr uint64_t chunksPerThread = 16;
constexpr uint64_t maxSpareStorage = 16 * MiB;
/// To clear this much new memory takes about as long as a batch's part of Group::advance.
constexpr uint64_t bytesWorthATurn = 32;
static_assert(std::has_single_bit(maxConcurrentGroups), "the room for work-groups doubles up to it");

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
  group->join(run, run.executable);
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
  const Upgrade* upgrade = run.upgrade;
  for (uint64_t first = run.nextGroup.fetch_add(chunk); wanted(run, first); first = run.nextGroup.fetch_add(chunk)) {
    for (uint64_t number = first; number < first + chunk && wanted(run, number); ++number) {
      if (upgrade != nullptr && std::chrono::steady_clock::now() >= upgrade->due) {
        group->leave();
        group->join(run, std::exchange(upgrade, nullptr)->compile());
      }
      group->start(number);
      group->advance();
    }
  }
  putBack(std::move(group));
}

/// One thread's work-groups, for a kernel that polls. One that has polled for a while is set aside, since what it waits
/// for may be one that has not started. It may also just be long, so room for more is made only while none ends.
class PollingGroups {
public:
  explicit PollingGroups(Run& run) : run_(run) {}

  void runAll() {
    while (!abandoned(run_)) {
      fillRoom();
      if (waiting_.empty() || run_.faultedGroup != Run::noGroup)
        break;
      if (advanceEach())
        continue;
      if (room_ == maxConcurrentGroups || !wanted(run_, run_.nextGroup))
        std::this_thread::yield();
      else if (!advanceOldest())
        room_ *= 2;
    }
    if (idle_ != nullptr)
      putBack(std::move(idle_));
    for (std::unique_ptr<Group>& group : waiting_)
      putBack(std::move(group));
  }

private:
  void fillRoom() {
    while (waiting_.size() < room_ && wanted(run_, run_.nextGroup)) {
      const uint64_t number = run_.nextGroup++;
      if (!wanted(run_, number))
        break;
      idle_ = idle_ != nullptr ? std::move(idle_) : takeGroup(run_);
      idle_->start(number);
      if (idle_->advance() == Group::Progress::Waiting)
        waiting_.push_back(std::move(idle_));
    }
  }

  /// These two return whether a work-group has ended.
  bool advanceEach() {
    for (std::unique_ptr<Group>& group : waiting_)
      if (group->advance() == Group::Progress::Ended)
        putBack(std::exchange(group, nullptr));
    return std::erase(waiting_, nullptr) != 0;
  }

  /// Gives it about the time that it would take to make the memory of twice the room.
  bool advanceOldest() {
    for (uint64_t turns = room_ * waiting_[0]->bytesPerBatch() / bytesWorthATurn; turns > 0 && !abandoned(run_);
         --turns) {
      if (waiting_[0]->advance() == Group::Progress::Ended) {
        putBack(std::move(waiting_[0]));
        waiting_.erase(waiting_.begin());
        return true;
      }
    }
    return false;
  }

  Run& run_;
  std::vector<std::unique_ptr<Group>> waiting_; ///< oldest first
  std::unique_ptr<Group> idle_;
  size_t room_ = 1;
};

void work(Run& run, uint64_t chunk) noexcept {
  const DefaultFloatingPoint floatingPoint;
  try {
    if (run.executable.code.polls)
      PollingGroups(run).runAll();
    else
      runInChunks(run, chunk);
  } catch (...) {
    run.fail();
  }
}

std::unique_ptr<Watch> makeWatch(const Code& code, const Launch& launch) {
  auto watch = std::make_unique<Watch>();
  for (const FollowedPointer& pointer : code.followedPointers)
    if (pointer.written)
      watch->writtenPointers.push_back(pointer.valueIn(launch.arguments));
  return watch;
}

} // namespace

Outcome run(const Executable& executable, const Launch& launch, const Upgrade* upgrade) {
  uint64_t groups = uint64_t{launch.groupCount[0]} * launch.groupCount[1];
  if (__builtin_mul_overflow(groups, launch.groupCount[2], &groups) || groups > INT64_MAX)
    groups = INT64_MAX; // more than could ever be run
  const uint64_t items = uint64_t{launch.groupSize[0]} * launch.groupSize[1] * launch.groupSize[2];
  if (groups == 0 || items == 0)
    return {};

  const double shares =
      static_cast<double>(groups) * static_cast<double>(items * executable.code.cost) / workForOneThread;
  const uint64_t threads = std::min(groups, static_cast<uint64_t>(std::clamp<double>(shares, 1, processorCount())));
  Run shared{.executable = executable, .launch = launch, .groups = groups, .threads = threads, .upgrade = upgrade};
  shared.checks.enable(launch.checks);
  if (launch.checks.has(Check::Strict))
    shared.watch = makeWatch(executable.code, launch);
  if (threads == 1) {
    work(shared, groups);
  } else {
    const uint64_t chunk = std::max<uint64_t>(groups / (threads * chunksPerThread), 1);
    runWithHelpers(static_cast<unsigned>(threads - 1), [&shared, chunk] { work(shared, chunk); });
  }
  if (shared.failure)
    std::rethrow_exception(shared.failure);

  // How far the work-groups above a faulted one got depends on timing, so nothing of theirs is told.
  Outcome outcome{.polls = executable.code.polls};
  if (const Watch* watch = shared.watch.get();
      watch != nullptr && !watch->hasUse && !watch->escapes.empty() && !shared.fault)
    outcome.faults.push_back(watch->escapes.begin()->second);
  for (auto& [kind, first] : shared.noted)
    if (first.group <= shared.faultedGroup && !(shared.fault && shared.fault->kind == kind))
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
