#pragma once

#include "mockdriver/base/pulse.h"
#include "mockdriver/model/memory/operand.h"
#include "mockdriver/model/schedule/ring.h"
#include "mockdriver/model/schedule/signal.h"

#include <chrono>
#include <list>
#include <utility>

namespace zesim::model {

class PendingWork;

/// The work of a command: a copy, a fill, a launch. It is fixed at append and may run many times, even at once.
///
/// It only lists what it needs. The list checks that at each submission, and the command pins it until it has finished.
class Operation {
public:
  virtual ~Operation() = default;

  /// Called with the machine's lock held. Long work drops it with Lock::without.
  virtual void run(Command& command) const = 0;
  /// In virtual time.
  virtual uint64_t durationNs(const Command& command) const = 0;
  /// What else must exist until it has run: modules, and events that it reads.
  virtual std::span<const std::shared_ptr<Object>> objects() const { return {}; }
  /// How it might come to use memory that is none of its operands; nothing if it cannot.
  virtual std::optional<Pin::Use> possibleUse(const Command&, const Allocation&) const { return std::nullopt; }

  std::string_view name; ///< "copy"; must live as long as the operation
  std::vector<Operand> operands;
  /// Under strict checks, where a kernel's code is known to read or write, if not how much.
  std::vector<std::pair<uintptr_t, AccessMode>> followedPointers;
  bool isLong = false;      ///< too long for a poll or a timed wait to run on its own thread
  bool endsByItself = true; ///< it cannot be waiting for the host
  bool isKernel = false;
  bool isHostFunction = false;
};

/// A command as a list records it.
struct RecordedCommand {
  std::string_view name() const { return operation ? operation->name : label; }

  /// Calls `visit` with each object that must exist until it has run.
  template <class Visit>
  void forEachObject(const Visit& visit) const {
    for (const EventUse& wait : waits)
      visit(*wait.event);
    for (const EventUse* use : {&signal, &reset})
      if (*use)
        visit(*use->event);
    if (operation)
      for (const std::shared_ptr<Object>& object : operation->objects())
        visit(*object);
  }

  std::string_view label; ///< where there is no operation: "barrier"
  Site site;
  std::shared_ptr<const Operation> operation;
  std::vector<EventUse> waits;
  EventUse signal, reset;
  bool followsEarlier = false; ///< a follower: it starts after every earlier command of its stream
  bool holdsLater = false;     ///< a holder: every later command of its stream starts after it
  /// The two ends of an append of several commands. The timestamps of the second's event cover all between them.
  bool opensSpan = false, closesSpan = false;
};

/// One submission of a recorded command. Its stream owns it until it has finished.
struct Command {
  Command(RecordedCommand&& recorded, Stream& stream, std::shared_ptr<Object> list)
      : recorded(std::move(recorded)), stream(&stream), list(std::move(list)) {}

  void pin(Pinnable& target, Pin::Use use = Pin::Use::Names, Range addresses = base::everywhere);
  /// The oldest earlier command whose waits keep the engine from reaching this one; null if there is none.
  Command* blockerInRing() const;

  RecordedCommand recorded;
  Stream* stream;
  std::shared_ptr<Object> list; ///< the regular list that it came from
  uint64_t id = 0;              ///< from 1, in order of submission
  uint64_t lastAllocation = 0;  ///< memory with a higher serial did not exist when it was submitted
  StreamPosition position;
  VectorClock clock; ///< what precedes it, as far as that has finished
  std::chrono::steady_clock::time_point submittedAt;

  uint64_t stallsBefore = 0; ///< how many had entered its ring
  bool isStall = false;
  bool mayBeStuck = false; ///< when it was submitted, it may have needed something that was still to come

  base::Pulse pulse;
  std::chrono::steady_clock::time_point lastAdvance; ///< as far as a timed wait has seen

  /// What its operands led to at submission. A kernel adds the bytes that it touched, if they were watched.
  std::vector<Access> accesses;
  bool mayHaveWrittenHostMemory = false;
  bool mayHaveHeardFromHost = false; ///< a kernel polled memory
  bool syncsThroughMemory = false;   ///< a kernel used atomics on bytes that other processes may share
  bool talksToProcesses = false;     ///< those bytes are exported
  bool isWatched = false;            ///< the host may be reading its results before it ends
  PendingWork* runner = nullptr;     ///< while it runs
  std::vector<Pin> pins;             ///< after the members that keep their targets alive

  size_t waitsPassed = 0; ///< waits pass in order, and stay passed
  bool running = false;
  uint64_t lastSearch = 0;
  std::list<Command>::iterator self;
  std::list<Command*>::iterator amongSignallers;

  uint64_t startNs = 0, endNs = 0;
  std::vector<uint64_t> waitedFor; ///< ids of the commands whose signals held it back; kept only for a trace
};

/// The commands of one queue or immediate list.
class Stream : public std::enable_shared_from_this<Stream> {
public:
  Stream(Context& context, Device& device, uint32_t ordinal, uint32_t index)
      : context(share(context)), device(device), ordinal(ordinal), index(index) {}

  /// A command that makes it a mistake to destroy or reset the stream's owner now; null if there is none.
  const Command* user() const { return pending.empty() || device.card.isLost() ? nullptr : &pending.front(); }

  std::shared_ptr<Context> context;
  Device& device;
  uint32_t ordinal, index;
  std::string name; ///< its queue's or list's
  bool synchronous = false;
  bool relaxed = false;      ///< its waits step aside in the ring
  bool closed = false;       ///< its queue or list is gone
  bool leftToParent = false; ///< it had work at a fork, and this child has not yet waited for it

  StreamPosition last;                     ///< of the newest command
  uint64_t lastLaunch = 0;                 ///< the number of the newest kernel
  std::list<Command> pending;              ///< oldest first
  std::deque<Command*> followers, holders; ///< the pending commands with each flag
  VectorClock gate;                        ///< up to the end of the last holder that finished
  VectorClock done;                        ///< up to the end of everything that finished
  uint64_t spanStartNs = 0;                ///< the end of the last command with `opensSpan`
  Ring* ring = nullptr;                    ///< null if the host runs its commands
  uint64_t* engineFreeAtNs = nullptr;      ///< shared by the streams of one engine

  /// Moves it to the end of a list: that of the awake streams, a signal's or stall's `parked`, or its own `idle`.
  void moveTo(std::list<Stream*>& list) { list.splice(list.end(), *std::exchange(listedIn, &list), place); }
  std::list<Stream*> idle{this};
  std::list<Stream*>* listedIn = &idle;
  const std::list<Stream*>::iterator place = idle.begin();
  size_t busyIndex = 0;
  bool finishedUnseen = false; ///< it has finished work since the host last learned of all
};

inline Command* Command::blockerInRing() const {
  const Ring* ring = stream->ring;
  return ring && ring->passed < stallsBefore ? ring->stalls.front().command : nullptr;
}

inline void Command::pin(Pinnable& target, Pin::Use use, Range addresses) {
  pins.emplace_back(target, *this, stream->device.card, use, addresses);
}

} // namespace zesim::model
