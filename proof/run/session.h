#pragma once

#include "proof/run/logbook.h"
#include "proof/run/subject.h"

namespace zesim::proof {

struct Hooks {
  /// Sees each step that was performed, before it is judged.
  std::function<void(const Step&, const Reply&, const Traffic&)> watch;
  /// Called before each step, and now and then during a long one, possibly on another thread.
  std::function<void()> progress;
};

/// Steps `begin` to `end` of a scenario, of which only the first may be a start: the life of one adapter.
struct Stretch {
  size_t begin = 0, end = 0;
};
std::vector<Stretch> stretchesOf(const Scenario& scenario);

/// Performs the steps in this process, and holds the subject to the oracle and to the expectations after each one.
/// A fault ends only what it may have damaged: after a wrong result or a finding, the steps of that context are
/// skipped. One at a time in a process, and with a runtime, only one. Throws SetupError if the subject cannot be
/// loaded.
void runSession(const Scenario& scenario, Stretch steps, const Subject& subject, Logbook& logbook,
                const Hooks& hooks = {});

} // namespace zesim::proof
