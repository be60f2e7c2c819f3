#include "mockdriver/host/system.h"

#include <dlfcn.h>
#include <sys/random.h>

#include <chrono>
#include <stdexcept>

namespace zesim::host {

uint64_t randomNumber() {
  uint64_t number = 0;
  if (getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number)
    return number;
  return static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) * 0x9e3779b97f4a7c15;
}

void* loadSymbol(const std::string& library, const char* symbol) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&loadSymbol), &self);
  const std::string path = self.dli_fname;
  std::string problem;
  for (const std::string& candidate : {path.substr(0, path.rfind('/') + 1) + library, library}) {
    if (void* loaded = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL))
      if (void* address = dlsym(loaded, symbol))
        return address;
    problem = problem.empty() ? dlerror() : problem;
  }
  throw std::runtime_error(problem);
}

} // namespace zesim::host
