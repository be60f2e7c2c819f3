#include "cli/commands.h"
#include "cli/execution.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "cli/probes.h"
#include "mockdriver/topology/reader.h"
#include "support/environment.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <unistd.h>

namespace zesim::cli {
namespace {

namespace fs = std::filesystem;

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
      row("note", "SYCL",
          fmt::format("the loader above is too old for SYCL; a runtime needs its own, of {} or later",
                      fmt::join(oldestLoaderForSycl, ".")));
    for (const fs::path& prefix : prefixes) {
      const fs::path ownLoader = prefix / "lib" / loaderName;
      if (fs::exists(ownLoader))
        row("ok", "SYCL", fmt::format("{}, with {}", prefix.string(), fs::canonical(ownLoader).filename().string()));
      else if (oldLoader || systemLoader.empty())
        row("problem", "SYCL", prefix.string() + " has no loader of its own; install conda-forge's level-zero there");
      else
        row("ok", "SYCL", prefix.string() + ", with the loader above");
      if (oldLoader && fs::exists(ownLoader))
        row(variable("I_MPI_ROOT").empty() ? "note" : "problem", "MPI",
            fmt::format("MPI starts before SYCL and takes the loader that is too old; put {} first on LD_LIBRARY_PATH",
                        (prefix / "lib").string()));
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
    if (!run.record.failures.empty())
      return row("problem", "SYCL", run.record.failures[0]);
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

  Rows rows_;
};

} // namespace

std::unique_ptr<Command> makeDoctor() {
  return std::make_unique<DoctorCommand>();
}

} // namespace zesim::cli
