#pragma once

#include "proof/steps/outcome.h"

#include <functional>

namespace zesim {
struct Driver;
}

namespace zesim::proof {

struct Failure : Violation {
  /// Position in Scenario::steps. What goes wrong while an adapter is taken down counts against its last step.
  size_t step = 0;
};

struct RunOptions {
  /// A driver that has the scenario's machine. Null: the machine is simulated in this process.
  const Driver* installed = nullptr;
  /// Added to, if given.
  Coverage* coverage = nullptr;
  /// Sees each step that was performed, before it is judged.
  std::function<void(const Step&, const Outcome&)> watch;
};

/// Performs the steps, and after each one holds the adapter to the reference model and to the step's expectations.
/// Returns the first failure. One run at a time in a process.
std::optional<Failure> run(const Scenario& scenario, const RunOptions& options = {});

/// The functions of the simulator inside this process.
const Driver& simulatorDriver();

} // namespace zesim::proof
