#pragma once

#include "proof/clients/client.h"
#include "proof/steps/violation.h"

#include <functional>

namespace zesim::proof {

/// Somebody's Unified Runtime: a loader, and one adapter for it to use. A process can start it only once.
struct Runtime {
  std::string loader;          ///< the path of libur_loader.so.0
  std::string adapter;         ///< the path of a library; empty for an adapter that is built into the loader
  uint32_t builtInVersion = 0; ///< which of those: 1 or 2
  std::string simulator;       ///< the path of libze_sim.so; empty to use the installed driver
  bool withStacks = false;     ///< findings name the functions of the adapter that made a call, which takes time
};

/// Gives a library's function of that name, or null.
using Lookup = std::function<void*(const char* name)>;

/// The library stays loaded. Throws SetupError with the dynamic linker's message.
Lookup openLibrary(const std::string& path);

/// Sets this process's environment for the start, and loads the libraries, some of which read it at once. It calls none
/// of their functions, so that children can be forked to run with the same mode and pooling. Throws SetupError.
void loadRuntime(const Runtime& runtime, const Start& start);

/// Starts a runtime that has been loaded, and Level Zero before it. Throws CallFailed.
std::unique_ptr<Client> startRuntime(const Runtime& runtime, const Driver& levelZero);

/// As UrLibrary has it.
std::string releaseOf(const Runtime& runtime);

struct RuntimeIdentity {
  bool hasDevices = false, isZesims = false;
  std::string refusal; ///< the call that failed, if one did
};
/// In place of startRuntime.
RuntimeIdentity identifyRuntime(const Runtime& runtime);

} // namespace zesim::proof
