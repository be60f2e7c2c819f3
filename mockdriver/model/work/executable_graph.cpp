#include "mockdriver/model/work/executable_graph.h"

#include "mockdriver/model/work/submission.h"
#include "mockdriver/model/work/transfer.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

RecordedCommand marker(std::string_view label, std::vector<EventUse> waits, EventUse signal = {}) {
  return {.label = label,
          .site = here(),
          .waits = std::move(waits),
          .signal = std::move(signal),
          .followsEarlier = true,
          .holdsLater = true};
}

} // namespace

ExecutableGraph::ExecutableGraph(Scheduler& scheduler, Graph& graph)
    : ContextObject(*graph.context), source(share(graph)), scheduler_(scheduler), branches_(graph.branches()),
      nodes_(graph.nodes()) {}

ExecutableGraph& ExecutableGraph::instantiate(Scheduler& scheduler, Graph& graph) {
  Core& core = scheduler.core;
  graph.requireComplete();
  for (const Graph::Node& node : graph.nodes()) {
    checkStillValid(core, graph, graph.branches()[node.branch].list->device, node.command);
    // Intel's driver has kept the events' handles. It follows them now, and those of external ones at each replay.
    node.command.forEachObject([&](const Object& object) { requireLive(core, graph, node.command, object); });
  }
  ExecutableGraph& made = core.handles.add(std::make_shared<ExecutableGraph>(scheduler, graph));
  ++graph.executables;
  for (const Graph::Branch& fork : std::span(made.branches_).subspan(1)) {
    const Stream& like = *fork.list->stream;
    const auto& stream =
        made.forks_.emplace_back(std::make_shared<Stream>(*like.context, like.device, like.ordinal, like.index));
    stream->name = fmt::format("the fork of {} to {}", made.name(), fork.list->name());
    stream->relaxed = like.relaxed;
    scheduler.work.open(*stream, PendingWork::Taker::Engine);
  }
  return made;
}

std::vector<Graph::Node> ExecutableGraph::bindNodes() const {
  Core& core = scheduler_.core;
  std::vector<Graph::Node> nodes = nodes_;
  std::unordered_map<const Object*, std::shared_ptr<Signal>> counters; // those signalled so far
  for (auto& [branch, command] : nodes) {
    const CommandList& list = *branches_[branch].list;
    checkStillValid(core, *this, list.device, command);
    backOperands(command);
    for (EventUse& wait : command.waits) {
      if (const auto counter = counters.find(wait.event.get()); counter != counters.end()) {
        wait.signal = counter->second;
      } else if (Event& event = eventOf(wait); event.isGraphExternal()) {
        requireLive(core, *this, command, event);
        if (event.capture)
          event.capture->refuseCall(event);
        wait = list.bindWait(event);
      }
    }
    rebindTimestampQuery(command, [&](Event& event) {
      const auto counter = counters.find(&event);
      return counter != counters.end() ? counter->second : event.isGraphExternal() ? event.signal : nullptr;
    });
    if (command.signal && eventOf(command.signal).isCounterBased()) {
      if (eventOf(command.signal).isGraphExternal())
        requireLive(core, *this, command, *command.signal.event);
      counters[command.signal.event.get()] = command.signal.signal = newCounter(list.device.card);
    }
  }
  return nodes;
}

ze_result_t ExecutableGraph::appendTo(CommandList& list, const Events& events) {
  Stream& target = list.requireStream();
  const CommandList& primary = *branches_.front().list;
  checkTarget(scheduler_.core, *this, primary.device, primary.ordinal, target);
  std::vector<Graph::Node> nodes = bindNodes();
  list.startSeveral(events);

  const std::shared_ptr<Object> self = shared_from_this();
  if (lastEnd_)
    scheduler_.submit(target, {.label = "wait", .site = here(), .waits = {{self, lastEnd_}}, .holdsLater = true}, self);
  for (auto& [branch, command] : nodes) {
    if (command.signal && eventOf(command.signal).isGraphExternal())
      eventOf(command.signal).signal = command.signal.signal;
    scheduler_.submit(branch == 0 ? target : *forks_[branch - 1], std::move(command), self);
  }

  // A fork may go on with events and timestamps after its join.
  std::vector<EventUse> ends;
  for (const std::shared_ptr<Stream>& fork : forks_)
    scheduler_.submit(*fork, marker("end of fork", {}, ends.emplace_back(EventUse{self, std::make_shared<Signal>()})));
  lastEnd_ = std::make_shared<Signal>();
  lastTarget_ = target.weak_from_this();
  scheduler_.submit(target, marker("end of graph", std::move(ends), {self, lastEnd_}));
  return list.finishSeveral(events.signal);
}

void ExecutableGraph::destroy() {
  for (const std::shared_ptr<Stream>& fork : forks_)
    scheduler_.runTrailingMarkers(*fork);
  if (const std::shared_ptr<Stream> target = lastTarget_.lock(); target && isPinned())
    scheduler_.runTrailingMarkers(*target);
  scheduler_.core.releasing({.object = this, .action = "destroyed", .user = user()});
  for (const std::shared_ptr<Stream>& fork : forks_)
    scheduler_.work.close(*fork);
  --source->executables;
  scheduler_.core.handles.remove(*this);
}

} // namespace zesim::model
