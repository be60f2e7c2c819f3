#include "cli/probes.h"

#include "cli/installation.h"
#include "proof/run/logbook.h"
#include "proof/run/processes.h"
#include "support/environment.h"

#include <level_zero/ze_api.h>

#include <dlfcn.h>
#include <link.h>
#include <sstream>

namespace zesim::cli {

namespace fs = std::filesystem;

constexpr size_t longestAnswer = 1 << 16;

std::optional<std::string> inChild(const std::function<std::string()>& probe) {
  const proof::Shared<proof::FixedText<longestAnswer>> answer;
  proof::Child child([&] {
    proof::restartWatchdog(std::chrono::seconds(probeSeconds));
    answer->assign(probe());
  });
  child.wait();
  return child.accident() ? std::nullopt : std::optional<std::string>(answer->view());
}

std::string locate(const std::string& library) {
  const auto probe = [&]() -> std::string {
    link_map* map = nullptr;
    void* handle = dlopen(library.c_str(), RTLD_NOW);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0)
      return std::string("cannot be loaded: ") + dlerror();
    return fs::canonical(map->l_name);
  };
  return inChild(probe).value_or("crashes as it is loaded");
}

std::string listDevices() {
  void* loader = dlopen(loaderName, RTLD_NOW);
#define ZESIM_CALL(name) reinterpret_cast<decltype(&(name))>(dlsym(loader, #name))
  std::array<ze_driver_handle_t, 64> drivers{};
  uint32_t driverCount = 0;
  if (!loader || ZESIM_CALL(zeInit)(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS ||
      ZESIM_CALL(zeDriverGet)(&driverCount, nullptr) != ZE_RESULT_SUCCESS || driverCount > drivers.size() ||
      ZESIM_CALL(zeDriverGet)(&driverCount, drivers.data()) != ZE_RESULT_SUCCESS)
    return "";
  std::string names;
  for (uint32_t i = 0; i < driverCount; ++i) {
    uint32_t count = 0;
    ZESIM_CALL(zeDeviceGet)(drivers[i], &count, nullptr);
    std::vector<ze_device_handle_t> devices(count);
    ZESIM_CALL(zeDeviceGet)(drivers[i], &count, devices.data());
    for (ze_device_handle_t device : devices) {
      ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
      if (ZESIM_CALL(zeDeviceGetProperties)(device, &properties) == ZE_RESULT_SUCCESS)
        names += (names.empty() ? "" : ", ") + std::string(properties.name);
    }
  }
#undef ZESIM_CALL
  return names;
}

std::optional<Version> versionOf(const std::string& loaderPath) {
  std::istringstream text(loaderPath.substr(loaderPath.rfind(".so") + 3));
  Version version{};
  char dot = 0;
  return text >> dot >> version[0] >> dot >> version[1] >> dot >> version[2] ? std::optional(version) : std::nullopt;
}

std::set<fs::path> syclPrefixes() {
  std::set<fs::path> prefixes;
  std::error_code ignored;
  for (const fs::path candidate : possibleOneApiPrefixes())
    for (const char* runtime : {"lib/libsycl.so", "lib/libsycl.so.8", "lib/libsycl.so.7"})
      if (fs::exists(candidate / runtime, ignored))
        prefixes.insert(fs::canonical(candidate));
  return prefixes;
}

} // namespace zesim::cli
