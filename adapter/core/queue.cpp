#include "adapter/core/queue.h"

#include "adapter/core/error.h"
#include "adapter/core/kernel.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

/// Pending commands at which those known to be complete are first looked for.
constexpr size_t firstSweep = 64;
/// Pending commands beyond which the driver is asked about them too.
constexpr size_t pollThreshold = 1024;

uint64_t nextSerial() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

} // namespace

Queue::Queue(Context& context, Device& device, QueueOptions options, Native<ze_command_list_handle_t> list)
    : Object(context.dispatch()), context_(context), device_(device), options_(options), serial_(nextSerial()),
      listIsInOrder_(options.inOrder && !list.handle), eventKind_(EventKind::Plain), main_{&device, list},
      exposed_(list.handle != nullptr), sweepAt_(firstSweep) {
  context.requireDevice(device);
  require(options.engine == 0 || options.engine < device.computeGroup().engines, Status::InvalidValue,
          "the device has no compute engine of that index");
  if (options.profiling)
    eventKind_ = EventKind::Timed;
  else if (listIsInOrder_ && context.platform().hasExtension(ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME))
    eventKind_ = EventKind::Counter;
  context.platform().residency().addQueue(*this);
}

Queue::~Queue() {
  {
    const std::lock_guard lock(mutex_);
    settle();
    exposed_ = false;
  }
  context_->platform().residency().removeQueue(*this);

  const Adapter& adapter = context_->adapter();
  for (const List& helper : helpers_)
    ZESIM_CALL_OR_WARN(adapter, zeCommandListDestroy, helper.native.handle);
  if (main_.native.owned)
    ZESIM_CALL_OR_WARN(adapter, zeCommandListDestroy, main_.native.handle);
  if (predecessor_.owned)
    ZESIM_CALL_OR_WARN(adapter, zeCommandQueueDestroy, predecessor_.handle);
  for (const StagingBuffer& buffer : staging_)
    if (buffer.memory)
      context_->memory().freeOrWarn(buffer.memory);
}

ze_command_list_handle_t Queue::exposeList() {
  const std::lock_guard lock(mutex_);
  ze_command_list_handle_t list = mainList().native.handle;
  exposed_ = true;
  return list;
}

void Queue::succeed(Native<ze_command_queue_handle_t> predecessor) {
  ZESIM_CALL(context_->ze(), zeCommandQueueSynchronize, predecessor.handle, UINT64_MAX);
  predecessor_ = predecessor;
}

void Queue::finish() {
  const std::lock_guard lock(mutex_);
  if (!drain(UINT64_MAX))
    fail(ZE_RESULT_NOT_READY, "zeCommandListHostSynchronize");
}

bool Queue::isIdle() {
  const std::lock_guard lock(mutex_);
  return drain(0);
}

Queue::List& Queue::mainList() {
  if (!main_.native.handle)
    main_.native = {createList(device_, listIsInOrder_, options_.engine), true};
  return main_;
}

Queue::List& Queue::helperList(Device& device) {
  const auto known = std::ranges::find(helpers_, &device, &List::device);
  if (known != helpers_.end())
    return *known;
  return helpers_.emplace_back(List{&device, {createList(device, true, 0), true}});
}

ze_command_list_handle_t Queue::createList(Device& device, bool inOrder, uint32_t engine) const {
  const ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                            .ordinal = device.computeGroup().ordinal,
                                            .index = engine,
                                            .flags =
                                                inOrder ? ze_command_queue_flags_t{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
                                            .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                                            .priority = options_.priority};
  ze_command_list_handle_t list = nullptr;
  ZESIM_CALL(context_->ze(), zeCommandListCreateImmediate, context_->handle(), device.handle(), &description, &list);
  return list;
}

bool Queue::synchronize(List& list, uint64_t timeoutNs) {
  const Driver& ze = context_->ze();
  const ze_result_t result = ze.zeCommandListHostSynchronize(list.native.handle, timeoutNs);
  if (result == ZE_RESULT_NOT_READY)
    return false;
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) {
    // Loaders before Level Zero 1.6 can wait for an immediate list only through an event.
    const auto marker = make<Event>(*context_, *list.device, EventKind::Plain);
    ZESIM_CALL(ze, zeCommandListAppendBarrier, list.native.handle, marker->handle(), 0, nullptr);
    pending_.push_back({.events = {marker}});
    if (!marker->waitFor(timeoutNs))
      return false;
  } else {
    check(result, "zeCommandListHostSynchronize");
  }
  list.busy = false;
  return true;
}

/// Every command ends on the main list, so that one speaks for the helpers too.
bool Queue::drain(uint64_t timeoutNs) {
  if ((main_.busy || exposed_) && !synchronize(main_, timeoutNs))
    return false;
  for (const Pending& command : pending_)
    markComplete(command);
  pending_.clear();
  return true;
}

/// Waits for all lists where a failure cannot be reported. What comes next frees what their work uses, so a wait that
/// fails gets a second chance.
void Queue::settle() noexcept {
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      for (List& helper : helpers_)
        if (helper.busy)
          synchronize(helper, UINT64_MAX);
      drain(UINT64_MAX);
      return;
    } catch (const std::exception& error) {
      context_->adapter().warn(error.what());
    }
  }
}

void Queue::markComplete(const Pending& command) {
  if (command.done)
    command.done->markComplete();
  for (const Ref<Event>& event : command.events)
    event->markComplete();
}

void Queue::retireCompleted() {
  const auto isKnownComplete = [](const Pending& command) { return command.done && command.done->knownComplete(); };
  if (listIsInOrder_ && !pending_.empty() && isKnownComplete(pending_.back())) {
    std::ranges::for_each(pending_, markComplete);
    pending_.clear();
  }
  while (!pending_.empty() && isKnownComplete(pending_.front())) {
    markComplete(pending_.front());
    pending_.pop_front();
  }
  if (pending_.size() >= sweepAt_) {
    sweep();
    sweepAt_ = std::max(firstSweep, 2 * pending_.size());
  }
}

/// Keeps the records of a queue that is never finished from growing without end.
void Queue::sweep() {
  if (pending_.size() >= pollThreshold)
    for (const Pending& command : pending_)
      if (command.done && !command.done->isComplete() && listIsInOrder_)
        break;

  bool laterIsComplete = false;
  std::deque<Pending> remaining;
  for (auto command = pending_.rbegin(); command != pending_.rend(); ++command) {
    if (laterIsComplete || (command->done && command->done->knownComplete())) {
      markComplete(*command);
      laterIsComplete = listIsInOrder_;
    } else {
      remaining.push_front(std::move(*command));
    }
  }
  pending_ = std::move(remaining);
}

} // namespace zesim::adapter
