#pragma once

#include "adapter/core/event.h"

#include <deque>
#include <span>

namespace zesim::adapter {

class Kernel;
class Program;

struct QueueOptions {
  bool inOrder = true;
  bool profiling = false;
  ze_command_queue_priority_t priority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL;
  uint32_t engine = 0; ///< index within the device's compute group
  uint32_t flags = 0;  ///< the front end's own description, kept for it
};

/// A stream of commands for one device, over an immediate command list. commands.h has what can be submitted.
/// Thread-safe, but finish() keeps other threads out while it waits. Destruction waits for what is pending.
class Queue : public Object {
public:
  /// `list` is an immediate list of the program's to submit to; without one, a list is made on first use.
  Queue(Context& context, Device& device, QueueOptions options = {}, Native<ze_command_list_handle_t> list = {});
  ~Queue();

  Context& context() const { return *context_; }
  Device& device() const { return device_; }
  const QueueOptions& options() const { return options_; }

  /// The program may append to the list from now on.
  ze_command_list_handle_t exposeList();
  /// Waits for a command queue of the program's, which this one succeeds, and destroys it in the end if it is owned.
  void succeed(Native<ze_command_queue_handle_t> predecessor);

  void finish();
  bool isIdle();

  /// Host memory through which a copy passes between devices that have no link.
  struct StagingBuffer {
    void* memory = nullptr;
    Ref<Event> drained; ///< of the last copy out of it
  };

private:
  friend class Submission;

  struct List {
    Device* device = nullptr;
    Native<ze_command_list_handle_t> native;
    bool busy = false; ///< appended to since it was last seen idle
  };
  /// What a submitted command needs until it has run.
  struct Pending {
    Ref<Event> done; ///< may be null on an in-order list, where a later event speaks for it
    std::vector<Ref<Event>> events;
    Ref<Kernel> kernel;
    Ref<Program> program;
    std::vector<std::byte> hostData;
  };

  List& mainList();
  List& helperList(Device& device);
  ze_command_list_handle_t createList(Device& device, bool inOrder, uint32_t engine) const;
  bool synchronize(List& list, uint64_t timeoutNs);
  bool drain(uint64_t timeoutNs);
  void settle() noexcept;
  static void markComplete(const Pending& command);
  void retireCompleted();
  void sweep();

  Ref<Context> context_;
  Device& device_;
  QueueOptions options_;
  uint64_t serial_;
  bool listIsInOrder_; ///< false for a list of the program's, of which that is not known
  EventKind eventKind_;
  Native<ze_command_queue_handle_t> predecessor_;

  std::mutex mutex_; ///< guards the rest
  List main_;
  bool exposed_;
  /// In-order lists for the steps that have to run on the memory's owner. Each touches only its own and host memory.
  std::deque<List> helpers_;
  std::array<StagingBuffer, 2> staging_;
  std::deque<Pending> pending_;
  size_t sweepAt_;
};

} // namespace zesim::adapter
