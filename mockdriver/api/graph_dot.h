#pragma once

#include "mockdriver/model/work/graph.h"

namespace zesim::api {

/// The graph in Graphviz's language: a box for each list, with an arrow from each command to the next, and a dashed one
/// from a signal to its waits. `detailed` adds operands and kernels' arguments.
std::string dotOf(const model::Graph& graph, bool detailed);

} // namespace zesim::api
