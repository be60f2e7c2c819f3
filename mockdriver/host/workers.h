#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace zesim::host {

/// The machine's own threads. They start when first needed, run with the machine's lock held, and take no signal that
/// is meant for the program. Members need the lock, except `stop`.
class Workers {
public:
  /// The name of each thread, by which the search for deadlocks tells them from the program's.
  static constexpr const char* threadName = "zesim-worker";

  using Interval = std::chrono::steady_clock::duration;

  /// `tick` returns the time until it is next wanted, or nothing to sleep until `wakeTicker`.
  Workers(std::mutex& mutex, std::function<std::optional<Interval>()> tick) : mutex_(mutex), tick_(std::move(tick)) {}

  /// Starts the job at once, on a new thread if all are busy: any job may run for ever.
  void post(std::function<void()> job);
  /// `now` also cuts short an interval that has begun.
  void wakeTicker(bool now);
  /// Waits for running jobs and ends the threads.
  void stop();

private:
  void spawn(void (Workers::*loop)());
  void runJobs();
  void runTicks();

  std::mutex& mutex_;
  std::function<std::optional<Interval>()> tick_;
  std::vector<std::thread> threads_;
  std::deque<std::function<void()>> jobs_;
  std::condition_variable jobPosted_, tickWanted_;
  size_t idle_ = 0;
  bool tickerStarted_ = false, tickerAsleep_ = false, stopping_ = false;
};

} // namespace zesim::host
