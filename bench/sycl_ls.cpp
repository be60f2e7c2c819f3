// A whole short SYCL process: sycl-ls under `zesim run`, beside sycl-ls on Intel's OpenCL CPU runtime.

#include "bench/compare.h"

#include <stdexcept>

namespace {

/// Runs a shell command whose output must name `device`.
zesim::bench::Body listing(const std::string& command, const std::string& device) {
  const std::string line = command + " 2>/dev/null | grep -F '" + device + "' >/dev/null";
  return [line](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state)
      if (std::system(line.c_str()) != 0)
        throw std::runtime_error("no device was listed by: " + line);
  };
}

} // namespace

int main(int argc, char** argv) {
  const std::string syclLs = "'" ZESIM_ONEAPI_DIR "/bin/sycl-ls'";
  zesim::bench::compare(
      "sycl-ls on aurora", listing("'" ZESIM_COMMAND "' run -t aurora -- " + syclLs, "[level_zero:11]"), "OpenCL CPU",
      listing("OCL_ICD_VENDORS='" ZESIM_ONEAPI_DIR "/etc/OpenCL/vendors' " + syclLs, "[opencl:cpu]"), 1);
  return zesim::bench::runComparisons(argc, argv);
}
