#pragma once

#include "proof/steps/steps.h"

/// Scenario files: a topology with `steps`.
namespace zesim::proof {

/// Reads YAML text that messages will call `file`. Throws topology::InputError.
Scenario parseScenario(std::string_view text, const std::string& file);

/// Text that reads back as the same scenario, under a comment.
std::string writeScenario(const Scenario& scenario, const std::string& comment = {});

/// "{do: enable, accessor: gpu0, owner: gpu1}"
std::string writeStep(const topology::Topology& machine, const Step& step);

/// What `do` says, in the order of Operation's alternatives.
const std::vector<std::string_view>& actionNames();

} // namespace zesim::proof
