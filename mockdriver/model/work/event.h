#pragma once

#include "mockdriver/model/schedule/scheduler.h"

#include <unordered_map>

namespace zesim::model {

class Capture;
class SharedCounter;

/// Of ze_event_counter_based_flag_t, which older headers lack.
enum CounterFlag : uint32_t { CounterIpc = 8, CounterDeviceTime = 16, CounterHostTime = 32, CounterGraphExternal = 64 };

class EventPool : public ContextObject {
public:
  static constexpr Kind kind{"event-pool"};
  using ContextObject::ContextObject;

  bool isCounterBased() const { return counterFlags != 0; }

  ze_event_pool_flags_t flags = 0;
  ze_event_pool_counter_based_exp_flags_t counterFlags = 0;
  uint32_t capacity = 0;
  CardSet cards;                                           ///< where its events may be used
  std::unordered_multimap<uint32_t, const Object*> events; ///< the live ones, by index
  std::shared_ptr<host::SharedFile> file; ///< an EventState for each index, if other processes may open it
  bool opened = false;                    ///< from another pool's IPC handle
};

class Event : public ContextObject {
public:
  static constexpr Kind kind{"event"};

  /// An event in a pool, or with no pool a counter-based one for the lists that `counterFlags` names.
  Event(Context& context, std::shared_ptr<EventPool> pool, uint32_t index,
        ze_event_pool_counter_based_exp_flags_t counterFlags);

  bool isCounterBased() const { return counterFlags != 0; }
  bool isGraphExternal() const { return (counterFlags & CounterGraphExternal) != 0; }
  /// What a wait binds to now. Another process may have signalled a shared counter since it was last asked.
  const std::shared_ptr<Signal>& currentSignal(const Core& core);
  /// Whether a compute engine finishes its earlier work before it signals or resets the event, or just stores a value.
  bool stallsEngine() const;

  /// Some drivers make a pool event counter-based when an in-order immediate list signals it, until the host resets it.
  bool isConverted() const { return !isCounterBased() && signal->signalledOn; }
  /// Does nothing to an event that is counter-based already, or for which it has been prevented.
  void convert(const Card& signaller);
  /// Undoes a conversion, and prevents any other.
  void preventConversion();

  std::shared_ptr<EventPool> pool;
  uint32_t index;
  ze_event_pool_counter_based_exp_flags_t counterFlags;
  ze_event_scope_flags_t signalScope = 0, waitScope = 0;
  std::shared_ptr<Signal> signal;
  const Device* signalledBy = nullptr; ///< whose clock its timestamps are read in
  Capture* capture = nullptr;          ///< the graph, still being recorded, whose command signals it

  std::shared_ptr<SharedCounter> shared; ///< of a counter-based event that other processes may open
  uint64_t sharedNumber = 0;             ///< the latest of its signals that this event has followed
  bool opened = false;                   ///< from another event's IPC handle

private:
  bool mayBeConverted_;
};

/// Not for the use of a fence.
inline Event& eventOf(const EventUse& use) {
  return static_cast<Event&>(*use.event);
}
/// The signal of one command that signals a counter-based event.
std::shared_ptr<Signal> newCounter(const Card& signalledOn);

Event& createEvent(Core& core, EventPool& pool, uint32_t index);
void destroyEvent(Core& core, Event& event);
void destroyEventPool(Core& core, Exports& exports, EventPool& pool);
void signalFromHost(Scheduler& scheduler, Event& event);
void resetFromHost(Scheduler& scheduler, Event& event);

/// When the command of one of the event's signals started and ended, in ticks of the device that signals the event.
ze_kernel_timestamp_result_t timestampsOf(const Event& event, Signal& signal);

inline uint64_t ticksOf(const Device& device, uint64_t timeNs, uint32_t bits) {
  return timeNs / device.properties().timerResolutionNs & UINT64_MAX >> (64 - bits);
}

} // namespace zesim::model
