#include "cli/runtime_prefix.h"

#include "cli/command.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/probes.h"
#include "cli/process.h"
#include "mockdriver/topology/words.h"
#include "proof/run/inspection.h"
#include "support/environment.h"
#include "support/quoting.h"
#include "support/temporary_folder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace zesim::cli {
namespace {

namespace fs = std::filesystem;
using std::runtime_error;

/// Set in the second run, to a folder at the front of its search path.
constexpr const char* linksVariable = "ZESIM_INTERNAL_RUNTIME_LINKS";

/// v1, then v2.
constexpr const char* adapterStems[] = {"libur_adapter_level_zero.so", "libur_adapter_level_zero_v2.so"};

fs::path loaderIn(const std::string& prefix) {
  return fs::absolute(prefix) / "lib" / "libur_loader.so.0";
}

void requireListable(const std::string& path, const char* separators) {
  if (const size_t at = path.find_first_of(separators); at != std::string::npos)
    throw runtime_error(
        fmt::format("{} holds '{}', which loaders take for a separator; give a link to it", path, path[at]));
}

void requireSharedLoader(const fs::path& loader) {
  std::string start(7, '\0');
  std::ifstream(loader).read(start.data(), 7);
  const fs::path archive = start == "!<arch>" ? loader : loader.parent_path() / "libur_loader.a";
  std::error_code error;
  if (archive == loader || (!exists(loader, error) && exists(archive, error)))
    throw runtime_error(fmt::format("{} is a static loader; zesim needs a shared lib/libur_loader.so.0, which "
                                    "-DUR_STATIC_LOADER=OFF builds",
                                    archive.string()));
  if (!exists(loader, error))
    throw runtime_error(
        fmt::format("--runtime: there is no {}{}", loader.string(), error ? ": " + error.message() : ""));
  requireListable(loader.parent_path(), ":;,");
}

/// zesim needs a libstdc++ as new as the one that it has.
void preferNewerStandardLibrary(const fs::path& theirFolder, const fs::path& links) {
  constexpr const char* name = "libstdc++.so.6";
  std::error_code absent;
  const fs::path ours = locate(name), theirs = fs::canonical(theirFolder / name, absent);
  if (!absent && ours.is_absolute() && strverscmp(ours.filename().c_str(), theirs.filename().c_str()) > 0)
    fs::create_symlink(ours, links / name);
}

std::vector<std::string> ownCommandLine() {
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  for (std::string word; std::getline(line, word, '\0');)
    words.push_back(word);
  words.at(0) = fs::read_symlink("/proc/self/exe");
  return words;
}

/// Gives its path. v2 of 2025.2 looks for it under a name that only development packages have.
std::string linkLevelZeroLoader() {
  const std::string path = locate(loaderName);
  if (!path.starts_with('/'))
    throw runtime_error(fmt::format("the Level Zero loader {}; put one in the prefix or on LD_LIBRARY_PATH", path));
  fs::create_symlink(path, fs::path(variable(linksVariable)) / "libze_loader.so");
  return path;
}

bool startsWith(const fs::path& path, std::string_view start) {
  return path.filename().string().starts_with(start);
}

class AdapterSearch {
public:
  explicit AdapterSearch(const std::string& prefix) : loader_(loaderIn(prefix)), levelZero_(linkLevelZeroLoader()) {}

  FoundAdapter inFile(const std::string& name, const fs::path& file) const {
    if (std::error_code error; !is_regular_file(file, error))
      throw runtime_error(fmt::format("--runtime-adapter: {} is neither v1, v2 nor a file", quote(name)));
    requireListable(file, ",:;");
    const proof::Runtime runtime{loader_, file, 0, loadableLibrary(driverLibrary)};
    const proof::Inspection inspection = inspect(runtime, false);
    if (!inspection.crashed && !inspection.hasDevices)
      throw runtime_error(
          fmt::format("{} is no Level Zero adapter that {} can use: {}", file.string(), loader_.string(),
                      inspection.refusal.empty() ? "it lists no GPU of a simulated machine" : inspection.refusal));
    FoundAdapter found = describe(name, runtime, inspection);
    for (size_t index = 0; index < std::size(adapterStems); ++index)
      if (startsWith(file, adapterStems[index]) && !inspection.profile.promises)
        found.subject.profile.adapter = fmt::format("v{}", index + 1);
    return found;
  }

