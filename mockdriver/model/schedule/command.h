#pragma once

#include "mockdriver/model/memory/allocation.h"
#include "mockdriver/model/work/event.h"

#include <chrono>
#include <list>

namespace zesim::model {

/// The work of a command: a copy, a fill, a launch. It is fixed at append and may run many times, even at once.
class Operation {
public:
  virtual ~Operation() = default;

  /// Called with the machine's lock held. Long work drops it with Machine::Unlocked. Must not throw.
  virtual void run(Machine& machine, Command& command) const = 0;

  /// Called at each submission, with the lock held. May refuse it.
  virtual void checkSubmission(Machine& /*machine*/) const {}
  /// Whether it needs an object besides its events, such as a module.
  virtual bool needs(const Object& /*object*/) const { return false; }

  std::string_view name;       ///< "copy"; must live as long as the operation
  std::vector<Access> touches; ///< the memory that it names
  uint64_t durationNs = 0;     ///< virtual
  bool isLong = false;         ///< too long for a poll or a timed wait to run on its own thread
  bool isKernel = false;       ///< it may follow pointers into any memory
};

/// A command as a list records it.
struct RecordedCommand {
  std::string_view name() const { return operation ? operation->name : label; }

  std::string_view label; ///< for a step without an operation: "barrier"
  Site site;
  std::shared_ptr<const Operation> operation;
  std::vector<EventUse> waits;
  EventUse signal, reset;
  bool followsEarlier = false; ///< starts after every earlier command of its stream
  bool holdsLater = false;     ///< every later command of its stream starts after it
};

class Stream;

/// A submitted step. Its stream owns it until it has finished.
struct Command {
  bool uses(const Allocation& allocation) const;
  bool uses(const Object& object) const;

  RecordedCommand step;
  Stream* stream = nullptr;
  std::shared_ptr<Object> list; ///< the regular list that it came from
  uint64_t id = 0;              ///< from 1, in order of submission
  StreamPosition place;
  VectorClock order; ///< what precedes it, as far as that has finished
  /// When it runs even if nothing waits for it.
  std::chrono::steady_clock::time_point due = std::chrono::steady_clock::time_point::max();

  size_t waitsPassed = 0; ///< waits pass in order, and stay passed
  bool running = false;
  uint64_t lastSearch = 0;
  std::vector<std::shared_ptr<Allocation>>
      held; ///< freed with the deferred policy while it might follow a pointer there
  std::list<Command>::iterator self;

  uint64_t startNs = 0, endNs = 0;
  std::vector<uint64_t> waitedFor; ///< ids of the commands whose signals held it back; kept only for a trace

  /// A kernel's operation fills these in: the bytes that it touched, if they were watched, and whether it may have
  /// written memory that the host can read.
  std::vector<Access> footprint;
  bool kernelWroteHostMemory = false;
};

/// The commands of one queue or immediate list.
class Stream : public std::enable_shared_from_this<Stream> {
public:
  Stream(Context& context, Device& device, uint32_t ordinal, uint32_t index)
      : context(share(context)), device(device), ordinal(ordinal), index(index) {}

  std::shared_ptr<Context> context;
  Device& device;
  uint32_t ordinal, index;
  std::string name; ///< its queue's or list's
  bool synchronous = false;
  bool closed = false; ///< its queue or list is gone

  StreamPosition last;                     ///< of the newest command
  std::list<Command> pending;              ///< oldest first
  std::deque<Command*> followers, holders; ///< the pending commands with each flag
  VectorClock gate;                        ///< up to the end of the last holder that finished
  VectorClock done;                        ///< up to the end of everything that finished
  uint64_t* engineFreeAtNs = nullptr;      ///< shared by the streams of one engine
};

} // namespace zesim::model
