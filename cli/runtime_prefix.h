#pragma once

#include "proof/run/subject.h"

/// Finding the adapters in a prefix of Unified Runtime, and getting its libraries to load.
namespace zesim::cli {

/// A prefix's libraries need its own libstdc++, which has to be there when a process starts. So this command runs again
/// with the prefix on its search path. Gives that run's exit status, or nothing if this is that run.
/// Throws std::runtime_error if the prefix has no shared loader.
std::optional<int> relaunchFor(const std::string& prefix);

struct FoundAdapter {
  std::string name; ///< as --runtime-adapter takes it
  proof::Subject subject;
  std::vector<std::string> dependencies; ///< libraries that it loads, and that do not read its settings
};

/// In the second run: the adapter that is named or, with no name, each that the prefix has. They are on the simulator.
/// Throws std::runtime_error.
std::vector<FoundAdapter> findAdapters(const std::string& prefix, const std::string& name);

} // namespace zesim::cli
