#pragma once

#include "adapter/core/buffer_storage.h"
#include "adapter/core/commands.h"

#include <optional>

namespace zesim::adapter {

/// Where one Level Zero command goes, and the events to pass with it.
struct Target {
  ze_command_list_handle_t list = nullptr;
  ze_event_handle_t signal = nullptr;
  uint32_t waitCount = 0;
  ze_event_handle_t* waits = nullptr;
};

/// Whether a step is the last of its command, and can so signal the command's event itself.
enum class IsLast : bool { No, Yes };

/// Turns one command into steps that run one after the other, on the queue's own device or on others, and that together
/// are ordered like a single command. It holds the queue's lock until finish(). If it ends without that, it waits for
/// the steps that were appended.
class Submission {
public:
  Submission(Queue& queue, const SubmitOptions& options);
  ~Submission();

  Context& context() const { return queue_.context(); }
  Device& device() const { return queue_.device(); }
  const Driver& ze() const { return context().ze(); }

  /// The next step also waits for this event.
  void waitFor(Event& event);

  /// `call` appends one Level Zero command to its Target. If it throws, the step can be tried in another way.
  template <class Call>
  void append(Device& runner, IsLast last, Call call) {
    Ref<Event> signal;
    const Target target = prepare(runner, last, signal);
    call(target);
    appended(runner, last, std::move(signal));
  }

  /// A step that waits for `after` alone, and for earlier steps on the same runner. It returns the step's event, which
  /// the caller makes the command wait for.
  template <class Call>
  Ref<Event> appendAside(Device& runner, std::span<const Ref<Event>> after, Call call) {
    Ref<Event> signal = make<Event>(context(), runner, EventKind::Plain);
    call(targetOn(lists()->helperList(runner), signal.get(), after));
    held_.events.push_back(signal);
    return signal;
  }

  /// An event that follows the steps so far and whatever the command is ordered after.
  Ref<Event> checkpoint();
  /// The queue's list, for commands that take no events. They come after what the command is ordered after.
  ze_command_list_handle_t listForHints();
  /// The last step is a barrier.
  void endWithBarrier();

  std::array<QueueLists::StagingBuffer, 2>& stagingBuffers() { return lists()->stagingBuffers(); }
  void keep(Kernel& kernel);
  /// Host memory that lives until the command has run. One for each command.
  std::byte* hostData(size_t size);

  /// Call before touching a BufferStorage.
  void lockBuffers();
  /// The storage learns of the use once the command has been submitted.
  void uses(BufferStorage& storage, BufferStorage::Replica& replica, bool writes);

  Ref<Event> finish();

private:
  struct BufferUse {
    BufferStorage* storage;
    BufferStorage::Replica* replica;
    bool writes;
  };

  /// In the order in which they nest.
  struct Locks {
    Locks(Queue& queue, bool nested);

    std::shared_lock<std::shared_mutex> submissions;
    Queue::LockedLists lists;
    std::unique_lock<std::mutex> buffers; ///< taken on demand
  };

  const Queue::LockedLists& lists() const { return locks_->lists; }
  bool timed() const { return options_.timed || queue_.options().profiling; }
  EventKind lastEventKind() const { return options_.timed ? EventKind::Timed : queue_.eventKind(); }
  bool holdsSomething() const;
  bool needsEvent() const;
  Target prepare(Device& runner, IsLast last, Ref<Event>& signal);
  void appended(Device& runner, IsLast last, Ref<Event> signal);
  Target targetOn(QueueLists::List& list, Event* signal, std::span<const Ref<Event>> after);
  Ref<Event> relay(Event& event);
  void appendBarrier(const Target& target) const;
  /// A step that only passes on what it waits for. It signals an event of that kind, if one is given.
  Ref<Event> appendJoin(std::optional<EventKind> kind, IsLast last);
  Ref<Event> commit();

  Queue& queue_;
  const SubmitOptions& options_;
  std::optional<Locks> locks_; ///< empty once the queue has the command

  std::vector<Ref<Event>> frontier_; ///< what the next step waits for
  std::vector<ze_event_handle_t> waitHandles_;
  QueueLists::Pending held_;
  std::vector<BufferUse> bufferUses_;
  Ref<Event> firstStep_;
  uint64_t submitTicks_ = 0;
  bool started_ = false; ///< a step may have been appended
  bool ended_ = false;   ///< the last step is on the queue's own list
};

} // namespace zesim::adapter
