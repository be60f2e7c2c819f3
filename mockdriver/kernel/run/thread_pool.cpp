#include "mockdriver/kernel/run/thread_pool.h"

#include "mockdriver/base/worker_name.h"
#include "support/text.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

namespace zesim::kernel {
namespace {

/// The process's default is the program's to choose, and may be tiny.
constexpr size_t stackBytes = 16 * MiB;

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
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stackBytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    const auto start = [](void* self) -> void* { static_cast<ThreadPool*>(self)->serve(); };
    for (pthread_t thread{}; threads_ < count; ++threads_) // if none will start, the callers do the work themselves
      pthread_create(&thread, &attributes, start, this);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), base::workerName().data());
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

/// Counted as the library is loaded, which no fork can interrupt.
const unsigned processors = [] {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                                             : std::max(std::thread::hardware_concurrency(), 1U);
}();

} // namespace

unsigned processorCount() {
  return processors;
}

void runWithHelpers(unsigned helpers, const std::function<void()>& work) {
  pool->run(helpers, work);
}

void forgetHelpers() {
  new (pool) ThreadPool; // the old one may be locked
}

} // namespace zesim::kernel
