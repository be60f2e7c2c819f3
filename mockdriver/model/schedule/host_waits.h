#pragma once

#include "mockdriver/model/schedule/executor.h"

namespace zesim::model {

inline constexpr uint64_t waitForever = UINT64_MAX;

/// Another process cannot wake this one, so events shared with it are polled.
inline constexpr std::chrono::microseconds sharedEventTick{500};

/// Whether this thread is running a host function of the program's.
ZESIM_THREAD_LOCAL inline bool inHostFunction = false;

/// Something that a host thread is waiting for. Exactly one of `event`, `stream` and `memory` is set.
struct HostWait {
  EventUse event;
  std::shared_ptr<Stream> stream;
  uint64_t lastNumber = 0; ///< in `stream`
  const Allocation* memory = nullptr;

  Site site;
  bool needsOtherProcess = false;
  int thread = 0; ///< set once it sleeps
  /// The version of the pending work when it last found that only the host could end it.
  std::optional<uint64_t> stuckAt;
  std::optional<uint64_t> standstill; ///< the stamp that its last look for a deadlock saw
  Clock::time_point nextLook;
};

bool isOver(const HostWait& wait);

/// Waits with a time-out, one after another, that have all ended without what they waited for.
struct VainPolls {
  HostWait latest;
  uint64_t count = 0;
  Clock::time_point endedAt;
};

/// The host's waits: they run what they need, time out, and notice when they can never end. Each may drop the lock.
///
/// A wait without a time-out runs commands on its own thread. Any other hands long ones to the executor's, so that a
/// kernel that spins on host memory cannot keep the host from writing it.
class HostWaits {
public:
  HostWaits(Core& core, PendingWork& work, Executor& executor, const Dice& dice)
      : core_(core), work_(work), executor_(executor), dice_(dice) {}

  /// Each gives SUCCESS, NOT_READY or DEVICE_LOST. A time-out of 0 polls.
  ze_result_t wait(Object& event, std::shared_ptr<Signal> signal, uint64_t timeoutNs);
  ze_result_t wait(Stream& stream, uint64_t timeoutNs);

  /// For a blocking free: waits for the commands that have pinned the memory. A possible user may be waiting for the
  /// caller, so one is left pending at a standstill, or after a while if only paging lets it in.
  void finishUsersOf(const Allocation& allocation);

  std::span<HostWait* const> blocked() const { return blocked_; }
  const VainPolls& vainPolls() const { return vainPolls_; }
  /// Notes a wait's result among those, and returns it.
  ze_result_t ended(HostWait&& wait, uint64_t timeoutNs, ze_result_t result);

  /// In the child of a fork.
  void forked() { blocked_.clear(); }

private:
  ze_result_t wait(HostWait& wait, uint64_t timeoutNs) ZESIM_NEEDS_LOCK;
  Command* runnableFor(HostWait& wait, Search& search);
  /// One that leads to a host function, which might wake a thread; null if there is none.
  Command* runnableForHostFunction(Search& search);
  void runPagingUsersOf(const Allocation& allocation) ZESIM_NEEDS_LOCK;
  /// For a wait that only the host can end: notes that, and says whether nothing has moved since its last look.
  bool isAtStandstill(HostWait& wait, Clock::time_point now) ZESIM_NEEDS_LOCK;
  /// Changes whenever anything happens. Nothing if some thread or command could still act.
  std::optional<uint64_t> standstillStamp(const HostWait& asking) const ZESIM_NEEDS_LOCK;
  /// For a wait that only another process can end: tells the others, and gives those that can never do so either.
  std::vector<node::Tenant> deadlockedWithOthers(HostWait& wait, Clock::time_point now) ZESIM_NEEDS_LOCK;
  /// Lets one of the commands that the search found behind a stall go by it, with a warning. False if none may.
  bool overtakeGate(const Search& search);
  void warnOfParentsWork(std::string_view name) const;

  Core& core_;
  PendingWork& work_;
  Executor& executor_;
  const Dice& dice_;
  std::vector<HostWait*> blocked_;
  VainPolls vainPolls_;
  bool hasOvertaken_ = false;        ///< the warning has been given, so the next gate needs no standstill
  std::optional<uint64_t> gaveUpAt_; ///< the version at which a blocking free last left possible users pending
};

} // namespace zesim::model
