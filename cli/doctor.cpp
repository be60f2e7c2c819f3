#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/launch.h"
#include "cli/output.h"
#include "mockdriver/topology/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace zesim::cli {
namespace {

namespace fs = std::filesystem;
using Version = std::array<int, 3>;

constexpr const char* loaderName = "libze_loader.so.1";
/// The oldest that DPC++ 2025.3 was seen to work with. With 1.8.12 it crashes as it starts.
constexpr Version oldestLoaderForSycl = {1, 20, 6};
constexpr unsigned probeSeconds = 30;

/// The text that `probe` returns in a child process, where it may crash; nothing if it does.
std::optional<std::string> inChild(const std::function<std::string()>& probe) {
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    alarm(probeSeconds);
    const std::string text = probe();
    _exit(write(ends[1], text.data(), text.size()) < 0 ? 1 : 0);
  }
  close(ends[1]);
  std::string text;
  char block[256];
  for (ssize_t size = 0; (size = read(ends[0], block, sizeof block)) > 0;)
    text.append(block, static_cast<size_t>(size));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? std::optional(text) : std::nullopt;
}

/// The file that the dynamic linker picks, which starts with a slash; or why it loads none.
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

/// The names of the devices that the loader shows, with commas between.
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

/// From a name such as libze_loader.so.1.8.12.
std::optional<Version> versionOf(const std::string& loaderPath) {
  std::istringstream text(loaderPath.substr(loaderPath.rfind(".so") + 3));
  Version version{};
  char dot = 0;
  return text >> dot >> version[0] >> dot >> version[1] >> dot >> version[2] ? std::optional(version) : std::nullopt;
}

std::string variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

