#pragma once

#include "support/text.h"

#include <cstddef>
#include <functional>
#include <string_view>

namespace zesim::adapter {

enum class ResidencyMode {
  Default,    ///< device memory is resident on every peer in its context that can reach it
  Restricted, ///< device memory is resident on a peer only while that peer's access is enabled
};

struct Options {
  ResidencyMode residency = ResidencyMode::Default;
  bool pooling = true;
  bool relaxedLimits = false;     ///< one allocation may take all of a device's memory
  bool combinedHierarchy = false; ///< the driver lists tiles, and gives the card of each
  /// The most that one step of a copy through the host moves. A queue that stages holds two such buffers.
  size_t stagingChunkBytes = 4 * MiB;
  /// Takes each warning, on the thread that met it and possibly under a lock. Empty: they go to stderr.
  std::function<void(std::string_view)> warn;

  /// The one place where the adapter reads environment variables.
  static Options fromEnvironment();
  /// The same, where `variable` gives the value for a name, or null.
  static Options fromVariables(const std::function<const char*(const char* name)>& variable);
};

} // namespace zesim::adapter
