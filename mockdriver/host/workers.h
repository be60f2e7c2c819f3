#pragma once

#include "mockdriver/base/lock.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

namespace zesim::host {

/// A machine's own threads. They start when first needed, run with the machine's lock held, and take no signal that is
/// meant for the program.
class Workers {
public:
  using Interval = std::chrono::steady_clock::duration;
  /// Returns the time until it is next wanted, or nothing to sleep until `wakeTicker`.
  using Tick = std::function<std::optional<Interval>()>;

  Workers(base::Lock& lock, Tick tick) : lock_(lock), tick_(std::move(tick)) {}

  /// Starts the job at once, on a new thread if all are busy: any job may run for ever. False if no thread would start.
  [[nodiscard]] bool post(std::function<void()> job) ZESIM_NEEDS_LOCK;
  /// `now` also cuts short an interval that has begun. False if the ticker's thread would not start.
  [[nodiscard]] bool wakeTicker(bool now) ZESIM_NEEDS_LOCK;
  /// Called without the lock. Waits for running jobs and ends the threads.
  void stop();

private:
  /// How long these threads may outlive the program's.
  static constexpr Interval lookForEndEvery = std::chrono::milliseconds(250);

  bool spawn(void (Workers::*loop)()) ZESIM_NEEDS_LOCK;
  void runJobs();
  void runTicks();
  void watchForProgramsEnd() ZESIM_NEEDS_LOCK;

  base::Lock& lock_;
  const Tick tick_;
  std::condition_variable jobPosted_, tickWanted_;
  std::vector<std::thread> threads_ ZESIM_GUARDED;
  std::deque<std::function<void()>> jobs_ ZESIM_GUARDED;
  size_t idle_ ZESIM_GUARDED = 0;
  std::chrono::steady_clock::time_point nextLookForEnd_ ZESIM_GUARDED =
      std::chrono::steady_clock::now() + lookForEndEvery;
  bool tickerStarted_ ZESIM_GUARDED = false;
  bool tickerAsleep_ ZESIM_GUARDED = false;
  bool stopping_ ZESIM_GUARDED = false;
};

} // namespace zesim::host
