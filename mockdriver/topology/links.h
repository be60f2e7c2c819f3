#pragma once

#include "mockdriver/topology/devices.h"

namespace zesim::topology {

/// One-way links, once the shorthands are expanded: twice a mesh of maxDevices.
inline constexpr size_t maxLinks = 2 * maxDevices * maxDevices;

/// Reads a `links` section and expands its shorthands. Throws InputError.
std::vector<Link> readLinks(const Value& section, const Devices& devices);

} // namespace zesim::topology
