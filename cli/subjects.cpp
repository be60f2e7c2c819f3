#include "cli/subjects.h"

#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/yaml.h"
#include "proof/run/inspection.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::cli {

using topology::InputError;

std::vector<Parameter> SubjectOptions::parameters() {
  const auto addWaivers = [this](const std::string& source) {
    if (source.empty())
      throw InputError("the name is empty");
    waiverSources_.push_back(source);
  };
  return {pathOption("--runtime", "PREFIX", "Check the Unified Runtime whose loader is PREFIX/lib/libur_loader.so.0",
                     prefix_),
          pathOption("--runtime-adapter", "v1|v2|FILE", "Which of its adapters, or another (default: each that it has)",
                     adapter_),
          {"--waive", "FILE|known", "Let the faults in the file pass, or those known of Intel's releases", addWaivers,
           false, true}};
}

std::optional<int> SubjectOptions::relaunch() const {
  if (!hasRuntime() && !adapter_.empty())
    throw InputError("--runtime-adapter needs --runtime, for the loader");
  return hasRuntime() ? relaunchFor(prefix_) : std::nullopt;
}

std::vector<FoundAdapter> SubjectOptions::open() {
  for (const std::string& source : waiverSources_) {
    for (proof::Waiver& waiver : topology::findWord(source, {"known"})
                                     ? proof::knownWaivers()
                                     : proof::parseWaivers(topology::readFile(source), source))
      waivers_.push_back(std::move(waiver));
  }
  if (waivers_.size() > proof::mostWaivers)
    throw InputError(fmt::format("there are more than {} waivers", proof::mostWaivers));
  used_.resize(waivers_.size());

  std::vector<FoundAdapter> adapters = hasRuntime() ? findAdapters(prefix_, adapter_) : std::vector<FoundAdapter>(1);
  const bool kernels = proof::loadKernelLibrary();
  for (FoundAdapter& adapter : adapters) {
    adapter.subject.profile.kernels = kernels;
    profiles_.push_back(adapter.subject.profile);
  }
  return adapters;
}

std::vector<proof::Waiver> SubjectOptions::waiversFor(const proof::Profile& profile) const {
  std::vector<proof::Waiver> waivers = waivers_;
  std::erase_if(waivers, [&](const proof::Waiver& waiver) { return !waiver.concerns(profile); });
  return waivers;
}

const proof::Waiver* SubjectOptions::waive(const proof::Profile& profile, const proof::Failure& failure) {
  const proof::Waiver* first = nullptr;
  for (size_t index = 0; index < waivers_.size(); ++index) {
    if (waivers_[index].concerns(profile) && waivers_[index].covers(failure)) {
      used_[index] = true;
      first = first ? first : &waivers_[index];
    }
  }
  return first;
}

void SubjectOptions::markUsed(const proof::Waiver& waiver) {
  for (size_t index = 0; index < waivers_.size(); ++index)
    used_[index] = used_[index] || waivers_[index] == waiver;
}

void SubjectOptions::printUnusedWaivers() const {
  size_t forOthers = 0;
  for (size_t index = 0; index < waivers_.size(); ++index) {
    const proof::Waiver& waiver = waivers_[index];
    if (std::ranges::none_of(profiles_, [&](const proof::Profile& profile) { return waiver.concerns(profile); }))
      ++forOthers;
    else if (!used_[index])
      print(printable(fmt::format("{}: this waiver matched nothing: {}\n", waiver.place, waiver.reason)));
  }
  if (forOthers > 0)
    print(fmt::format("{} for other adapters or releases did not apply\n", counted(forOthers, "waiver")));
}

std::vector<std::string> SubjectOptions::argumentsFor(const FoundAdapter& adapter) const {
  return hasRuntime() ? std::vector<std::string>{"--runtime", prefix_, "--runtime-adapter", adapter.name}
                      : std::vector<std::string>();
}

std::string describe(const FoundAdapter& adapter) {
  const std::string& release = adapter.subject.profile.release;
  if (!adapter.subject.runtime)
    return fmt::format("through {}", proof::ownClientRoute());
  return printable(
      fmt::format("{} under the Unified Runtime loader{}", adapter.name, release.empty() ? "" : " of " + release));
}

void sayWhatIsSkipped(const FoundAdapter& adapter) {
  if (!adapter.subject.profile.kernels)
    print("Launches are skipped: this build runs no kernels\n");
}

} // namespace zesim::cli
