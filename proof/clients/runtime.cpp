#include "proof/clients/runtime.h"

#include "proof/clients/ur_client.h"
#include "support/ze_driver.h"
#include "support/ze_enumerate.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

namespace zesim::proof {
namespace {

using Handle = Client::Handle;

void set(const std::string& variable, const std::string& value) {
  value.empty() ? unsetenv(variable.c_str()) : setenv(variable.c_str(), value.c_str(), 1);
}

void check(ze_result_t result, const char* function) {
  if (result != ZE_RESULT_SUCCESS)
    throw CallFailed{resultFor(result), std::string(resultName(result)), function};
}

/// The loader, initialised, and the one adapter that it was told to use.
class Loader {
public:
  explicit Loader(const Runtime& runtime) : find_(openLibrary(runtime.loader)), library(find_) {}

  /// Leaves `adapter` null if the loader has none to offer.
  void start(const Runtime& runtime) {
    library.call(function("urLoaderInit"), uint32_t{0}, nullptr);
    for (Handle candidate : library.list(function("urAdapterGet"))) {
      uint32_t version = runtime.builtInVersion;
      if (version != 0)
        library.call(function("urAdapterGetInfo"), candidate, ur::adapterInfoVersion, sizeof(version), &version,
                     nullptr);
      if (version == runtime.builtInVersion)
        adapter = candidate;
    }
  }

  UrFunction function(const char* name) const { return {name, find_(name)}; }

private:
  Lookup find_;

public:
  const UrLibrary library;
  Handle adapter = nullptr;
};

class RuntimeClient final : public UrClient {
public:
  RuntimeClient(std::unique_ptr<Loader> loader, const Driver& levelZero)
      : UrClient(loader->library, loader->adapter), loader_(std::move(loader)), ze_(levelZero) {}

  /// In the driver's order, which an adapter need not keep.
  std::vector<Handle> devices() override {
    std::vector<ze_device_handle_t> natives;
    for (ze_driver_handle_t driver : enumerate<ze_driver_handle_t>(check, "zeDriverGet", ze_.zeDriverGet))
      for (ze_device_handle_t device : ZESIM_ENUMERATE(ze_, zeDeviceGet, driver, ze_device_handle_t{}))
        natives.push_back(device);
    std::vector<Handle> listed = loader_->adapter ? UrClient::devices() : std::vector<Handle>();
    std::ranges::sort(listed, {}, [&](Handle device) { return std::ranges::find(natives, nativeDevice(device)); });
    return listed;
  }

  void stop() override {
    UrClient::stop();
    loader_->library.call(loader_->function("urAdapterRelease"), loader_->adapter);
  }

  // SYCL never asks for a blocking call, and there are adapters that do not block. That is one fault, to be reported
  // once, and not the cause of wrong bytes and a damaged heap in every step. So each such call is followed by a finish.

  void copy(const Enqueue& on, void* to, Region target, const void* from, Region source) override {
    UrClient::copy(on, to, target, from, source);
    if (on.blocking)
      finish(on.queue);
  }

  void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) override {
    UrClient::writeBuffer(queue, buffer, offset, bytes);
    finish(queue);
  }

  void download(Handle queue, std::span<uint8_t> to, const void* from) override {
    UrClient::copy({queue, true}, to.data(), {to.size()}, from, {to.size()});
    finishRead(queue, to);
  }

  void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) override {
    UrClient::readBuffer(queue, buffer, bytes);
    finishRead(queue, bytes);
  }

  bool sawEarlyReturn() override { return returnedEarly_.exchange(false); }

private:
  void finishRead(Handle queue, std::span<const uint8_t> bytes) {
    const std::vector<uint8_t> atReturn(bytes.begin(), bytes.end());
    finish(queue);
    if (!std::ranges::equal(bytes, atReturn))
      returnedEarly_ = true;
  }

  std::atomic<bool> returnedEarly_ = false;
  std::unique_ptr<Loader> loader_;
  const Driver ze_;
};

} // namespace

Lookup openLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    throw SetupError(dlerror());
  return [library](const char* name) { return dlsym(library, name); };
}

void loadRuntime(const Runtime& runtime, const Start& start) {
  for (const auto& [variable, value] : settingsFor(start))
    set(variable, value);
  set("UR_ADAPTERS_FORCE_LOAD", runtime.adapter);
  set("ONEAPI_DEVICE_SELECTOR", "level_zero:*");
  // Only built-in adapters need this. Some that are named by their file step aside if it names the other.
  set("SYCL_UR_USE_LEVEL_ZERO_V2", runtime.builtInVersion == 0 ? "" : std::to_string(runtime.builtInVersion - 1));
  set("UR_LOADER_USE_LEVEL_ZERO_V2", "");
  set("ZE_ENABLE_TRACING_LAYER", "1");
  if (!runtime.simulator.empty()) {
    set("ZE_ENABLE_ALT_DRIVERS", runtime.simulator);
    set("ZE_ENABLE_NULL_DRIVER", "");
    openLibrary(runtime.simulator);
  }

  constexpr const char* getter = "urGetPlatformProcAddrTable";
  const Lookup inLoader = openLibrary(runtime.loader);
  if (!inLoader("urLoaderInit"))
    throw SetupError(runtime.loader + " is no Unified Runtime loader: it lacks urLoaderInit");
  if (runtime.adapter.empty())
    return;
  const void* adapters = openLibrary(runtime.adapter)(getter);
  if (!adapters || adapters == inLoader(getter))
    throw SetupError(runtime.adapter + " is no Unified Runtime adapter: it has no " + getter + " of an adapter's");
}

std::unique_ptr<Client> startRuntime(const Runtime& runtime, const Driver& levelZero) {
  auto loader = std::make_unique<Loader>(runtime);
  loader->start(runtime);
  return std::make_unique<RuntimeClient>(std::move(loader), levelZero);
}

std::string releaseOf(const Runtime& runtime) {
  return std::string(Loader(runtime).library.release);
}

RuntimeIdentity identifyRuntime(const Runtime& runtime) {
  Loader loader(runtime);
  const UrLibrary& library = loader.library;
  RuntimeIdentity identity;
  try {
    loader.start(runtime);
    for (Handle platform : loader.adapter ? library.platformsOf(loader.adapter) : std::vector<Handle>()) {
      std::array<char, 256> vendor{};
      library.call(loader.function("urPlatformGetInfo"), platform, ur::platformInfoVendorName, vendor.size() - 1,
                   vendor.data(), nullptr);
      identity.isZesims = std::string_view(vendor.data()) == "zesim";
      identity.hasDevices =
          identity.hasDevices || !library.list(library.urDeviceGet, platform, ur::deviceTypeGpu).empty();
    }
  } catch (const CallFailed& failure) {
    identity.refusal = failure.function + " returned " + failure.name;
  }
  return identity;
}

} // namespace zesim::proof
