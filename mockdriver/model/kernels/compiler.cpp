#include "mockdriver/model/kernels/compiler.h"

#include "mockdriver/host/fork.h"
#include "mockdriver/host/system.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

namespace zesim::model {
namespace {

std::mutex loading;                       ///< a fork waits for it, so that no child has half a library
const kernel::Library* library = nullptr; ///< guarded by `loading`

void beforeFork() {
  loading.lock();
  if (library)
    library->beforeFork();
}

void afterFork(bool inChild) {
  if (library)
    library->afterFork(inChild);
  loading.unlock();
}

const kernel::Library& loadLibrary() try {
  const std::lock_guard lock(loading);
  if (!library)
    library = reinterpret_cast<decltype(&zesimKernelLibrary)>(
        host::loadSymbol("libze_sim_kernel.so", "zesimKernelLibrary"))();
  return *library;
} catch (const std::runtime_error& error) {
  throw kernel::BuildError(
      kernel::BuildError::Kind::Unsupported,
      fmt::format("this build of zesim cannot run kernels (./dev build adds them): {}", error.what()));
}

} // namespace

const kernel::Library& kernelLibrary(Core& core) {
  static constexpr host::ForkHandlers handlers{beforeFork, afterFork};
  onFork(host::ForkStage::Kernels, handlers); // with the machine's lock, so before any fork has passed that stage
  return *core.lock.without([] { return &loadLibrary(); });
}

kernel::Target targetOf(const Core& core, const Device& device) {
  const topology::Properties& properties = device.properties();
  kernel::Target target{.fp64 = properties.fp64,
                        .subGroupSizes = properties.subGroupSizes,
                        .defaultSubGroupSize = properties.defaultSubGroupSize,
                        .narrowShuffles = properties.narrowShuffles,
                        .matrixColumns = properties.matrixColumns,
                        .images = properties.images,
                        .localBytes = properties.localMemory,
                        .cacheDirectory = core.options.kernelCacheDirectory};
  if (const uint32_t asked = core.options.subGroupSize; std::ranges::count(properties.subGroupSizes, asked) != 0) {
    target.defaultSubGroupSize = asked;
    target.narrowShuffles = false;
  } else if (asked != 0) {
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("--sub-group-size has no effect on {}, which does not offer sub-groups of {}",
                                        device.name(), asked)});
  }
  return target;
}

kernel::Checks checksOf(const Core& core) {
  return kernel::Checks()
      .with(kernel::Check::AtomicAlignment)
      .with(kernel::Check::Footprint, core.options.kernelRaces || core.options.strict)
      .with(kernel::Check::Strict, core.options.strict);
}

void reportBuildError(const Core& core, const kernel::BuildError& error) {
  // Libraries offer machine code to learn whether the driver takes it. One that cannot do without fails by itself.
  if (error.kind() == kernel::BuildError::Kind::MachineCode)
    return core.report({.rule = Rule::Unsupported, .message = error.what()});
  // They also compile small programs to learn what the compiler has, and the log is theirs to show.
  if (const std::string_view log = error.what(); error.kind() == kernel::BuildError::Kind::Source) {
    const size_t start = log.rfind('\n', log.find("error")) + 1;
    return core.report({.rule = Rule::Suspicious,
                        .message = "the module's OpenCL C does not compile",
                        .notes = {{"log", std::string(log.substr(start, log.find('\n', start) - start))}}});
  }
  const bool unsupported = error.kind() == kernel::BuildError::Kind::Unsupported;
  const bool malformed = error.kind() == kernel::BuildError::Kind::Invalid;
  core.report({.rule = unsupported ? Rule::KernelUnsupported : Rule::InvalidArgument,
               .message = fmt::format("{}{}", malformed ? "the module is not valid: " : "", error.what())});
}

} // namespace zesim::model
