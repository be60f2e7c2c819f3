#include "proof/run/inspection.h"

#include "mockdriver/api/simulation.h"
#include "mockdriver/topology/reader.h"
#include "proof/run/rig.h"
#include "proof/run/runner.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <sstream>

namespace zesim::proof {
namespace {

topology::Topology linkedPair() {
  return topology::load("dual-dgpu");
}

std::string loadedLibraries() {
  std::string lines;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* text) {
        if (library->dlpi_name[0] == '/')
          *static_cast<std::string*>(text) += std::string(library->dlpi_name) + "\n";
        return 0;
      },
      &lines);
  return lines;
}

/// An adapter has the mode if the variable keeps memory off a linked peer, or makes it refuse to disable what is off.
bool hasRestrictedMode(const Runtime& runtime) {
  const Device owner{0}, peer{1};
  Scenario scenario{linkedPair()};
  for (const Mode mode : {Mode::Default, Mode::Restricted})
    for (const Operation& operation : std::initializer_list<Operation>{
             Start{mode}, CreateContext{"c", {owner, peer}}, Allocate{"a", "c", owner, 1}, Disable{{peer, owner}}})
      scenario.steps.push_back({operation});

  struct Seen {
    bool reached, resident, refused;
  };
  const Shared<std::array<Seen, 2>> seen;
  const auto watch = [&](const Step& step, const Reply& reply, const Traffic& traffic) {
    if (as<Disable>(step.operation))
      (*seen)[&step == &scenario.steps.back() ? 1 : 0] = {
          true,
          std::ranges::any_of(traffic.blocks,
                              [](const Block& block) { return !block.allocations.empty() && !block.peers.empty(); }),
          reply.failure.has_value()};
  };
  const Subject subject{{.promises = false}, runtime};
  Sandbox(propertyOf(subject)).run(scenario, {.patience = fullPatience / 5, .quiet = true}, {watch});
  const auto& [plain, restricted] = *seen;
  return plain.reached && restricted.reached &&
         ((plain.resident && !restricted.resident) || (!plain.refused && restricted.refused));
}

} // namespace

Inspection inspect(const Runtime& runtime, bool quiet) {
  struct Findings {
    FixedText<16> release;
    FixedText<65536> libraries;
    FixedText<256> refusal;
    bool hasDevices, isZesims;
  };
  const Shared<Findings> found;
  Child child([&] {
    if (quiet)
      discardOutput();
    restartWatchdog(fullPatience);
    loadRuntime(runtime, {});
    found->release.assign(releaseOf(runtime));
    const auto simulation = simulateUnder(runtime, linkedPair(), {});
    const RuntimeIdentity identity = identifyRuntime(runtime);
    found->hasDevices = identity.hasDevices;
    found->isZesims = identity.isZesims;
    found->refusal.assign(identity.refusal);
    found->libraries.assign(loadedLibraries());
  });
  child.wait();

  Inspection inspection{{.promises = found->isZesims,
                         .adapter = found->isZesims ? "zesim" : "other",
                         .release = std::string(found->release.view())},
                        child.accident().has_value(),
                        found->hasDevices,
                        std::string(found->refusal.view())};
  inspection.profile.restrictedMode = found->isZesims || (found->hasDevices && hasRestrictedMode(runtime));
  std::istringstream lines{std::string(found->libraries.view())};
  for (std::string line; std::getline(lines, line);)
    inspection.libraries.push_back(line);
  return inspection;
}

bool loadKernelLibrary() {
  return dlopen("libze_sim_kernel.so", RTLD_NOW | RTLD_LOCAL) != nullptr;
}

void compileKernels() {
  const Device device{0};
  Scenario scenario{
      linkedPair(),
      {{CreateContext{"c", {device}}}, {Allocate{"x", "c", device, 16}}, {Allocate{"y", "c", device, 16}}}};
  // The simulator compiles a kernel once for each of these sizes of work-group.
  for (const uint64_t size : {1U, 4U, 16U})
    for (const bool stored : {false, true})
      scenario.steps.push_back({Launch{"x", "y", {device}, size, stored}});
  run(scenario);
}

} // namespace zesim::proof
