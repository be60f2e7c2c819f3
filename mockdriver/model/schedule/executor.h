#pragma once

#include "mockdriver/host/workers.h"
#include "mockdriver/model/schedule/pending_work.h"

namespace zesim::model {

using Clock = std::chrono::steady_clock;

/// Puts runnable commands on threads. In this folder, the lock is dropped only by `runHere`, `start` and `sleepUntil`.
class Executor {
public:
  /// `tick` runs on the ticker's thread. `finishedLate` runs when a command ends after `start` has stopped waiting.
  Executor(Core& core, PendingWork& work, host::Workers::Tick tick, std::function<void()> finishedLate);
  /// Called without the lock. Waits for commands that are running.
  void stop();

  /// `hostMayWatch`: see PendingWork::run.
  void runHere(Command& command, bool hostMayWatch = false) ZESIM_NEEDS_LOCK;
  /// Runs a short command here. Hands a long one to a worker and waits for it, but not past the deadline.
  void start(Command& command, Clock::time_point deadline, bool hostMayWatch = false) ZESIM_NEEDS_LOCK;
  bool isIdle() const ZESIM_NEEDS_LOCK { return running_ == 0; }

  /// Returns early when a command ends or a change is announced.
  void sleepUntil(Clock::time_point time) ZESIM_NEEDS_LOCK;
  void announceChange() ZESIM_NEEDS_LOCK;

  /// `now` also cuts short an interval that has begun.
  void wakeTicker(bool now) ZESIM_NEEDS_LOCK;
  /// Whether the ticker was wanted and could not start, so that nothing runs unless a call runs it.
  bool lacksTicker() const ZESIM_NEEDS_LOCK { return lacksTicker_; }

  /// In the child of a fork, which has none of the parent's other threads.
  void forked() ZESIM_NEEDS_LOCK;

private:
  host::Workers& workers() ZESIM_NEEDS_LOCK;
  void reportNoThread() ZESIM_NEEDS_LOCK;

  Core& core_;
  PendingWork& work_;
  const host::Workers::Tick tick_;
  const std::function<void()> finishedLate_;
  std::unique_ptr<std::condition_variable> changed_ = std::make_unique<std::condition_variable>();
  std::unique_ptr<host::Workers> workers_;
  size_t running_ ZESIM_GUARDED = 0;
  size_t sleepers_ ZESIM_GUARDED = 0;
  bool lacksTicker_ ZESIM_GUARDED = false;
  bool reportedNoThread_ ZESIM_GUARDED = false;
};

} // namespace zesim::model
