#pragma once

#include "mockdriver/base/vector_clock.h"
#include "mockdriver/host/shared_file.h"
#include "mockdriver/model/objects/device.h"

#include <algorithm>
#include <list>

namespace zesim::model {

using base::StreamPosition;
using base::VectorClock;

class Stream;
struct Ring;

/// The part of an event that other processes see too. All zero is a reset event.
struct EventState {
  std::atomic<uint64_t> isSet;
  uint64_t startNs, endNs;
  std::atomic<uint64_t> letGoAt, signalSeen; ///< all that they see of the signal's clock
};

/// What commands signal and waits wait for. A pool event has one for life. A counter-based event gets a new one from
/// each command that signals it, and so does a fence or a converted event that was not reset before, so that a wait
/// stays bound to the signal that was current.
struct Signal {
  Signal() = default;
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  EventState& state() { return sharedState ? *sharedState : ownState; }
  /// A wait on a counter needs one particular submission of its command, counted from 1.
  bool hasReached(uint64_t submission) { return counts ? completions >= submission : state().isSet != 0; }
  uint64_t currentSubmission() const { return submissions == 0 ? 1 : submissions; }
  /// Brings into its clock what another process left with a shared event.
  void readSharedClock() {
    if (sharedState) {
      clock.letGoAt = std::max<uint64_t>(clock.letGoAt, sharedState->letGoAt);
      clock.signalSeen = std::max<uint64_t>(clock.signalSeen, sharedState->signalSeen);
    }
  }
  /// Whether it is not set, and no pending command will set it.
  bool isUnused() { return state().isSet == 0 && signallers.empty(); }
  void reset() {
    state().isSet = 0;
    clock = {};
    leftToParent = false;
    passedWaits.clear();
    lastReset.reset();
  }

  /// These two have happened, and may still race with one of the other kind.
  struct PassedWait {
    std::optional<StreamPosition> position; ///< none for a wait of the host's
    uint64_t endedAt = 0;                   ///< of that one, like VectorClock::letGoAt
    Site site;
  };
  struct DoneReset {
    StreamPosition position;
    uint64_t command = 0;
    const Ring* ring = nullptr;
    Site site;
  };
  std::vector<PassedWait> passedWaits; ///< since it was set; the latest of each stream
  std::optional<DoneReset> lastReset;  ///< by a command that found it set, unless the host has seen the result

  bool counts = false;
  uint64_t submissions = 0, completions = 0;
  size_t pendingResets = 0;
  const Card* signalledOn = nullptr; ///< where a counter lives
  std::list<Command*> signallers;    ///< pending commands that will signal it, oldest first
  std::list<Stream*> parked;         ///< streams on which nothing can run until it is signalled
  VectorClock clock;                 ///< what a wait that passes comes after
  StreamPosition lastPosition;       ///< of the command that signalled it
  uint64_t lastCommand = 0;          ///< id of the command that signalled it; 0 for the host
  bool leftToParent = false;         ///< set by a fork, in place of work that only the parent runs

  /// Where device memory shows `completions`, once the program has asked.
  struct {
    uintptr_t address = 0;
    std::atomic<uint64_t>* value = nullptr;
  } counter;

  EventState ownState{};
  EventState* sharedState = nullptr; ///< in `file`
  std::shared_ptr<host::SharedFile> file;
};

/// An event or fence, and the signal that a command is bound to.
struct EventUse {
  std::shared_ptr<Object> event;
  std::shared_ptr<Signal> signal;
  uint64_t submission = 0; ///< that a wait needs; see Signal::hasReached
  explicit operator bool() const { return signal != nullptr; }
};

} // namespace zesim::model
