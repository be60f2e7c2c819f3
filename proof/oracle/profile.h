#pragma once

#include <string>

namespace zesim::proof {

/// What is known of the adapter under test, and so what it is held to and which steps are generated for it.
struct Profile {
  /// It is zesim's: it owes the promises of docs/adapter.md too, so cases may misuse it and lie to it.
  bool promises = true;
  bool restrictedMode = true;
  bool kernels = true;        ///< the driver runs them
  bool driverFailures = true; ///< calls of the driver can be made to fail

  /// As waivers name them: "v1", "v2", "zesim" or "other"; and "2025.3", or nothing where no loader takes part.
  std::string adapter = "zesim", release;
};

} // namespace zesim::proof
