// The kernels of kernels.cl with the default checks, beside Intel's OpenCL CPU runtime running the same SPIR-V.

#include "bench/kernel_work.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

namespace zesim::bench {
namespace {

constexpr Work firstWork{"", "matmul", {16, 16}, {16, 16}, 0};

const Session& gpu() {
  static const Session session(ZESIM_LIBRARY);
  return session;
}

void compareLaunches(const Work& work) {
  const Prepared ours = prepareOurs(gpu(), work), peer = preparePeer(work, Form::Spirv);
  requireSameResults(ours, peer, work);
  compare(work.title, timed(ours), "OpenCL CPU", timed(peer), work.goal);
}

/// Times a whole process that starts its runtime, builds the module and launches one kernel.
Body firstLaunch(std::string side, const std::string& cache) {
  return [=](benchmark::State& state) mutable {
    setenv("ZESIM_KERNEL_CACHE", cache.c_str(), 1);
    std::string self = "/proc/self/exe", mode = "--first-launch";
    const std::array<char*, 4> arguments{self.data(), mode.data(), side.data(), nullptr};
    while (state.KeepRunning()) {
      pid_t child = 0;
      int status = -1;
      if (posix_spawn(&child, self.c_str(), nullptr, nullptr, arguments.data(), environ) != 0 ||
          waitpid(child, &status, 0) < 0 || status != 0)
        throw std::runtime_error("the first launch failed");
    }
  };
}

} // namespace
} // namespace zesim::bench

int main(int argc, char** argv) {
  using namespace zesim::bench;
  setenv("ZESIM_TOPOLOGY", "single", 1);
  setenv("OCL_ICD_VENDORS", OPENCL_VENDORS, 1);
  int status = 0;
  if (argc == 3 && argv[1] == std::string("--first-launch")) {
    (argv[2] == std::string("ours") ? prepareOurs(gpu(), firstWork) : preparePeer(firstWork, Form::Spirv)).launch();
  } else {
    const std::string cache = std::filesystem::temp_directory_path() / ("zesim-bench-" + std::to_string(getpid()));
    setenv("ZESIM_KERNEL_CACHE", cache.c_str(), 1);
    for (const Work& work : works)
      compareLaunches(work);
    compare("first launch, cold cache", firstLaunch("ours", "off"), "OpenCL CPU", firstLaunch("peer", "off"), 1);
    compare("first launch, warm cache", firstLaunch("ours", cache), "OpenCL CPU", firstLaunch("peer", "off"), 0.1);
    status = runComparisons(argc, argv);
    std::filesystem::remove_all(cache);
  }
  std::fflush(stdout);
  _exit(status); // nothing was released, which the simulator would report
}
