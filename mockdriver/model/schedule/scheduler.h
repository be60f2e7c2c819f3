#pragma once

#include "mockdriver/model/schedule/pending_work.h"

#include <condition_variable>
#include <functional>

namespace zesim::host {
class Workers;
}

namespace zesim::model {

/// Something that a host thread is waiting for. Exactly one of `event`, `stream` and `memory` is set.
struct HostWait {
  EventUse event;
  std::shared_ptr<Stream> stream;
  uint64_t position = 0; ///< in `stream`
  const Allocation* memory = nullptr;

  Site site;
  pid_t thread = 0; ///< set once it sleeps
  /// The graph's version when it last found that only the host could end it, and that it would wait for ever.
  std::optional<uint64_t> stuckAt;
  std::optional<uint64_t> standstill; ///< the stamp that its last look for a deadlock saw
  std::chrono::steady_clock::time_point nextLook;
};

inline constexpr uint64_t waitForever = UINT64_MAX;

/// Decides when commands run and on which thread. Every member needs the machine's lock, and may drop it for a while.
///
/// A wait without a time-out runs what it needs on its own thread. Everything else hands long commands to worker
/// threads, so that a kernel that spins on host memory cannot keep the host from writing it.
class Scheduler {
public:
  explicit Scheduler(Machine& machine);
  /// Called without the lock. Waits for commands that are running.
  ~Scheduler();

  void submit(Stream& stream, RecordedCommand step, std::shared_ptr<Object> list = nullptr);
  /// Ends a call that submitted: runs what the schedule, or a synchronous stream, wants run now.
  ze_result_t submitted(Stream& stream);
  void signalFromHost(Signal& signal);

  /// Each gives SUCCESS, NOT_READY or DEVICE_LOST. A time-out of 0 polls.
  ze_result_t wait(Object& event, std::shared_ptr<Signal> signal, uint64_t timeoutNs);
  ze_result_t wait(Stream& stream, uint64_t timeoutNs);
  /// For a blocking free: waits for the commands that name the memory, and runs the kernels that might reach it.
  void finishUsersOf(const Allocation& allocation);
  /// For a deferred free: keeps the memory until the kernels that might reach it have finished.
  void holdForIndirectUsers(Allocation& allocation);
  /// Runs the commands that use the object, as far as they need nothing from the host. Says where one was appended.
  std::optional<Site> runUsersOf(const Object& object);
  /// Runs the barriers, waits and signals at the front of the stream that have no work left before them.
  void runTrailingMarkers(Stream& stream);

  /// Waits until no other thread is running a command that names the memory.
  void waitForRunningUsersOf(const Allocation& allocation);

  /// A pending command that matches; null if there is none.
  Command* findPending(const std::function<bool(const Command&)>& matches) const;
  Command* findUser(const Allocation& allocation, const Card* on = nullptr) const;
  Command* findUser(const Object& object) const;

  std::span<HostWait* const> hostWaits() const { return hostWaits_; }

  /// In the child of a fork, which has none of the parent's other threads.
  void forked();

  PendingWork graph;
  std::atomic<bool> stopping = false; ///< the machine is being torn down; running kernels watch this

private:
  using Clock = std::chrono::steady_clock;
  /// Another process cannot wake this one, so events shared with it are polled.
  static constexpr std::chrono::microseconds sharedEventTick{500};

  ze_result_t wait(HostWait& wait, uint64_t timeoutNs);
  Command* runnableFor(HostWait& wait, Search& search);
  Command* runnableForAny(const std::function<bool(const Command&)>& matches, Search& search);
  /// For a wait that only the host can end: notes that, and says whether nothing has moved since its last look.
  bool isDeadlocked(HostWait& wait, Clock::time_point now);
  /// Changes whenever anything happens. Nothing if some thread or command could still act.
  std::optional<uint64_t> standstillStamp() const;

  void runHere(Command& command, bool hostMayWatch = false);
  /// Runs a short command here. Hands a long one to a worker and waits for it, but no later than `patience`.
  void start(Command& command, Clock::time_point patience, bool hostMayWatch = false);
  void runIndirectUsersOf(const Allocation& allocation);
  void followSchedule();
  /// Runs overdue commands, on the ticker's thread. Returns the time until the next tick.
  std::optional<Clock::duration> tick();

  void sleepUntil(Clock::time_point time);
  void announceChange();
  host::Workers& workers();

  Machine& machine_;
  std::function<uint64_t()> random_; ///< only under the random schedule
  std::vector<HostWait*> hostWaits_;
  size_t running_ = 0, sleepers_ = 0;
  uint64_t versionAtLastTick_ = 0;
  std::unique_ptr<std::condition_variable> changed_;
  std::unique_ptr<host::Workers> workers_;
};

} // namespace zesim::model
