#include "support/ze_driver.h"

#include "support/ze_names.h"

#include <dlfcn.h>

namespace zesim {

Driver Driver::resolve(const std::function<void*(const char* name)>& find) {
  Driver driver;
  const auto bind = [&find]<class Pointer>(Pointer& member, const char* name) {
    if (void* address = find(name))
      member = reinterpret_cast<Pointer>(address);
  };
#define ZESIM_DRIVER_FUNCTION(name) bind(driver.name, #name);
#include "support/ze_driver_functions.inc"
#undef ZESIM_DRIVER_FUNCTION
  return driver;
}

std::optional<Driver> Driver::fromLoader(std::string& whyNot) {
  void* loader = dlopen(loaderName, RTLD_LAZY | RTLD_LOCAL);
  if (!loader) {
    whyNot = dlerror();
    return std::nullopt;
  }
  return resolve([loader](const char* name) { return dlsym(loader, name); });
}

} // namespace zesim
