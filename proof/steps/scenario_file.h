#pragma once

#include "proof/steps/steps.h"

/// Scenario files: a topology with `steps`.
namespace zesim::proof {

/// Reads YAML text that messages will call `file`. Throws topology::InputError.
Scenario parseScenario(std::string_view text, const std::string& file);

/// Text that reads back as the same scenario, under a comment.
std::string writeScenario(const Scenario& scenario, const std::string& comment = {});

/// "{do: enable, accessor: gpu0, owner: gpu1}". The steps of threads get a line each.
std::string writeStep(const topology::Topology& machine, const Step& step);

/// Whether a command that does not say `wait` is waited for. A barrier, or one with an event, is there to order others.
inline bool waitsByDefault(const Operation& command) {
  return !as<Barrier>(command) && submissionOf(command)->event.empty();
}

} // namespace zesim::proof
