#pragma once

#include "mockdriver/model/schedule/host_waits.h"

namespace zesim::model {

/// Decides when commands run that nothing waits for: by the schedule, and when their grace period ends. Every member
/// needs the machine's lock, and all but `submit` may drop it for a while.
class Scheduler {
public:
  explicit Scheduler(Memory& memory);
  /// Called without the lock. Waits for commands that are running.
  void stop() { executor_.stop(); }

  /// The caller has checked the command's operands and objects, and has kept the lock since.
  void submit(Stream& stream, RecordedCommand&& recorded, std::shared_ptr<Object> list = nullptr);
  /// Ends a call that submitted: runs what the schedule, or a synchronous stream, wants run now.
  ze_result_t submitted(Stream& stream);
  void signalFromHost(Signal& signal);

  /// Runs the object's users as far as they need nothing from the host. Calls `beforeFirst` if there is such a user.
  void runUsersOf(const Object& object, const std::function<void(const Command&)>& beforeFirst);
  /// Runs the stream's barriers, waits and signals that have no work left to follow.
  void runTrailingMarkers(Stream& stream);

  /// In the child of a fork, which leaves the pending commands to its parent.
  void forked();

  Core& core;
  PendingWork work;

private:
  void followSchedule() ZESIM_NEEDS_LOCK;
  Command* overdue(Clock::time_point now, Search& search);
  /// Runs overdue commands, on the ticker's thread. Returns the time until the next tick.
  std::optional<Clock::duration> tick();

  Dice dice_;
  uint64_t versionAtLastTick_ ZESIM_GUARDED = 0;
  Executor executor_;

public:
  HostWaits waits;
};

} // namespace zesim::model