  /// A library beside the loader or, as upstream builds it by default, a part of the loader.
  std::optional<FoundAdapter> ofVersion(uint32_t version) const {
    const std::string name = fmt::format("v{}", version);
    if (exists(fileOf(version)))
      return inFile(name, fileOf(version));
    const proof::Runtime runtime{loader_, "", version, loadableLibrary(driverLibrary)};
    const bool hasFiles = exists(fileOf(1)) || exists(fileOf(2));
    const proof::Inspection inspection = hasFiles ? proof::inspect(runtime, true) : inspect(runtime, true);
    const bool fromElsewhere = std::ranges::any_of(
        inspection.libraries, [&](const fs::path& library) { return startsWith(library, adapterStems[version - 1]); });
    if (inspection.crashed ? hasFiles : !inspection.hasDevices || fromElsewhere)
      return std::nullopt;
    FoundAdapter found = describe(name, runtime, inspection);
    found.subject.profile.adapter = name;
    return found;
  }

  fs::path fileOf(uint32_t version) const {
    return loader_.parent_path() / (std::string(adapterStems[version - 1]) + ".0");
  }

private:
  /// A runtime that does not start is not to blame if Level Zero's own libraries are unfit.
  proof::Inspection inspect(const proof::Runtime& runtime, bool quiet) const {
    try {
      proof::Inspection inspection = proof::inspect(runtime, quiet);
      if (!inspection.hasDevices)
        requireFitLevelZero("it offers no device");
      return inspection;
    } catch (const proof::SetupError& error) {
      requireFitLevelZero(error.what());
      throw;
    }
  }

  void requireFitLevelZero(std::string_view symptom) const {
    if (versionOf(levelZero_).value_or(oldestLoaderForSycl) < oldestLoaderForSycl)
      throw runtime_error(
          fmt::format("the runtime does not start with {}; put a Level Zero loader of {} or later in the "
                      "prefix or on LD_LIBRARY_PATH ({})",
                      levelZero_, fmt::join(oldestLoaderForSycl, "."), symptom));
    const std::string layer = locate("libze_tracing_layer.so.1");
    if (!layer.starts_with('/') || versionOf(layer) != versionOf(levelZero_))
      throw runtime_error(fmt::format("{} needs its libze_tracing_layer.so.1 beside it; the search gives: {} ({})",
                                      levelZero_, layer, symptom));
  }

  static FoundAdapter describe(const std::string& name, const proof::Runtime& runtime,
                               const proof::Inspection& inspection) {
    FoundAdapter found{name, {inspection.profile, runtime}, inspection.libraries};
    std::erase_if(found.dependencies, [&](const fs::path& library) {
      return startsWith(library, "libur_") || sameFile(library, runtime.adapter);
    });
    return found;
  }

  fs::path loader_;
  std::string levelZero_;
};

} // namespace

std::optional<int> relaunchFor(const std::string& prefix) {
  if (!variable(linksVariable).empty())
    return std::nullopt;
  const fs::path loader = loaderIn(prefix);
  requireSharedLoader(loader);

  Supervisor supervisor;
  const TemporaryFolder links;
  requireListable(links.path(), ":;");
  preferNewerStandardLibrary(loader.parent_path(), links.path());
  // An adapter obeys ZEL_LIBRARY_PATH, and has to get the same Level Zero loader as zesim.
  std::string searchPath = links.path();
  for (const std::string& folders :
       {variable("ZEL_LIBRARY_PATH"), loader.parent_path().string(), variable("LD_LIBRARY_PATH")})
    searchPath += folders.empty() ? "" : ":" + folders;
  const ProcessResult result =
      supervisor.run({ownCommandLine(), {{linksVariable, links.path()}, {"LD_LIBRARY_PATH", searchPath}}});
  // The dynamic linker exits with 127, once it has said what is missing.
  return result.exitCode == 127 ? exitOwnError : result.exitCode;
}

std::vector<FoundAdapter> findAdapters(const std::string& prefix, const std::string& name) {
  const AdapterSearch search(prefix);
  const std::optional<size_t> named = topology::findWord(name, {"v1", "v2"});
  if (!name.empty() && !named)
    return {search.inFile(name, fs::absolute(name))};

  std::vector<FoundAdapter> found;
  std::vector<std::string> sought;
  for (const uint32_t version : {1U, 2U}) {
    if (named && *named + 1 != version)
      continue;
    if (std::optional<FoundAdapter> adapter = search.ofVersion(version))
      found.push_back(std::move(*adapter));
    sought.push_back(search.fileOf(version));
  }
  if (found.empty())
    throw runtime_error(
        fmt::format("there is no {}, and the loader has no such adapter built in", fmt::join(sought, " or ")));
  return found;
}

} // namespace zesim::cli
