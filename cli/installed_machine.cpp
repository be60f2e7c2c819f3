#include "cli/installed_machine.h"

#include "cli/installation.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/yaml.h"
#include "proof/run/logbook.h"
#include "proof/run/processes.h"

#include <dlfcn.h>

#include <cstdlib>

namespace zesim::cli {
namespace {

void showTilesUnderCards() {
  // What the numbers in a mask mean depends on the hierarchy, and the mask may be all that keeps us off others' GPUs.
  if (const char* mask = std::getenv("ZE_AFFINITY_MASK"); !mask || *mask == '\0')
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
}

} // namespace

std::optional<InstalledMachine> findInstalledMachine(std::string& whyNot) {
  showTilesUnderCards();
  void* loader = dlopen(loaderName, RTLD_NOW);
  if (!loader) {
    whyNot = std::string("no GPU: the Level Zero loader is missing: ") + dlerror();
    return std::nullopt;
  }
  const proof::Lookup find = [loader](const char* name) { return dlsym(loader, name); };
  InstalledMachine machine{find, proof::capture(find)};
  if (!machine.capture.machine.cards.empty())
    return machine;
  whyNot = "no GPU: the Level Zero loader finds no driver that has one";
  return std::nullopt;
}

std::optional<topology::Topology> captureInChild(std::string& whyNot) {
  showTilesUnderCards();
  struct Captured {
    bool hasGpu;
    proof::FixedText<topology::maxTextBytes> text; ///< the topology, or why there is none
  };
  const proof::Shared<Captured> captured;
  proof::Child child([&] {
    try {
      const auto installed = findInstalledMachine(whyNot);
      captured->hasGpu = installed.has_value();
      captured->text.assign(installed ? topology::write(installed->capture.machine) : whyNot);
    } catch (const std::runtime_error& error) {
      throw proof::SetupError(error.what());
    }
  });
  child.wait();
  if (const auto accident = child.accident())
    throw std::runtime_error("while the installed GPUs were listed, " + accident->description);
  if (captured->hasGpu)
    return topology::parse(captured->text.view(), "the capture");
  whyNot = captured->text.view();
  return std::nullopt;
}

} // namespace zesim::cli
