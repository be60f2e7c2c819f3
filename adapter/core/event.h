#pragma once

#include "adapter/core/context.h"

namespace zesim::adapter {

class Queue;

/// The completion of one command. Thread-safe once the command has been submitted.
class Event : public Object {
public:
  /// An event for a command that `device` is about to be given.
  Event(Context& context, Device& device, EventKind kind);
  Event(Context& context, Native<ze_event_handle_t> native);
  ~Event();

  Context& context() const { return context_; }
  /// From now on it does not keep its context alive. If it outlives that, it is complete, and can only be released.
  void letContextGo();
  ze_event_handle_t handle() const { return native_.handle; }
  /// The device that signals it; null for the program's own event.
  Device* device() const { return device_; }

  void wait();
  bool waitFor(uint64_t nanoseconds);
  /// Asks the driver, unless the answer is known.
  bool isComplete();
  bool knownComplete() const { return complete_.load(std::memory_order_acquire); }
  /// No effect on the program's own event, which it may reset.
  void markComplete() { complete_.store(device_ != nullptr, std::memory_order_release); }

  /// Where the event came from.
  struct Origin {
    Queue* queue = nullptr;   ///< to be named only: the queue may be gone
    uint64_t queueSerial = 0; ///< never reused, unlike the address
    uint32_t command = 0;     ///< the front end's name for it
    uint64_t submitTicks = 0; ///< for a timed event
    Ref<Event> firstStep;     ///< for a timed command that took several steps
    Milestone end;            ///< of the queue's commands up to this one
  };
  Origin& origin() { return origin_; }

  /// On the device's clock. These throw ProfilingInfoNotAvailable unless the event is timed; the last two wait for it.
  uint64_t submitNs() const;
  uint64_t startNs();
  uint64_t endNs();

private:
  bool completedIf(ze_result_t result, const char* function);
  void requireTimed() const;
  ze_kernel_timestamp_data_t timestamps();
  uint64_t startTicks();
  uint64_t firstAfter(uint64_t earlierTicks, uint64_t truncatedTicks) const;

  Context& context_;
  Ref<Context> keptContext_;
  std::shared_ptr<EventStore> keptStore_; ///< in place of that
  Device* device_ = nullptr;
  EventKind kind_ = EventKind::Plain;
  Native<ze_event_handle_t> native_;
  std::atomic<bool> complete_{false};
  Origin origin_;
};

} // namespace zesim::adapter
