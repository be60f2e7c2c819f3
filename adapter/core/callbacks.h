#pragma once

#include "adapter/core/event.h"

#include <condition_variable>
#include <list>
#include <thread>

namespace zesim::adapter {

/// Runs actions when events complete, on one thread that starts with the first. Thread-safe.
class Callbacks {
public:
  /// Waits for the events that are still watched.
  ~Callbacks();

  /// The action also runs if the event's command fails.
  void whenComplete(Event& event, std::function<void()> action);

private:
  struct Watch {
    Ref<Event> event;
    std::function<void()> action;
  };

  void run();
  static void fireCompleted(std::list<Watch>& watches);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Watch> arrivals_;
  bool stopping_ = false;
  std::thread thread_;
};

} // namespace zesim::adapter
