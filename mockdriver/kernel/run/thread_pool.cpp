#include "mockdriver/kernel/run/thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

namespace zesim::kernel {
namespace {

class ThreadPool {
public:
  void run(unsigned helpers, const std::function<void()>& work) {
    Job job{.work = &work, .wanted = helpers};
    std::unique_lock lock(mutex_);
    startThreads(helpers);
    jobs_.push_back(&job);
    lock.unlock();
    offered_.notify_all();
    work();
    lock.lock();
    std::erase(jobs_, &job);
    left_.wait(lock, [&] { return job.running == 0; });
  }

private:
  struct Job {
    const std::function<void()>* work;
    unsigned wanted;
    unsigned running = 0;
  };

  void startThreads(unsigned count) {
    if (threads_ >= count)
      return;
    // The program's signals are for its own threads.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
      sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    try {
      for (; threads_ < count; ++threads_)
        std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      threads_ = count; // the process may have no more; the callers do the work themselves
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "zesim kernels");
    std::unique_lock lock(mutex_);
    while (true) {
      offered_.wait(lock, [&] { return !jobs_.empty(); });
      Job& job = *jobs_.front();
      if (--job.wanted == 0)
        jobs_.erase(jobs_.begin());
      ++job.running;
      lock.unlock();
      (*job.work)();
      lock.lock();
      if (--job.running == 0)
        left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable left_;
  std::vector<Job*> jobs_; ///< that want more helpers
  unsigned threads_ = 0;
};

/// Never destroyed.
ThreadPool* const pool = new ThreadPool;

} // namespace

unsigned processorCount() {
  static const unsigned count = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                                               : std::max(std::thread::hardware_concurrency(), 1U);
  }();
  return count;
}

void runWithHelpers(unsigned helpers, const std::function<void()>& work) {
  if (helpers == 0)
    work();
  else
    pool->run(helpers, work);
}

void forgetHelpers() {
  new (pool) ThreadPool; // the old one may be locked
}

} // namespace zesim::kernel
