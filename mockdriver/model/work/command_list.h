#pragma once

#include "mockdriver/model/work/event.h"

namespace zesim::model {

/// The events that an append names.
struct Events {
  Event* signal = nullptr;
  std::vector<Event*> waits;
};

/// A regular list records commands for a queue; an immediate one submits each to its own stream.
class CommandList : public ContextObject {
public:
  static constexpr Kind kind{"list"};

  CommandList(Memory& memory, Scheduler& scheduler, Context& context, Device& device, uint32_t ordinal)
      : ContextObject(context), memory(memory), device(device), ordinal(ordinal), core_(memory.core),
        scheduler_(scheduler) {}

  bool isImmediate() const { return stream != nullptr; }
  const QueueGroup& group() const { return device.queueGroups[ordinal]; }

  /// Refuses a regular list.
  Stream& requireStream() const;
  /// Refuses unless commands can be appended.
  void requireOpen() const;
  /// Each returns what a synchronous list's wait gave. `operation` may be null, for a command that has no effect.
  ze_result_t append(std::shared_ptr<const Operation> operation, const Events& events);
  /// For an immediate list: the calling thread waits for what the operation follows, and then runs it.
  ze_result_t runOnHost(std::shared_ptr<const Operation> operation, const Events& events);
  /// `operation`, if any, runs once everything earlier has finished.
  ze_result_t appendBarrier(const Events& events, std::shared_ptr<const Operation> operation = nullptr);
  ze_result_t appendWait(const Events& events);
  ze_result_t appendSignal(Event& event);
  ze_result_t appendReset(Event& event);
  /// Begins an append of several commands, which no capture can take, with its waits.
  void startSeveral(const Events& events);
  /// Ends it with a barrier.
  ze_result_t finishSeveral(Event* signal);
  /// Runs closed regular lists on an immediate one.
  ze_result_t appendLists(std::span<CommandList* const> lists, const Events& events);

  virtual void close();
  virtual void reset();
  void destroy();

  /// Refuses unless this is a closed regular list that the stream can run as it now stands.
  virtual void checkExecution(const Stream& target) const;
  /// Submits the recorded commands. Nothing orders them with the lists before and after, unless the caller adds it.
  void submitTo(Stream& target);

  /// Checks that the list may wait for the event, as that now stands.
  EventUse bindWait(Event& event) const;

  Memory& memory; ///< where the operands of its commands are
  Device& device;
  uint32_t ordinal;
  bool inOrder = false;
  std::shared_ptr<Stream> stream; ///< of an immediate list
  Capture* capture = nullptr;     ///< the graph that takes its commands meanwhile

protected:
  bool isClosed() const { return closed_; }
  void checkSignal(const Event& event) const;
  EventUse bindSignal(Event& event) const;
  void checkIdle(std::string_view action);

  Core& core_;
  std::vector<RecordedCommand> commands_;

private:
  void checkEvent(const Event& event) const;
  /// The list's own, or else one that has recorded one of the events; null if there is none.
  Capture* captureOf(const Events& events) const;
  /// Binds the events, and records or submits the command.
  void add(RecordedCommand&& command, const Events& events);
  void record(RecordedCommand&& command);
  ze_result_t finishAppend();
  /// Whether an appended signal or reset of the event waits for earlier commands.
  bool stallsFor(const Event& event) const;
  void runTrailingMarkers() const;
  void checkDeviceHasLeft() const;

  Scheduler& scheduler_;
  std::weak_ptr<Stream> lastTarget_;
  StreamPosition end_; ///< of the last command of its latest run
  bool closed_ = false;
  bool hasBarrierOrWait_ = false; ///< appended since the last operation that ran on the host
};

/// A new stream for a queue or an immediate list. Refuses an ordinal or index that the device does not have.
std::shared_ptr<Stream> openStream(Scheduler& scheduler, Context& context, Device& device,
                                   const ze_command_queue_desc_t& desc);
void requireOrdinal(Core& core, const Device& device, uint32_t ordinal);
/// Reports `in-use` if `owner` is reset or destroyed while its stream has work.
void checkStreamIdle(Scheduler& scheduler, Stream& stream, const Object& owner, std::string_view action);

} // namespace zesim::model
