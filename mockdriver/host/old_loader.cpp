#include "mockdriver/host/old_loader.h"

#include "support/text.h"
#include "support/ze_names.h"

#include <fmt/core.h>

#include <cerrno>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>

namespace zesim::host {
namespace {

namespace fs = std::filesystem;

/// Loaders have it from release 1.16 on. DPC++ 2025 fails with 1.8 and 1.9, and works with 1.20.6.
constexpr const char* newerFunction = "zeCommandListGetNextCommandIdExp";

/// The path of the first library whose name starts so, if any.
std::string loadedLibrary(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    std::string found;
  } search{prefix};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        auto& [prefix, found] = *static_cast<Search*>(data);
        if (const std::string_view path = library->dlpi_name; baseName(path).starts_with(prefix))
          found = path;
        return found.empty() ? 0 : 1;
      },
      &search);
  return search.found;
}

} // namespace

std::string whyLoaderIsTooOld() {
  const std::string adapter = loadedLibrary("libur_adapter_level_zero");
  const std::string loader = adapter.empty() ? "" : loadedLibrary("libze_loader.so");
  void* handle = loader.empty() ? nullptr : dlopen(loader.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!handle)
    return {};
  const bool isNewer = dlsym(handle, newerFunction) != nullptr;
  dlclose(handle);
  if (isNewer)
    return {};
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(adapter, ignored).parent_path();
  return fmt::format("{} loaded a Level Zero loader that is too old for its SYCL runtime: {}; {}",
                     program_invocation_short_name, fs::weakly_canonical(loader, ignored).string(),
                     fs::exists(folder / loaderName, ignored)
                         ? "put " + folder.string() + " first on LD_LIBRARY_PATH, so that the runtime's own is used"
                         : "install 1.20.6 or later, such as conda-forge's level-zero");
}

} // namespace zesim::host
