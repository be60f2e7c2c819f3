#pragma once

#include "proof/run/processes.h"
#include "proof/run/session.h"

namespace zesim::proof {

/// Runs a scenario in this process, which only zesim's own adapter allows more than once.
Verdict run(const Scenario& scenario, const Subject& subject = {}, const Hooks& hooks = {},
            Coverage* coverage = nullptr);

/// Performs some steps of a scenario, as runSession does.
using Property = std::function<void(const Scenario&, Stretch, Logbook&, const Hooks&)>;
/// Keeps the reference.
Property propertyOf(const Subject& subject);

struct Isolation {
  Patience patience = fullPatience;
  bool quiet = false; ///< what the subject prints is thrown away
  /// For a scenario with threads, whose faults come and go: it is run until a fault is `wanted`, at most so often.
  unsigned attempts = 1;
  std::function<bool(const Failure&)> wanted;
};

/// Runs scenarios in child processes, one for each start, so that a crash or a hang is one more failure.
/// The calling process must have one thread.
class Sandbox {
public:
  explicit Sandbox(Property property) : property_(std::move(property)) {}

  /// Hooks run in the children. Throws SetupError for what a child throws.
  Verdict run(const Scenario& scenario, const Isolation& isolation = {}, const Hooks& hooks = {},
              Coverage* coverage = nullptr);

private:
  Verdict runOnce(const Scenario& scenario, const Isolation& isolation, const Hooks& hooks, Coverage* coverage);

  Property property_;
  Shared<Logbook> logbook_;
};

/// The `crash` violation for the way in which a child ended.
Violation crashOf(const Accident& accident);

bool hasThreads(const Scenario& scenario);

} // namespace zesim::proof
