#pragma once

#include "mockdriver/topology/writer.h"
#include "proof/clients/runtime.h"

namespace zesim::proof {

struct Capture {
  topology::Topology machine; ///< has no cards if there is no GPU
  topology::Comments guesses;
};

/// Describes the machine behind a driver, through public Level Zero alone. It reads no serial number or UUID. Each
/// claimed link is tried with one small allocation, and gets a fault if it refuses. Tiles must be listed under their
/// cards, as ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE does. Throws std::runtime_error.
Capture capture(const Lookup& find);

} // namespace zesim::proof
