#pragma once

#include "proof/hardware/capture.h"

#include <optional>

namespace zesim::cli {

/// What the stock Level Zero loader finds.
struct InstalledMachine {
  proof::Lookup find;
  proof::Capture capture;
};

/// Nothing if there is no GPU; `whyNot` then says why. Throws std::runtime_error.
std::optional<InstalledMachine> findInstalledMachine(std::string& whyNot);

/// The same machine, for a process whose children are to start Level Zero, and which so must not start it itself.
std::optional<topology::Topology> captureInChild(std::string& whyNot);

} // namespace zesim::cli
