#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace zesim::adapter {

class Queue;

/// How far a queue has come. Its commands are numbered from 1. Written under the queue's lock, and read without.
struct Progress {
  std::atomic<uint64_t> submitted{0};
  std::atomic<uint64_t> passed{0}; ///< the commands up to this one are known to be complete
};

/// The end of a queue's commands up to some number. It may outlive the queue.
struct Milestone {
  bool isPassed() const { return progress->passed >= number; }

  std::shared_ptr<const Progress> progress;
  uint64_t number = 0;
};

/// Queues that are alive. Thread-safe, and its lock is never held during a wait.
class QueueSet {
public:
  void add(Queue& queue);
  /// Returns once no other thread is finishing the queue.
  void remove(Queue& queue);

  /// One for each queue with commands that are not known to be complete. It asks the driver nothing.
  std::vector<Milestone> outstanding();
  /// Waits for each queue that is `wanted`.
  void finish(const std::function<bool(Queue&)>& wanted = [](Queue&) { return true; });

private:
  struct Member {
    Queue* queue = nullptr;
    unsigned waiters = 0;
  };

  std::mutex mutex_;
  std::condition_variable waiterLeft_;
  std::map<uint64_t, Member> members_; ///< by serial number
};

} // namespace zesim::adapter
