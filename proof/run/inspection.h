#pragma once

#include "proof/run/subject.h"

namespace zesim::proof {

struct Inspection {
  /// Its `adapter` is "zesim" or "other": only the caller knows the files' names.
  Profile profile;
  bool crashed = false;    ///< or hung, before it had listed its devices
  bool hasDevices = false; ///< on a simulated machine
  std::string refusal;     ///< the call that kept it from that, if one failed
  /// All that the loader and the adapter had loaded by then.
  std::vector<std::string> libraries;
};

/// Tries a runtime on the simulator, in child processes, to learn what it can be held to. The calling process must have
/// one thread. Unless `quiet`, the runtime may print why it does not start. Throws SetupError.
Inspection inspect(const Runtime& runtime, bool quiet);

/// Loads the simulator's kernel compiler from the search path. False if this build has none.
bool loadKernelLibrary();

/// Has the simulator compile the kernels of `launch` in this process, so that its children find them ready.
void compileKernels();

} // namespace zesim::proof
