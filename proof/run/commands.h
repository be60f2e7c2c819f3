#pragma once

#include "proof/run/allocation.h"

#include <list>

namespace zesim::proof {

/// One thread's copies, fills, launches and barriers in one context, and their events.
///
/// Any list of them makes a correct program. Where the steps order two commands, by a queue, a barrier or an event,
/// that order alone is relied on. Where they do not and the commands conflict, the host waits for the earlier one.
class Commands {
public:
  explicit Commands(Context& context) : context_(context) {}

  /// Each end is null if the command has none.
  void submit(const Operation& command, Allocation* from, Allocation* to, Noise& noise, Turn& turn);
  /// Waits for the commands that use the allocation, and for those that share memory with them, and checks the bytes.
  void settle(const Allocation& allocation, Turn& turn);
  /// The same for every command, or for every launch.
  void settleAll(Turn& turn, bool onlyLaunches = false);

  /// False if there is no event of that name. It does not wait.
  bool releaseEvent(const std::string& name);
  /// Of all graphs, events and kernels.
  void release(Turn& turn);

private:
  using Handle = Client::Handle;
  /// A set of pending commands, each of which has a bit.
  using Set = uint64_t;

  /// Queued commands use its bytes, so it lives until they have been waited for or their queue released.
  struct Pending {
    Set self = 0;
    Operation command;
    Handle queue = nullptr;
    Allocation *from = nullptr, *to = nullptr;
    Bytes written, readInOrder; ///< see enqueueBetweenWriteAndRead
    Bytes pattern;              ///< of a fill: Unified Runtime does not say that an adapter copies it
    void** pointers = nullptr;  ///< in host memory, for a kernel to find
    Handle graph = nullptr;
    bool accepted = false;

    bool uses(const Allocation* allocation) const { return from == allocation || to == allocation; }
    bool writes(const Allocation* allocation) const {
      return to == allocation || (from == allocation && !written.empty());
    }
  };
  struct QueueOrder {
    Set all = 0;      ///< its commands and what they follow
    Set heldBack = 0; ///< what its later commands follow
  };
  struct Event {
    Handle handle = nullptr;
    Set command = 0, follows = 0;
  };
  struct Kernel {
    Device device;
    bool stored = false;
    Handle handle = nullptr;
  };

  Set predecessors(const Operation& command, Handle queue);
  void makeWay(const Operation& command, Handle queue, Allocation* allocation, Region region, bool writes, Turn& turn);
  Handle enqueueAndWait(const Operation& command, Handle queue, Pending* pending, Noise& noise, Turn& turn);
  void enqueue(const Operation& command, const Client::Enqueue& on, Pending* pending, Noise& noise, Turn& turn);
  void enqueueBetweenWriteAndRead(const Client::Enqueue& on, Pending& pending, Noise& noise, Turn& turn);
  void enqueueLaunch(const Launch& step, const Client::Enqueue& on, Pending& pending, Turn& turn);
  Handle kernelFor(const Launch& step);
  void waitFor(const Pending& pending);
  void retire(Set commands, Turn& turn);

  Context& context_;
  std::list<Pending> pending_; ///< oldest first
  Set taken_ = 0, complete_ = 0;
  std::map<Handle, QueueOrder> queues_;
  std::map<std::string, Event> events_;
  std::vector<Kernel> kernels_;
};

} // namespace zesim::proof
