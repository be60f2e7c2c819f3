#include "mockdriver/host/workers.h"

#include <pthread.h>

#include <csignal>
#include <utility>

namespace zesim::host {
namespace {

/// Blocks the program's signals in this thread for a while, so that a new thread inherits that.
class SignalsBlocked {
public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP})
      sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
  sigset_t previous_{};
};

} // namespace

void Workers::spawn(void (Workers::*loop)()) {
  const SignalsBlocked blocked;
  threads_.emplace_back([this, loop] {
    pthread_setname_np(pthread_self(), threadName);
    (this->*loop)();
  });
}

void Workers::post(std::function<void()> job) {
  if (stopping_)
    return;
  if (jobs_.size() >= idle_)
    spawn(&Workers::runJobs);
  jobs_.push_back(std::move(job));
  jobPosted_.notify_one();
}

void Workers::runJobs() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    jobPosted_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    --idle_;
    if (stopping_)
      return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    job();
  }
}

void Workers::wakeTicker(bool now) {
  if (!tickerStarted_) {
    spawn(&Workers::runTicks);
    tickerStarted_ = true;
  } else if (std::exchange(tickerAsleep_, false) || now) {
    tickWanted_.notify_one();
  }
}

void Workers::runTicks() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const std::optional<Interval> interval = tick_();
    tickerAsleep_ = !interval;
    if (stopping_)
      return;
    if (interval)
      tickWanted_.wait_for(lock, *interval);
    else
      tickWanted_.wait(lock);
  }
}

void Workers::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  jobPosted_.notify_all();
  tickWanted_.notify_all();
  for (std::thread& thread : threads_)
    thread.join();
}

} // namespace zesim::host
