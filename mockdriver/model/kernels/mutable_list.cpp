#include "mockdriver/model/kernels/mutable_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace zesim::model {
namespace {

std::shared_ptr<Signal> frozenCopyOf(Signal& counter) {
  const std::shared_ptr<Signal> copy = newCounter(*counter.signalledOn);
  copy->submissions = copy->completions = counter.completions;
  copy->state().isSet = counter.state().isSet.load();
  copy->state().startNs = counter.state().startNs;
  copy->state().endNs = counter.state().endNs;
  copy->clock = counter.clock;
  copy->lastPosition = counter.lastPosition;
  copy->lastCommand = counter.lastCommand;
  return copy;
}

} // namespace

void MutableList::refuse(ze_result_t result, uint64_t id, std::string_view why) const {
  core_.refuse(
      result,
      {.rule = Rule::InvalidArgument, .message = fmt::format("command {} of {} {}", id, name(), why), .object = this});
}

uint64_t MutableList::nextCommandId(ze_mutable_command_exp_flags_t flags, std::span<Kernel* const> kernels) {
  if (isClosed())
    core_.refuse(invalid, {.rule = Rule::InvalidState,
                           .message = fmt::format("a command id is asked of {}, which is closed", name()),
                           .object = this});
  constexpr ze_mutable_command_exp_flags_t switchesKernel = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
  if ((flags & switchesKernel) != 0 && kernels.empty())
    refuse(invalid, mutables_.size() + 1, "is to have its kernel changed, but no kernels are named");
  Mutable& entry = mutables_.emplace_back(Mutable{flags != 0 ? flags : ~switchesKernel, commands_.size()});
  for (Kernel* kernel : kernels)
    entry.kernels.push_back(share(*kernel));
  return mutables_.size();
}

MutableList::Mutable& MutableList::startChange(uint64_t id, ze_mutable_command_exp_flag_t flag, std::string_view what) {
  checkIdle("changed");
  if (id == 0 || id > mutables_.size() || mutables_[id - 1].first >= commands_.size())
    refuse(invalid, id, "does not exist");
  if ((mutables_[id - 1].flags & flag) == 0)
    refuse(invalid, id, fmt::format("cannot have its {} changed: its id was not asked for with that flag", what));
  changedAt_ = here();
  return mutables_[id - 1];
}

size_t MutableList::indexOf(const Mutable& entry) const {
  const RecordedCommand& first = commands_[entry.first];
  const bool isSplit = first.label == "wait" && first.site.function != Function::zeCommandListAppendWaitOnEvents;
  return entry.first + (isSplit ? 1 : 0);
}

MutableList::Draft& MutableList::draftOf(uint64_t id, ze_mutable_command_exp_flag_t flag, std::string_view what) {
  const size_t index = indexOf(startChange(id, flag, what));
  if (!drafts_.contains(index)) {
    const LaunchedKernel* launch = launchedBy(commands_[index].operation.get());
    if (!launch)
      refuse(invalid, id, fmt::format("is no direct launch of a kernel, so it has no {}", what));
    drafts_[index] = {launch->kernel->copy(launch->settings), launch->shape};
  }
  return drafts_[index];
}

void MutableList::setArgument(uint64_t id, uint32_t index, size_t size, const void* value) {
  draftOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS, "arguments").kernel->setArgument(index, size, value);
}

void MutableList::setGroupCount(uint64_t id, kernel::Extent count) {
  draftOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT, "group count").shape.groupCount = count;
}

void MutableList::setGroupSize(uint64_t id, kernel::Extent size) {
  draftOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE, "group size").kernel->setGroupSize(size);
}

void MutableList::setGlobalOffset(uint64_t id, kernel::Index offset) {
  draftOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET, "global offset").kernel->settings.globalOffset = offset;
}

