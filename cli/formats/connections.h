#pragma once

#include "mockdriver/topology/topology.h"

namespace zesim::cli {

/// A link, and whether its mirror image exists too. The mirror image then has no Connection of its own.
struct Connection {
  topology::Link link;
  bool bothWays = false;
};

std::vector<Connection> connections(const topology::Topology& machine);

} // namespace zesim::cli
