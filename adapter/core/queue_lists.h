#pragma once

#include "adapter/core/event.h"

#include <deque>

namespace zesim::adapter {

class Kernel;
class Program;

/// The command lists behind a queue, and what the commands on them need until they have run. Not thread-safe: the
/// queue's lock guards it.
class QueueLists {
public:
  struct List {
    Device* device = nullptr;
    Native<ze_command_list_handle_t> native;
    bool busy = false; ///< appended to since it was last seen idle
  };
  /// What a submitted command needs until it has run.
  struct Pending {
    Ref<Event> done; ///< if it is null, only a later event or a wait for the list can speak for the command
    std::vector<Ref<Event>> events;
    Ref<Kernel> kernel;
    Ref<Program> program;
    std::vector<std::byte> hostData;
    bool isBarrier = false; ///< so it speaks for earlier commands on any list
    uint64_t number = 0;    ///< of the command, or of the last of several that share the record
  };
  /// Host memory through which a copy passes between devices that have no link.
  struct StagingBuffer {
    void* memory = nullptr;
    Ref<Event> drained; ///< of the last copy out of it
  };
  /// How the main list is made, unless the program brings its own.
  struct Settings {
    bool inOrder = false;
    uint32_t engine = 0;
    ze_command_queue_priority_t priority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL;
  };

  QueueLists(Context& context, Device& device, Settings settings, Native<ze_command_list_handle_t> list);
  QueueLists(const QueueLists&) = delete;
  ~QueueLists(); ///< after close()

  /// False for a list of the program's, of which that is not known.
  bool mainIsInOrder() const { return settings_.inOrder; }
  List& mainList();
  /// An in-order list for the steps that have to run on the memory's owner. It touches only its own and host memory.
  List& helperList(Device& device) { return sideList(device, true); }
  /// An out-of-order list, whose signals any card can wait for.
  List& relayList(Device& device) { return sideList(device, false); }
  /// The program may append to the main list from now on.
  ze_command_list_handle_t expose();
  std::array<StagingBuffer, 2>& stagingBuffers() { return staging_; }

  void add(Pending&& command);
  size_t pendingCount() const { return pending_.size(); }
  const std::shared_ptr<Progress>& progress() const { return progress_; }
  /// Lets go of the commands that are known to be complete.
  void retireCompleted();
  /// Keeps the records of a queue that is never finished from growing without end. It may ask the driver.
  void sweepIfDue();

  // For a wait without the queue's lock.
  /// The main list, or null if it is idle; and the number of its latest command.
  std::pair<ze_command_list_handle_t, uint64_t> toWaitFor() const;
  /// Loaders before Level Zero 1.6 can wait for an immediate list only through such an event.
  Ref<Event> appendMarker() { return appendMarker(main_); }
  void retireUpTo(uint64_t number);

  /// Whether all commands were complete in time.
  bool drain(uint64_t timeoutNs);
  /// Waits for all lists where a failure cannot be reported.
  void settle() noexcept;
  /// Settles for the last time. A later drain() touches no list.
  void close() noexcept;

private:
  struct Helper : List {
    bool inOrder;
  };

  List& sideList(Device& device, bool inOrder);
  ze_command_list_handle_t createList(Device& device, bool inOrder, uint32_t engine) const;
  Ref<Event> appendMarker(List& list);
  bool speaksForEarlier(const Pending& command) const { return mainIsInOrder() || command.isBarrier; }
  bool synchronize(List& list, uint64_t timeoutNs);
  static void markComplete(const Pending& command);
  void sweep();

  Context& context_;
  Settings settings_;
  List main_;
  bool exposed_;
  std::deque<Helper> helpers_;
  std::array<StagingBuffer, 2> staging_;
  std::deque<Pending> pending_;
  size_t sweepAt_;
  const std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
};

} // namespace zesim::adapter