void MutableList::setKernel(uint64_t id, const Kernel& kernel) {
  Draft& draft = draftOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION, "kernel");
  if (std::ranges::count(mutables_[id - 1].kernels, &kernel, &std::shared_ptr<Kernel>::get) == 0)
    refuse(ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE, id,
           fmt::format("cannot switch to {}, which was not named with its id", kernel.name()));
  if (kernel.serial == draft.kernel->serial)
    return;
  draft.kernel = kernel.copy(kernel.settings);
  draft.kernel->forgetArguments();
}

void MutableList::checkReplacement(uint64_t id, const Event& old, const Event& event) const {
  if (old.isCounterBased() != event.isCounterBased())
    refuse(invalid, id,
           fmt::format("cannot take {} for {}: only one of them is counter-based", event.name(), old.name()));
  const auto flagsOf = [](const Event& of) { return of.pool ? of.pool->flags : of.counterFlags; };
  if (old.signalScope != event.signalScope || old.waitScope != event.waitScope || flagsOf(old) != flagsOf(event))
    core_.report({.rule = Rule::Suspicious,
                  .message = fmt::format("command {} of {} takes {} for {}, whose scopes or flags differ", id, name(),
                                         event.name(), old.name()),
                  .object = &event});
}

void MutableList::setSignal(uint64_t id, Event& event) {
  RecordedCommand& command =
      commands_[indexOf(startChange(id, ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT, "signal event"))];
  if (!command.signal || !launchedBy(command.operation.get()))
    refuse(invalid, id, "is no launch with a signal event");
  checkReplacement(id, eventOf(command.signal), event);
  checkSignal(event);
  if (Event& old = eventOf(command.signal);
      &old != &event && old.isCounterBased() && old.signal == command.signal.signal && old.signal->completions != 0)
    old.signal = frozenCopyOf(*old.signal); // its timestamps stay those of the last run that it was part of
  EventUse use = bindSignal(event);
  if (event.isCounterBased()) // recorded waits are bound to the command's place in the list, whichever event names it
    event.signal = use.signal = command.signal.signal;
  command.signal = std::move(use);
}

void MutableList::setWaits(uint64_t id, std::span<Event* const> events) {
  Mutable& entry = startChange(id, ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS, "wait events");
  std::vector<EventUse>& recorded = commands_[entry.first].waits;
  std::vector<EventUse> places = entry.waits.value_or(recorded);
  if (events.size() > places.size())
    refuse(invalid, id, fmt::format("waits for {} events, but {} are given", places.size(), events.size()));
  if (events.size() < places.size())
    core_.report(
        {.rule = Rule::Suspicious,
         .message = fmt::format("command {} of {} waits for {} events, but only {} are given; it keeps the rest", id,
                                name(), places.size(), events.size()),
         .object = this});
  for (size_t i = 0; i < events.size(); ++i) {
    if (!events[i]) {
      places[i].signal = nullptr;
      continue;
    }
    checkReplacement(id, eventOf(places[i]), *events[i]);
    places[i] = bindWait(*events[i]);
  }
  recorded.clear();
  std::ranges::copy_if(places, std::back_inserter(recorded), [](const EventUse& use) { return use.signal != nullptr; });
  entry.waits = std::move(places);
}

void MutableList::close() {
  const std::shared_ptr<Object> alive = shared_from_this();
  for (const auto& [index, draft] : std::map(drafts_)) // other threads may run meanwhile
    draft.kernel->compile();
  for (const auto& [index, draft] : drafts_)
    commands_[index].operation = makeLaunch(*this, *draft.kernel, draft.shape);
  drafts_.clear();
  changedAt_.reset();
  CommandList::close();
}

void MutableList::reset() {
  CommandList::reset();
  mutables_.clear();
  drafts_.clear();
  changedAt_.reset();
}

void MutableList::checkExecution(const Stream& target) const {
  if (changedAt_)
    core_.refuse(invalid, {.rule = Rule::InvalidState,
                           .message = fmt::format("{} cannot run on {}: it was changed and not closed again", name(),
                                                  target.name),
                           .object = this,
                           .sites = {{"changed", *changedAt_}}});
  CommandList::checkExecution(target);
}

} // namespace zesim::model
