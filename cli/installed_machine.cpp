#include "cli/installed_machine.h"

#include "cli/installation.h"

#include <dlfcn.h>

#include <cstdlib>

namespace zesim::cli {

std::optional<InstalledMachine> findInstalledMachine(std::string& whyNot) {
  // What the numbers in a mask mean depends on the hierarchy, and the mask may be all that keeps us off others' GPUs.
  if (const char* mask = std::getenv("ZE_AFFINITY_MASK"); !mask || *mask == '\0')
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);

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

} // namespace zesim::cli
