#include "support/environment.h"

#include <cstdlib>
#include <sstream>

namespace zesim {

std::string variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

std::string cacheFolder() {
  if (const std::string cache = variable("XDG_CACHE_HOME"); cache.starts_with('/'))
    return cache + "/zesim";
  const std::string home = variable("HOME");
  return home.empty() ? "" : home + "/.cache/zesim";
}

std::vector<std::string> possibleOneApiPrefixes() {
  std::vector<std::string> prefixes;
  std::istringstream folders(variable("PATH") + ":" + variable("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');)
    if (!folder.empty())
      prefixes.push_back(folder + "/..");
  prefixes.push_back(variable("ONEAPI_ROOT", "/opt/intel/oneapi") + "/compiler/latest");
  if (const std::string cache = cacheFolder(); !cache.empty())
    prefixes.push_back(cache + "/oneapi");
  return prefixes;
}

} // namespace zesim
