#pragma once

#include "mockdriver/topology/topology.h"

/// The formats of `zesim show`.
namespace zesim::cli {

std::string machineText(const topology::Topology& machine);
/// With every property. It is also a topology file.
std::string machineJson(const topology::Topology& machine);
/// For Graphviz.
std::string machineDot(const topology::Topology& machine);

} // namespace zesim::cli
