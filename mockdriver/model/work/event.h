#pragma once

#include "mockdriver/base/vector_clock.h"
#include "mockdriver/model/objects/context.h"

#include <atomic>
#include <unordered_map>

namespace zesim::model {

using base::StreamPosition;
using base::VectorClock;

struct Command;
class Machine;
class SharedFile;

/// The part of an event that other processes see too. All zero is a reset event.
struct EventState {
  std::atomic<uint64_t> isSet;
  uint64_t startNs, endNs;
};

/// What commands signal and waits wait for. A pool event has one for life. A counter-based event gets a new one from
/// each command that signals it, and a fence from a submission before which it was not reset, so that a wait stays
/// bound to the signal that was current.
struct Signal {
  Signal() = default;
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  EventState& state() { return sharedState ? *sharedState : ownState; }
  /// `turn` says which submission of its command a wait on a counter needs.
  bool hasReached(uint64_t turn) { return counts ? completions >= turn : state().isSet != 0; }
  uint64_t currentSubmission() const { return submissions == 0 ? 1 : submissions; }
  void reset() {
    state().isSet = 0;
    order = {};
  }

  bool counts = false;
  uint64_t submissions = 0, completions = 0;
  const Card* signalledOn = nullptr; ///< where a counter lives
  std::vector<Command*> signallers;  ///< pending commands that will signal it, oldest first
  VectorClock order;                 ///< what a wait that passes comes after
  StreamPosition lastPlace;          ///< of the command that signalled it
  uint64_t lastCommand = 0;          ///< id of the command that signalled it; 0 for the host

  EventState ownState{};
  EventState* sharedState = nullptr; ///< in `file`
  std::shared_ptr<SharedFile> file;
};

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
  std::shared_ptr<SharedFile> file; ///< an EventState for each index, if other processes may open it
  bool opened = false;              ///< from another pool's IPC handle
};

class Event : public ContextObject {
public:
  static constexpr Kind kind{"event"};

  /// An event in a pool, or with no pool a counter-based one for the lists that `counterFlags` names.
  Event(Context& context, std::shared_ptr<EventPool> pool, uint32_t index,
        ze_event_pool_counter_based_exp_flags_t counterFlags);

  bool isCounterBased() const { return counterFlags != 0; }

  std::shared_ptr<EventPool> pool;
  uint32_t index;
  ze_event_pool_counter_based_exp_flags_t counterFlags;
  ze_event_scope_flags_t signalScope = 0, waitScope = 0;
  std::shared_ptr<Signal> signal;
  const Device* signalledBy = nullptr; ///< whose clock its timestamps are read in
};

/// An event or fence, and the signal that a command is bound to.
struct EventUse {
  std::shared_ptr<Object> event;
  std::shared_ptr<Signal> signal;
  uint64_t turn = 0; ///< of a wait; set at submission
  explicit operator bool() const { return signal != nullptr; }
};

Event& createEvent(Machine& machine, EventPool& pool, uint32_t index);
void destroyEvent(Machine& machine, Event& event);
void destroyEventPool(Machine& machine, EventPool& pool);
void signalFromHost(Machine& machine, Event& event);
void resetFromHost(Machine& machine, Event& event);

/// When the event's command started and ended, in ticks of the device that ran it.
ze_kernel_timestamp_result_t timestampsOf(Signal& signal, const Device& device);

inline constexpr uint32_t timestampBits = 36, kernelTimestampBits = 32;
inline uint64_t ticksOf(const Device& device, uint64_t timeNs, uint32_t bits) {
  return timeNs / device.properties().timerResolutionNs & ((uint64_t{1} << bits) - 1);
}

} // namespace zesim::model
