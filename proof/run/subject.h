#pragma once

#include "proof/clients/runtime.h"
#include "proof/oracle/profile.h"

namespace zesim::proof {

/// The adapter under test, and the driver under it. By default, zesim's adapter and simulator, inside this process.
struct Subject {
  Profile profile;
  std::optional<Runtime> runtime;
  /// For zesim's adapter inside this process: a driver that has the scenario's machine, in place of the simulator.
  const Driver* installed = nullptr;
};

} // namespace zesim::proof
