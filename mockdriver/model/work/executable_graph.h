#pragma once

#include "mockdriver/model/work/graph.h"

namespace zesim::model {

/// A graph that can be replayed. Its primary branch runs on the list that it is appended to, and each fork on a stream
/// of its own.
class ExecutableGraph final : public ContextObject {
public:
  static constexpr Kind kind{"executable-graph"};

  /// Refuses a graph that is incomplete, or names something that has gone.
  static ExecutableGraph& instantiate(Scheduler& scheduler, Graph& graph);
  ExecutableGraph(Scheduler& scheduler, Graph& graph);

  /// Submits all of it or, if it refuses, nothing. It starts once its last replay has finished.
  ze_result_t appendTo(CommandList& list, const Events& events);
  void destroy();

  const std::shared_ptr<Graph> source;

private:
  /// The nodes, with the signals of one replay.
  std::vector<Graph::Node> bindNodes() const;

  Scheduler& scheduler_;
  const std::vector<Graph::Branch> branches_;
  const std::vector<Graph::Node> nodes_;
  std::vector<std::shared_ptr<Stream>> forks_; ///< of the branches after the first
  std::weak_ptr<Stream> lastTarget_;
  std::shared_ptr<Signal> lastEnd_; ///< null before the first replay
};

} // namespace zesim::model