/// Folders that hold a SYCL runtime: those in the search paths, and those where installers and ./dev put one.
std::set<fs::path> syclPrefixes() {
  std::vector<fs::path> candidates = {variable("ONEAPI_ROOT", "/opt/intel/oneapi") + "/compiler/latest",
                                      variable("XDG_CACHE_HOME", variable("HOME") + "/.cache") + "/zesim/oneapi"};
  std::istringstream folders(variable("PATH") + ":" + variable("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');)
    candidates.push_back(fs::path(folder) / "..");
  std::set<fs::path> prefixes;
  std::error_code ignored;
  for (const fs::path& candidate : candidates)
    for (const char* runtime : {"lib/libsycl.so", "lib/libsycl.so.8", "lib/libsycl.so.7"})
      if (fs::exists(candidate / runtime, ignored))
        prefixes.insert(fs::canonical(candidate));
  return prefixes;
}

class DoctorCommand final : public Command {
public:
  std::vector<Parameter> parameters() override { return {}; }

  int run() override {
    checkOwnFiles();
    const std::string loader = checkLoader();
    const bool simulates = !loader.empty() && checkSimulator();
    checkSycl(loader);
    checkGpus();
    print(table(rows_));
    print(simulates ? "\nLevel Zero programs can run on the simulator.\n"
                    : "\nLevel Zero programs cannot run on the simulator: see the lines marked `problem`.\n");
    return simulates ? 0 : 1;
  }

private:
  void row(const char* state, const char* subject, std::string text) {
    rows_.push_back({state, subject, std::move(text)});
  }

  void checkOwnFiles() {
    const auto check = [&](const char* subject, const char* name, const char* ifMissing) {
      const std::string path = libraryPath(name);
      const std::string found = fs::exists(path) ? locate(path) : fmt::format("is missing: {}", ifMissing);
      const bool good = found.starts_with('/');
      row(good ? "ok" : "problem", subject, good ? path : path + " " + found);
    };
    check("driver", driverLibrary, "nothing can be simulated");
    check("kernels", kernelLibrary, "programs cannot launch kernels");
    check("adapter", adapterLibrary, "--adapter needs a build with oneAPI");
  }

  /// Returns its path, or nothing.
  std::string checkLoader() {
    const std::string loader = locate(loaderName);
    const bool found = loader.starts_with('/');
    row(found ? "ok" : "problem", "loader", found ? loader : loader + "; install libze1, or conda-forge's level-zero");
    if (const std::string drivers = variable("ZE_ENABLE_ALT_DRIVERS"); !drivers.empty())
      row("note", "loader", "ZE_ENABLE_ALT_DRIVERS hides real GPUs in this shell: " + drivers);
    if (const std::string mask = variable("ZE_AFFINITY_MASK"); !mask.empty())
      row("note", "loader", "ZE_AFFINITY_MASK hides simulated devices too: " + mask);
    return found ? loader : "";
  }

  bool checkSimulator() {
    const auto devices = inChild([] {
      unsetenv("ZE_AFFINITY_MASK");
      setenv("ZE_ENABLE_ALT_DRIVERS", libraryPath(driverLibrary).c_str(), 1);
      setenv("ZESIM_TOPOLOGY", "igpu-dgpu", 1);
      return listDevices();
    });
    const bool works = devices && !devices->empty();
    row(works ? "ok" : "problem", "simulator",
        works     ? "igpu-dgpu shows " + *devices
        : devices ? "the loader does not take the driver"
                  : "the loader crashes");
    return works;
  }

  void checkSycl(const std::string& systemLoader) {
    const std::set<fs::path> prefixes = syclPrefixes();
    if (prefixes.empty())
      row("note", "SYCL", "no runtime found; Level Zero programs need none");
    const bool oldLoader =
        !systemLoader.empty() && versionOf(systemLoader).value_or(oldestLoaderForSycl) < oldestLoaderForSycl;
    if (oldLoader)
      row("note", "SYCL", "the loader above is too old for SYCL; a runtime needs its own, of 1.20.6 or later");
    for (const fs::path& prefix : prefixes) {
      const fs::path ownLoader = prefix / "lib" / loaderName;
      if (fs::exists(ownLoader))
        row("ok", "SYCL", fmt::format("{}, with {}", prefix.string(), fs::canonical(ownLoader).filename().string()));
      else if (oldLoader || systemLoader.empty())
        row("problem", "SYCL", prefix.string() + " has no loader of its own; install conda-forge's level-zero there");
      else
        row("ok", "SYCL", prefix.string() + ", with the loader above");
      if (fs::exists(prefix / "bin/sycl-ls") && fs::exists(libraryPath(driverLibrary))) {
        trySyclLs(prefix, false);
        if (fs::exists(libraryPath(adapterLibrary)))
          trySyclLs(prefix, true);
      }
    }
  }

  void trySyclLs(const fs::path& prefix, bool adapter) {
    const Launch launch{.command = {prefix / "bin/sycl-ls"},
                        .options = {},
                        .adapter = adapter,
                        .timeoutSeconds = probeSeconds,
                        .quiet = true};
    Supervisor supervisor;
    const Run run = execute(supervisor, launch, topology::load("single"));
    const bool works = run.process.exitCode == 0 && run.record.calls.contains(Function::zeDeviceGetProperties);
    const char* whose = adapter ? "zesim's" : "Intel's";
    row(works ? "ok" : "problem", "SYCL",
        works ? fmt::format("sycl-ls sees the simulator through {} adapter", whose)
              : fmt::format("sycl-ls fails with {} adapter; see {}", whose, launch.repeatCommand("single")));
  }

  void checkGpus() {
    const auto devices = inChild([] {
      unsetenv("ZE_ENABLE_ALT_DRIVERS");
      return listDevices();
    });
    if (devices && !devices->empty())
      return row("ok", "real GPUs", *devices);
    row(devices ? "note" : "problem", "real GPUs",
        devices ? "none found; only `zesim smoke` and `zesim capture` need one" : "the installed driver crashes");
    std::error_code ignored;
    for (const fs::directory_entry& node : fs::directory_iterator("/dev/dri", ignored))
      if (node.path().filename().string().starts_with("renderD") && access(node.path().c_str(), R_OK | W_OK) != 0)
        row("problem", "real GPUs", node.path().string() + " is closed to this user; join the group `render`");
  }

  std::vector<std::vector<std::string>> rows_;
};

} // namespace

std::unique_ptr<Command> makeDoctor() {
  return std::make_unique<DoctorCommand>();
}

} // namespace zesim::cli
