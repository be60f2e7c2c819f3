#include "adapter/core/callbacks.h"

#include "adapter/core/error.h"

namespace zesim::adapter {
namespace {

/// Level Zero cannot wait for any one of several events, so the thread waits this long for the oldest and polls the
/// rest.
constexpr uint64_t patienceNs = 1'000'000;

bool hasEnded(Event& event, uint64_t timeoutNs) {
  try {
    return event.waitFor(timeoutNs);
  } catch (const Error&) {
    return true;
  }
}

} // namespace

Callbacks::~Callbacks() {
  if (!thread_.joinable())
    return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Callbacks::whenComplete(Event& event, std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable())
    thread_ = std::thread([this] { run(); });
  arrivals_.push_back({Ref(event), std::move(action)});
  changed_.notify_one();
}

void Callbacks::run() {
  std::list<Watch> watches;
  while (true) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return stopping_ || !arrivals_.empty() || !watches.empty(); });
      watches.splice(watches.end(), arrivals_);
    }
    if (watches.empty())
      return;
    fireCompleted(watches);
  }
}

void Callbacks::fireCompleted(std::list<Watch>& watches) {
  uint64_t timeoutNs = patienceNs;
  for (auto watch = watches.begin(); watch != watches.end(); timeoutNs = 0) {
    if (hasEnded(*watch->event, timeoutNs)) {
      watch->action();
      watch = watches.erase(watch);
    } else {
      ++watch;
    }
  }
}

} // namespace zesim::adapter
