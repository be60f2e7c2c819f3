#pragma once

#include "adapter/core/queue_lists.h"

#include <span>

namespace zesim::adapter {

struct QueueOptions {
  bool inOrder = true;
  bool profiling = false;
  ze_command_queue_priority_t priority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL;
  uint32_t engine = 0; ///< index within the device's compute group
  uint32_t flags = 0;  ///< the front end's own description, kept for it
};

/// A stream of commands for one device, over an immediate command list. commands.h has what can be submitted.
/// Thread-safe. Destruction waits for what is pending.
class Queue : public Object {
public:
  /// `list` is an immediate list of the program's to submit to; without one, a list is made on first use.
  Queue(Context& context, Device& device, QueueOptions options = {}, Native<ze_command_list_handle_t> list = {});
  ~Queue();

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  const QueueOptions& options() const { return options_; }
  /// No other queue of the process has had this number.
  uint64_t serial() const { return serial_; }
  /// Of the events that its commands signal.
  EventKind eventKind() const { return eventKind_; }

  /// The program may append to the list from now on.
  ze_command_list_handle_t exposeList();
  /// Waits for a command queue of the program's, which this one succeeds, and destroys it in the end if it is owned.
  void succeed(Native<ze_command_queue_handle_t> predecessor);

  /// Waits for the commands so far. Other threads can submit meanwhile.
  void finish();
  bool isIdle();
  /// Without asking the driver, or waiting for the lock.
  bool isKnownIdle();
  /// The end of the commands so far.
  Milestone latest() const { return {lists_.progress(), lists_.progress()->submitted}; }

  /// The queue's lists, which other threads are kept from while this lives.
  class LockedLists {
  public:
    LockedLists(std::mutex& mutex, QueueLists& lists) : lock_(mutex), lists_(lists) {}
    QueueLists* operator->() const { return &lists_; }

  private:
    std::lock_guard<std::mutex> lock_;
    QueueLists& lists_;
  };
  LockedLists lock() { return {mutex_, lists_}; }

private:
  Ref<Context> context_;
  Device& device_;
  QueueOptions options_;
  uint64_t serial_;
  EventKind eventKind_ = EventKind::Plain;
  Native<ze_command_queue_handle_t> predecessor_;

  std::mutex mutex_; ///< guards lists_, but for its progress
  QueueLists lists_;
};

} // namespace zesim::adapter
