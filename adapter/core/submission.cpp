#include "adapter/core/submission.h"

#include "adapter/core/error.h"
#include "adapter/core/kernel.h"

namespace zesim::adapter {
namespace {

/// On an in-order list, one in this many records gets an event, so that they can be retired without a finish.
constexpr size_t recordsPerEvent = 64;

} // namespace

Submission::Submission(Queue& queue, const Order& order) : queue_(queue), order_(order) {
  // No device can wait for an event of another context.
  for (Event* event : order.after)
    if (&event->context() != &context())
      event->wait();

  submissionLock_ = context().platform().residency().lockForSubmission();
  queueLock_ = std::unique_lock(queue.mutex_);
  queue.retireCompleted();
  for (Event* event : order.after)
    if (&event->context() == &context())
      waitFor(*event);
  if (order.program)
    held_.program = Ref(*order.program);
  if (timed() && order.wantEvent)
    submitTicks_ = device().clocks().deviceTicks;
  if (queue.options().inOrder && !queue.listIsInOrder_)
    appendBarrier(targetOn(queue.mainList(), nullptr, {}));
}

Submission::~Submission() {
  if (started_ && queueLock_.owns_lock())
    queue_.settle();
}

void Submission::waitFor(Event& event) {
  const bool orderedByList = queue_.listIsInOrder_ && event.origin().queueSerial == queue_.serial_;
  if (!orderedByList && !event.knownComplete())
    frontier_.emplace_back(event);
}

bool Submission::holdsSomething() const {
  return !frontier_.empty() || !held_.events.empty() || held_.kernel || held_.program || !held_.hostData.empty();
}

bool Submission::needsEvent() const {
  if (order_.wantEvent || order_.blocking || !bufferUses_.empty())
    return true;
  return holdsSomething() &&
         (!queue_.listIsInOrder_ || queue_.pending_.size() % recordsPerEvent == recordsPerEvent - 1);
}

Target Submission::prepare(Device& runner, Step step, Ref<Event>& signal) {
  if (&runner != &device()) {
    checkpoint();
    signal = make<Event>(context(), runner, EventKind::Plain);
    return targetOn(queue_.helperList(runner), signal.get(), frontier_);
  }
  if (step == Step::Last) {
    if (needsEvent())
      signal = make<Event>(context(), runner, order_.timed ? EventKind::Timed : queue_.eventKind_);
  } else {
    if (timed() && !firstStep_)
      checkpoint();
    if (!queue_.listIsInOrder_)
      signal = make<Event>(context(), runner, EventKind::Plain);
  }
  return targetOn(queue_.mainList(), signal.get(), frontier_);
}

void Submission::appended(Device& runner, Step step, Ref<Event> signal) {
  frontier_.clear();
  if (step == Step::Last && &runner == &device()) {
    held_.done = std::move(signal);
    ended_ = true;
  } else if (signal) {
    held_.events.push_back(signal);
    frontier_.push_back(std::move(signal));
  }
}

Target Submission::targetOn(Queue::List& list, Event* signal, std::span<const Ref<Event>> after) {
  started_ = true;
  waitHandles_.clear();
  for (const Ref<Event>& event : after) {
    if (!event || event->knownComplete())
      continue;
    held_.events.push_back(event);
    const bool needsLink = event->kind() == EventKind::Counter && &event->device()->root() != &list.device->root();
    waitHandles_.push_back(needsLink ? relay(*event)->handle() : event->handle());
  }
  list.busy = true;
  return {list.native.handle, signal ? signal->handle() : nullptr, static_cast<uint32_t>(waitHandles_.size()),
          waitHandles_.empty() ? nullptr : waitHandles_.data()};
}

/// Has the device that signals a counter-based event pass it on through one that needs no link.
Ref<Event> Submission::relay(Event& event) {
  Queue::List& list = queue_.helperList(*event.device());
  Ref<Event> relayed = make<Event>(context(), *event.device(), EventKind::Plain);
  ze_event_handle_t original = event.handle();
  list.busy = true;
  appendBarrier({list.native.handle, relayed->handle(), 1, &original});
  held_.events.push_back(relayed);
  return relayed;
}

void Submission::appendBarrier(const Target& target) const {
  ZESIM_CALL(ze(), zeCommandListAppendBarrier, target.list, target.signal, target.waitCount, target.waits);
}

Ref<Event> Submission::checkpoint() {
  const bool marksStart = timed() && !firstStep_;
  Ref<Event> reached = make<Event>(context(), device(), marksStart ? EventKind::Timed : EventKind::Plain);
  appendBarrier(targetOn(queue_.mainList(), reached.get(), frontier_));
  if (marksStart)
    firstStep_ = reached;
  appended(device(), Step::More, reached);
  return reached;
}

ze_command_list_handle_t Submission::listForHints() {
  if (!frontier_.empty())
    checkpoint();
  return targetOn(queue_.mainList(), nullptr, {}).list;
}

void Submission::endWithBarrier() {
  append(device(), Step::Last, [this](const Target& target) { appendBarrier(target); });
}

void Submission::keep(Kernel& kernel) {
  held_.kernel = Ref(kernel);
}

std::byte* Submission::hostData(size_t size) {
  held_.hostData.resize(size);
  return held_.hostData.data();
}

void Submission::lockBuffers() {
  if (!bufferLock_.owns_lock())
    bufferLock_ = std::unique_lock(context().bufferMutex());
}

void Submission::uses(BufferStorage& storage, BufferStorage::Replica& replica, bool writes) {
  bufferUses_.push_back({&storage, &replica, writes});
}

void Submission::record() {
  if (!held_.done && !holdsSomething())
    return;
  // Launching one kernel again and again, with no events, needs one record.
  const bool repeats = held_.kernel && !held_.done && held_.events.empty() && !queue_.pending_.empty() &&
                       !queue_.pending_.back().done && queue_.pending_.back().kernel.get() == held_.kernel.get();
  if (!repeats)
    queue_.pending_.push_back(std::move(held_));
}

Ref<Event> Submission::finish() {
  if (!ended_ && (needsEvent() || !frontier_.empty()))
    endWithBarrier();

  Ref<Event> done = held_.done;
  if (done)
    done->origin() = {&queue_, queue_.serial_, order_.command, submitTicks_, std::move(firstStep_)};
  for (const BufferUse& use : bufferUses_)
    use.storage->submitted(*use.replica, use.writes, *done);
  record();

  bufferLock_ = {};
  queueLock_ = {};
  submissionLock_ = {};
  if (order_.blocking) {
    try {
      done->wait();
    } catch (...) {
      queueLock_ = std::unique_lock(queue_.mutex_);
      throw;
    }
  }
  return order_.wantEvent ? done : Ref<Event>();
}

} // namespace zesim::adapter
