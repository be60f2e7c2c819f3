#include "adapter/core/submission.h"

#include "adapter/core/error.h"
#include "adapter/core/kernel.h"

namespace zesim::adapter {
namespace {

/// On an in-order list, one in this many records gets an event, so that they can be retired without a finish.
constexpr size_t recordsPerEvent = 64;

/// No device can wait for an event of another context, so the host does, before it takes any lock.
void waitForOtherContexts(const Context& context, std::span<Event* const> events) {
  for (Event* event : events)
    if (&event->context() != &context)
      event->wait();
}

/// A command that throws leaves no work pending, and that holds for a failed wait too.
void waitOrSettle(Queue& queue, Event& done) {
  try {
    done.wait();
  } catch (...) {
    queue.lock()->settle();
    throw;
  }
}

} // namespace

Submission::Locks::Locks(Queue& queue, bool nested)
    : submissions(nested ? std::shared_lock<std::shared_mutex>()
                         : queue.context().platform().residency().lockForSubmission()),
      lists(queue.lock()), buffers(queue.context().bufferMutex(), std::defer_lock) {}

Submission::Submission(Queue& queue, const SubmitOptions& options) : queue_(queue), options_(options) {
  waitForOtherContexts(context(), options.after);
  locks_.emplace(queue, options.nested);
  lists()->retireCompleted();
  lists()->sweepIfDue();
  for (Event* event : options.after)
    if (&event->context() == &context())
      waitFor(*event);
  if (options.program)
    held_.program = Ref(*options.program);
  if (timed() && options.wantEvent)
    submitTicks_ = device().clocks().deviceTicks;
  if (queue.options().inOrder && !lists()->mainIsInOrder())
    appendBarrier(targetOn(lists()->mainList(), nullptr, {}));
}

Submission::~Submission() {
  if (locks_ && started_)
    lists()->settle();
}

void Submission::waitFor(Event& event) {
  const bool orderedByList = lists()->mainIsInOrder() && event.origin().queueSerial == queue_.serial();
  if (!orderedByList && !event.knownComplete())
    frontier_.emplace_back(event);
}

bool Submission::holdsSomething() const {
  return !frontier_.empty() || !held_.events.empty() || held_.kernel || held_.program || !held_.hostData.empty();
}

bool Submission::needsEvent() const {
  if (options_.wantEvent || options_.blocking || !bufferUses_.empty())
    return true;
  return holdsSomething() &&
         (!lists()->mainIsInOrder() || lists()->pendingCount() % recordsPerEvent == recordsPerEvent - 1);
}

Target Submission::prepare(Device& runner, IsLast last, Ref<Event>& signal) {
  if (&runner != &device()) {
    checkpoint();
    signal = make<Event>(context(), runner, EventKind::Plain);
    return targetOn(lists()->helperList(runner), signal.get(), frontier_);
  }
  if (last == IsLast::Yes) {
    if (needsEvent())
      signal = make<Event>(context(), runner, lastEventKind());
  } else {
    if (timed() && !firstStep_)
      checkpoint();
    if (!lists()->mainIsInOrder())
      signal = make<Event>(context(), runner, EventKind::Plain);
  }
  return targetOn(lists()->mainList(), signal.get(), frontier_);
}

void Submission::appended(Device& runner, IsLast last, Ref<Event> signal) {
  frontier_.clear();
  if (last == IsLast::Yes && &runner == &device()) {
    held_.done = std::move(signal);
    ended_ = true;
  } else if (signal) {
    held_.events.push_back(signal);
    frontier_.push_back(std::move(signal));
  }
}

Target Submission::targetOn(QueueLists::List& list, Event* signal, std::span<const Ref<Event>> after) {
  started_ = true;
  waitHandles_.clear();
  for (const Ref<Event>& event : after) {
    if (!event || event->knownComplete())
      continue;
    held_.events.push_back(event);
    const bool crossesCards = event->device() && &event->device()->root() != &list.device->root();
    waitHandles_.push_back(crossesCards ? relay(*event)->handle() : event->handle());
  }
  list.busy = true;
  return {list.native.handle, signal ? signal->handle() : nullptr, static_cast<uint32_t>(waitHandles_.size()),
          waitHandles_.empty() ? nullptr : waitHandles_.data()};
}

/// Has the device that signals an event pass it on through one that needs no link. A wait for a counter needs a link,
/// and on some cards the driver makes a counter of any event that an in-order list signals.
Ref<Event> Submission::relay(Event& event) {
  QueueLists::List& list = lists()->relayList(*event.device());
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

/// On an out-of-order list a barrier would also follow unrelated commands, and hide a dependency that the program
/// lacks.
Ref<Event> Submission::appendJoin(std::optional<EventKind> kind, IsLast last) {
  const bool barrierHarms = !lists()->mainIsInOrder() && kind != EventKind::Timed;
  Ref<Event> signal;
  if (kind)
    signal = make<Event>(context(), device(), barrierHarms ? EventKind::Unscoped : *kind);
  const Target target = targetOn(lists()->mainList(), signal.get(), frontier_);
  if (!barrierHarms)
    appendBarrier(target);
  if (barrierHarms && target.waitCount != 0)
    ZESIM_CALL(ze(), zeCommandListAppendWaitOnEvents, target.list, target.waitCount, target.waits);
  if (barrierHarms && signal)
    ZESIM_CALL(ze(), zeCommandListAppendSignalEvent, target.list, target.signal);
  appended(device(), last, signal);
  return signal;
}

Ref<Event> Submission::checkpoint() {
  const bool marksStart = timed() && !firstStep_;
  Ref<Event> reached = appendJoin(marksStart ? EventKind::Timed : EventKind::Plain, IsLast::No);
  if (marksStart)
    firstStep_ = reached;
  return reached;
}

ze_command_list_handle_t Submission::listForHints() {
  if (!frontier_.empty())
    appendJoin(std::nullopt, IsLast::No);
  return targetOn(lists()->mainList(), nullptr, {}).list;
}

void Submission::endWithBarrier() {
  append(device(), IsLast::Yes, [this](const Target& target) { appendBarrier(target); });
  held_.isBarrier = true;
}

void Submission::keep(Kernel& kernel) {
  held_.kernel = Ref(kernel);
}

std::byte* Submission::hostData(size_t size) {
  held_.hostData.resize(size);
  return held_.hostData.data();
}

void Submission::lockBuffers() {
  if (!locks_->buffers.owns_lock())
    locks_->buffers.lock();
}

void Submission::uses(BufferStorage& storage, BufferStorage::Replica& replica, bool writes) {
  bufferUses_.push_back({&storage, &replica, writes});
}

/// Hands the command to the queue and the buffers, and returns its event if it has one.
Ref<Event> Submission::commit() {
  if (!ended_ && (needsEvent() || !frontier_.empty()))
    appendJoin(needsEvent() ? std::optional(lastEventKind()) : std::nullopt, IsLast::Yes);

  Ref<Event> done = held_.done;
  for (const BufferUse& use : bufferUses_)
    use.storage->submitted(*use.replica, use.writes, *done);
  if (started_ || holdsSomething())
    lists()->add(std::move(held_));
  if (done)
    done->origin() = {&queue_, queue_.serial(), options_.command, submitTicks_, std::move(firstStep_), queue_.latest()};
  return done;
}

Ref<Event> Submission::finish() {
  const Ref<Event> done = commit();
  locks_.reset();
  if (options_.blocking)
    waitOrSettle(queue_, *done);
  return options_.wantEvent ? done : Ref<Event>();
}

} // namespace zesim::adapter
