#include "mockdriver/host/workers.h"

#include "mockdriver/base/worker_name.h"
#include "mockdriver/host/faults.h"
#include "mockdriver/host/large_stack.h"
#include "mockdriver/host/threads.h"

#include <pthread.h>

#include <algorithm>
#include <string>
#include <system_error>
#include <utility>

namespace zesim::host {

bool Workers::spawn(void (Workers::*loop)()) {
  const SignalsBlocked blocked;
  try {
    threads_.emplace_back([this, loop] {
      pthread_setname_np(pthread_self(), base::workerName().data());
      try {
        onLargeStack([&] { (this->*loop)(); }); // the program may have made the default size small
      } catch (const std::exception& error) {
        base::fail(std::string("a thread of the simulator failed: ") + error.what());
      }
    });
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

bool Workers::post(std::function<void()> job) {
  if (stopping_)
    return true;
  if (jobs_.size() >= idle_ && !spawn(&Workers::runJobs))
    return false;
  if (!tickerStarted_) // it also watches for the end of the program
    tickerStarted_ = spawn(&Workers::runTicks);
  jobs_.push_back(std::move(job));
  jobPosted_.notify_one();
  return true;
}

void Workers::runJobs() {
  const base::Locked locked(lock_);
  while (true) {
    ++idle_;
    while (!stopping_ && jobs_.empty())
      lock_.sleep([&](auto& mutex) { jobPosted_.wait(mutex); });
    --idle_;
    if (stopping_)
      return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    job();
  }
}

bool Workers::wakeTicker(bool now) {
  if (!tickerStarted_)
    tickerStarted_ = spawn(&Workers::runTicks);
  else if (std::exchange(tickerAsleep_, false) || now)
    tickWanted_.notify_one();
  return tickerStarted_;
}

void Workers::runTicks() {
  const base::Locked locked(lock_);
  while (!stopping_) {
    watchForProgramsEnd();
    const std::optional<Interval> interval = tick_();
    tickerAsleep_ = !interval;
    if (stopping_)
      return;
    const Interval sleep = std::min(interval.value_or(lookForEndEvery), lookForEndEvery);
    lock_.sleep([&](auto& mutex) { tickWanted_.wait_for(mutex, sleep); });
  }
}

void Workers::watchForProgramsEnd() {
  const auto now = std::chrono::steady_clock::now();
  if (now < nextLookForEnd_)
    return;
  nextLookForEnd_ = now + lookForEndEvery;
  lock_.without(exitIfProgramHasEnded);
}

void Workers::stop() {
  std::vector<std::thread> threads;
  {
    const base::Locked locked(lock_);
    stopping_ = true;
    threads.swap(threads_);
  }
  jobPosted_.notify_all();
  tickWanted_.notify_all();
  for (std::thread& thread : threads)
    thread.join();
}

} // namespace zesim::host
