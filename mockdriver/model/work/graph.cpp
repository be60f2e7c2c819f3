#include "mockdriver/model/work/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace zesim::model {
namespace {

/// Whether a forked list may not have it after the signal that joins it.
bool isWork(const RecordedCommand& command) {
  return command.operation && command.site.function != Function::zeCommandListAppendWriteGlobalTimestamp &&
         command.site.function != Function::zeCommandListAppendQueryKernelTimestamps;
}

} // namespace

void Graph::refuse(ze_result_t result, const Object& object, std::string message, std::string hint) const {
  core_.refuse(result,
               {.rule = Rule::InvalidState, .message = std::move(message), .object = &object, .hint = std::move(hint)});
}

void Graph::refuseCall(const Object& listOrEvent) const {
  refuse(ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED, listOrEvent,
         fmt::format("{} is used in a call that the capture of {} does not allow", listOrEvent.name(), name()),
         "captured commands do not run until the graph is appended: end the capture first");
}

void Graph::requireCapturable(const CommandList& list, ze_result_t result) const {
  if (!list.isImmediate() || list.stream->synchronous)
    refuse(result, list, fmt::format("{} cannot be captured, since it is no asynchronous immediate list", list.name()));
  core_.checkMembership(*context, list);
}

size_t Graph::branchOf(const CommandList& list) const {
  const auto branch = std::ranges::find(branches_, &list, [](const Branch& other) { return other.list.get(); });
  return static_cast<size_t>(branch - branches_.begin());
}

void Graph::begin(CommandList& list) {
  if (list.capture)
    refuse(invalid, list, fmt::format("{} is being captured already", list.name()));
  if (capturing_ || !nodes_.empty())
    refuse(invalid, *this, fmt::format("a capture begins into {}, which is not empty or has one already", name()));
  requireCapturable(list, invalid);
  branches_ = {{.list = share(list)}};
  capturing_ = true;
  list.capture = this;
}

void Graph::admit(CommandList& list, const Events& events) {
  for (const Event* event : events.waits)
    if (event->capture && event->capture != this)
      refuse(ZE_RESULT_ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT, *event,
             fmt::format("{} waits for {}, which would merge another capture with that of {}", list.name(),
                         event->name(), name()));

  if (!list.capture) {
    const auto fork = std::ranges::find(events.waits, this, &Event::capture);
    if (fork == events.waits.end()) {
      if (events.signal->isCounterBased() && !events.signal->isGraphExternal())
        refuse(ZE_RESULT_ERROR_GRAPH_INTERNAL_EVENT, *events.signal,
               fmt::format("{} signals {}, which is internal to {} while that is captured", list.name(),
                           events.signal->name(), name()),
               "create the event with ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL, or use another");
      return;
    }
    requireCapturable(list, ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE);
    branches_.push_back({.list = share(list), .parent = signallers_.at(share(**fork)).branch, .forked = here()});
    list.capture = this;
  }

  const auto prepare = [&](Event& event) {
    if (event.isGraphExternal() && event.shared)
      refuseCall(event);
    event.preventConversion(); // a graph is made of regular lists
  };
  for (Event* event : events.waits)
    prepare(*event);
  if (Event* event = events.signal) {
    prepare(*event);
    if (Signaller& signaller = signallers_[share(*event)]; event->signal != signaller.standIn)
      signaller.before = event->signal;
  }
}

void Graph::record(const CommandList& list, RecordedCommand&& command) {
  const size_t own = branchOf(list);
  for (const EventUse& wait : command.waits)
    if (eventOf(wait).capture == this) {
      const Signaller& signaller = signallers_.at(wait.event);
      if (Branch& child = branches_[signaller.branch]; child.parent == own)
        child.joinedWork = std::max(child.joinedWork.value_or(0), signaller.work);
    }
  if (isWork(command))
    ++branches_[own].work;
  if (command.signal) {
    Signaller& signaller = signallers_.at(command.signal.event);
    signaller = {own, branches_[own].work, command.signal.signal, signaller.before};
    eventOf(command.signal).capture = this;
  }
  nodes_.push_back({own, std::move(command)});
}

void Graph::stop() {
  for (const Branch& branch : branches_)
    branch.list->capture = nullptr;
  for (const auto& [object, signaller] : std::exchange(signallers_, {})) {
    auto& event = static_cast<Event&>(*object);
    if (event.capture == this)
      event.capture = nullptr;
    if (!event.isCounterBased() || !signaller.standIn)
      continue;
    // Another capture may yet give the stand-in back to the event, and nothing will ever signal it.
    signaller.standIn->submissions = signaller.standIn->completions = 1;
    if (event.signal == signaller.standIn)
      event.signal = signaller.before;
  }
  capturing_ = false;
}

void Graph::end(const CommandList& list) {
  if (const CommandList& primary = *branches_.front().list; &list != &primary)
    refuse(invalid, list,
           fmt::format("the capture of {} is ended on {}, but began on {}", name(), list.name(), primary.name()));
  stop();
  requireJoined(ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS);
}

const Graph::Branch* Graph::unjoinedFork() const {
  for (size_t i = 1; i < branches_.size(); ++i)
    if (branches_[i].joinedWork != branches_[i].work)
      return &branches_[i];
  return nullptr;
}

void Graph::requireJoined(ze_result_t result) const {
  if (const Branch* fork = unjoinedFork())
    core_.refuse(result, {.rule = Rule::InvalidState,
                          .message = fmt::format("{} has a fork to {} {}", name(), fork->list->name(),
                                                 fork->joinedWork ? "with work after its join" : "that is not joined"),
                          .object = this,
                          .sites = {{"forked", fork->forked}},
                          .hint = fmt::format("signal an event after the last work on {}, and wait for it on {}",
                                              fork->list->name(), branches_[fork->parent].list->name())});
}

void Graph::requireComplete() const {
  if (capturing_ || branches_.empty())
    refuse(invalid, *this, fmt::format("{} is instantiated before a capture into it has ended", name()));
  requireJoined(ZE_RESULT_ERROR_INVALID_GRAPH);
}

void Graph::destroy() {
  if (capturing_) {
    core_.report({.rule = Rule::InvalidState,
                  .message = fmt::format("{} is destroyed while it is being captured", name()),
                  .object = this});
    stop();
  }
  if (executables != 0)
    core_.report({.rule = Rule::Suspicious,
                  .message = fmt::format("{} is destroyed before the executable graphs that were made from it", name()),
                  .object = this});
  core_.handles.remove(*this);
}

} // namespace zesim::model
