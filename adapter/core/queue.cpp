#include "adapter/core/queue.h"

#include "adapter/core/error.h"

namespace zesim::adapter {
namespace {

uint64_t nextSerial() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

/// Checks the options before the queue takes over a list of the program's, which it must not destroy on failure.
QueueLists::Settings checkedSettings(Context& context, Device& device, const QueueOptions& options) {
  context.requireDevice(device);
  require(options.engine == 0 || options.engine < device.computeGroup().engines, Status::InvalidValue,
          "the device has no compute engine of that index");
  return {.inOrder = options.inOrder, .engine = options.engine, .priority = options.priority};
}

} // namespace

Queue::Queue(Context& context, Device& device, QueueOptions options, Native<ze_command_list_handle_t> list)
    : Object(context.dispatch()), context_(context), device_(device), options_(options), serial_(nextSerial()),
      lists_(context, device, checkedSettings(context, device, options), list) {
  if (options.profiling)
    eventKind_ = EventKind::Timed;
  else if (lists_.mainIsInOrder() && context.platform().hasExtension(ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME))
    eventKind_ = EventKind::Counter;
  context.platform().residency().queues().add(*this);
  context.queues().add(*this);
}

Queue::~Queue() {
  lock()->close();
  context_->platform().residency().queues().remove(*this);
  context_->queues().remove(*this);
  if (predecessor_.owned)
    ZESIM_CALL_OR_WARN(context_->adapter(), zeCommandQueueDestroy, predecessor_.handle);
}

ze_command_list_handle_t Queue::exposeList() {
  return lock()->expose();
}

void Queue::succeed(Native<ze_command_queue_handle_t> predecessor) {
  ZESIM_CALL(context_->ze(), zeCommandQueueSynchronize, predecessor.handle, UINT64_MAX);
  predecessor_ = predecessor;
}

void Queue::finish() {
  const auto [list, number] = lock()->toWaitFor();
  const ze_result_t result = list ? context_->ze().zeCommandListHostSynchronize(list, UINT64_MAX) : ZE_RESULT_SUCCESS;
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) {
    const Ref<Event> marker = lock()->appendMarker();
    marker->wait();
  } else {
    check(result, "zeCommandListHostSynchronize");
  }
  lock()->retireUpTo(number);
}

bool Queue::isKnownIdle() {
  const Progress& progress = *lists_.progress();
  if (progress.passed != progress.submitted)
    if (const std::unique_lock held(mutex_, std::try_to_lock); held)
      lists_.retireCompleted();
  return progress.passed == progress.submitted;
}

bool Queue::isIdle() {
  return lock()->drain(0);
}

} // namespace zesim::adapter
