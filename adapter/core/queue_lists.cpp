#include "adapter/core/queue_lists.h"

#include "adapter/core/error.h"
#include "adapter/core/kernel.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

/// Pending commands at which those known to be complete are first looked for.
constexpr size_t firstSweep = 64;
/// Pending commands beyond which the driver is asked about them too.
constexpr size_t pollThreshold = 1024;

} // namespace

QueueLists::QueueLists(Context& context, Device& device, Settings settings, Native<ze_command_list_handle_t> list)
    : context_(context), settings_(settings), main_{&device, list}, exposed_(list.handle != nullptr),
      sweepAt_(firstSweep) {
  if (exposed_)
    settings_.inOrder = false;
}

QueueLists::~QueueLists() {
  const Adapter& adapter = context_.adapter();
  for (const List& helper : helpers_)
    ZESIM_CALL_OR_WARN(adapter, zeCommandListDestroy, helper.native.handle);
  if (main_.native.owned)
    ZESIM_CALL_OR_WARN(adapter, zeCommandListDestroy, main_.native.handle);
  for (const StagingBuffer& buffer : staging_)
    if (buffer.memory)
      context_.memory().freeOrWarn(buffer.memory);
}

ze_command_list_handle_t QueueLists::expose() {
  ze_command_list_handle_t list = mainList().native.handle;
  exposed_ = true;
  return list;
}

QueueLists::List& QueueLists::mainList() {
  if (!main_.native.handle)
    main_.native = {createList(*main_.device, mainIsInOrder(), settings_.engine), true};
  return main_;
}

QueueLists::List& QueueLists::sideList(Device& device, bool inOrder) {
  const auto known = std::ranges::find_if(
      helpers_, [&](const Helper& helper) { return helper.device == &device && helper.inOrder == inOrder; });
  if (known != helpers_.end())
    return *known;
  return helpers_.emplace_back(Helper{{&device, {createList(device, inOrder, 0), true}}, inOrder});
}

ze_command_list_handle_t QueueLists::createList(Device& device, bool inOrder, uint32_t engine) const {
  const ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                            .ordinal = device.computeGroup().ordinal,
                                            .index = engine,
                                            .flags =
                                                inOrder ? ze_command_queue_flags_t{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
                                            .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                                            .priority = settings_.priority};
  ze_command_list_handle_t list = nullptr;
  ZESIM_CALL(context_.ze(), zeCommandListCreateImmediate, context_.handle(), device.handle(), &description, &list);
  return list;
}

Ref<Event> QueueLists::appendMarker(List& list) {
  Ref<Event> marker = make<Event>(context_, *list.device, EventKind::Plain);
  ZESIM_CALL(context_.ze(), zeCommandListAppendBarrier, list.native.handle, marker->handle(), 0, nullptr);
  pending_.push_back({.events = {marker}, .number = progress_->submitted});
  return marker;
}

bool QueueLists::synchronize(List& list, uint64_t timeoutNs) {
  const Driver& ze = context_.ze();
  const ze_result_t result = ze.zeCommandListHostSynchronize(list.native.handle, timeoutNs);
  if (result == ZE_RESULT_NOT_READY)
    return false;
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) {
    if (!appendMarker(list)->waitFor(timeoutNs))
      return false;
  } else {
    check(result, "zeCommandListHostSynchronize");
  }
  list.busy = false;
  return true;
}

/// Every command ends on the main list, so that one speaks for the helpers too.
bool QueueLists::drain(uint64_t timeoutNs) {
  if ((main_.busy || exposed_) && !synchronize(main_, timeoutNs))
    return false;
  retireUpTo(progress_->submitted);
  return true;
}

std::pair<ze_command_list_handle_t, uint64_t> QueueLists::toWaitFor() const {
  return {main_.busy || exposed_ ? main_.native.handle : nullptr, progress_->submitted};
}

void QueueLists::retireUpTo(uint64_t number) {
  for (; !pending_.empty() && pending_.front().number <= number; pending_.pop_front())
    markComplete(pending_.front());
  progress_->passed = std::max<uint64_t>(progress_->passed, number);
  main_.busy = main_.busy && number != progress_->submitted;
}

/// What comes next frees what the work uses, so a wait that fails gets a second chance.
void QueueLists::settle() noexcept {
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      for (List& helper : helpers_)
        if (helper.busy)
          synchronize(helper, UINT64_MAX);
      drain(UINT64_MAX);
      return;
    } catch (const std::exception& error) {
      context_.adapter().warn(error.what());
    }
  }
}

void QueueLists::close() noexcept {
  settle();
  exposed_ = false;
}

void QueueLists::add(Pending&& command) {
  const uint64_t number = command.number = progress_->submitted + 1;
  progress_->submitted = number;
  // Commands with no events need one record between them, if they launch no other kernel.
  const bool repeats = !command.done && command.events.empty() && !command.program && command.hostData.empty() &&
                       !pending_.empty() && !pending_.back().done &&
                       (!command.kernel || pending_.back().kernel.get() == command.kernel.get());
  if (repeats)
    pending_.back().number = number;
  else
    pending_.push_back(std::move(command));
}

void QueueLists::markComplete(const Pending& command) {
  if (command.done)
    command.done->markComplete();
  for (const Ref<Event>& event : command.events)
    event->markComplete();
}

void QueueLists::retireCompleted() {
  const auto isKnownComplete = [](const Pending& command) { return command.done && command.done->knownComplete(); };
  const bool allAre = !pending_.empty() && speaksForEarlier(pending_.back()) && isKnownComplete(pending_.back());
  for (; !pending_.empty() && (allAre || isKnownComplete(pending_.front())); pending_.pop_front()) {
    markComplete(pending_.front());
    progress_->passed = pending_.front().number;
  }
  if (pending_.empty())
    progress_->passed = progress_->submitted.load();
}

void QueueLists::sweepIfDue() {
  if (pending_.size() >= sweepAt_) {
    sweep();
    sweepAt_ = std::max(firstSweep, 2 * pending_.size());
  }
}

void QueueLists::sweep() {
  if (pending_.size() >= pollThreshold)
    for (const Pending& command : pending_)
      if (command.done && !command.done->isComplete() && mainIsInOrder())
        break;

  bool laterIsComplete = false;
  std::deque<Pending> remaining;
  for (auto command = pending_.rbegin(); command != pending_.rend(); ++command) {
    if (laterIsComplete || (command->done && command->done->knownComplete())) {
      markComplete(*command);
      laterIsComplete = laterIsComplete || speaksForEarlier(*command);
      if (laterIsComplete)
        progress_->passed = std::max<uint64_t>(progress_->passed, command->number);
    } else {
      remaining.push_front(std::move(*command));
    }
  }
  pending_ = std::move(remaining);
}

} // namespace zesim::adapter
