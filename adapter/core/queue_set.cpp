#include "adapter/core/queue_set.h"

#include "adapter/core/queue.h"

namespace zesim::adapter {

void QueueSet::add(Queue& queue) {
  const std::lock_guard lock(mutex_);
  members_[queue.serial()] = {&queue};
}

void QueueSet::remove(Queue& queue) {
  std::unique_lock lock(mutex_);
  waiterLeft_.wait(lock, [&] { return members_[queue.serial()].waiters == 0; });
  members_.erase(queue.serial());
}

std::vector<Milestone> QueueSet::outstanding() {
  const std::lock_guard lock(mutex_);
  std::vector<Milestone> milestones;
  for (const auto& [serial, member] : members_)
    if (!member.queue->isKnownIdle())
      milestones.push_back(member.queue->latest());
  return milestones;
}

void QueueSet::finish(const std::function<bool(Queue&)>& wanted) {
  std::unique_lock lock(mutex_);
  for (auto& [serial, member] : members_) { // a member with a waiter stays, and so does the iterator
    std::exception_ptr failure;
    ++member.waiters;
    lock.unlock();
    try {
      if (wanted(*member.queue))
        member.queue->finish();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --member.waiters;
    waiterLeft_.notify_all();
    if (failure)
      std::rethrow_exception(failure);
  }
}

} // namespace zesim::adapter
