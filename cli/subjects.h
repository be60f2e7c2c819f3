#pragma once

#include "cli/command.h"
#include "cli/runtime_prefix.h"
#include "proof/oracle/waivers.h"

namespace zesim::cli {

/// The options by which `fuzz`, `scenario` and `smoke` choose the adapters to check, and the faults to let pass.
class SubjectOptions {
public:
  /// --runtime, --runtime-adapter and --waive.
  std::vector<Parameter> parameters();
  bool hasRuntime() const { return !prefix_.empty(); }

  /// Call before anything is read or written. With --runtime, the command runs again, and this gives its exit status.
  std::optional<int> relaunch() const;
  /// Reads the waivers, and finds the adapters: without --runtime, zesim's own.
  std::vector<FoundAdapter> open();
  const std::vector<std::string>& waiverSources() const { return waiverSources_; }

  std::vector<proof::Waiver> waiversFor(const proof::Profile& profile) const;
  /// The first waiver that covers the failure, or null. All that do count as used.
  const proof::Waiver* waive(const proof::Profile& profile, const proof::Failure& failure);
  void markUsed(const proof::Waiver& waiver);
  /// Lists those that concern an adapter that was checked, and matched nothing.
  void printUnusedWaivers() const;

  /// The words that select this adapter again.
  std::vector<std::string> argumentsFor(const FoundAdapter& adapter) const;

private:
  std::string prefix_, adapter_;
  std::vector<std::string> waiverSources_;
  std::vector<proof::Waiver> waivers_;
  std::vector<bool> used_;
  std::vector<proof::Profile> profiles_;
};

/// "through the Unified Runtime entry points", or "v2 under the Unified Runtime loader of 2025.3"
std::string describe(const FoundAdapter& adapter);

void sayWhatIsSkipped(const FoundAdapter& adapter);

} // namespace zesim::cli
