#include "support/environment.h"

#include <cstdlib>
#include <sstream>

namespace zesim {

std::string variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

std::vector<std::string> possibleOneApiPrefixes() {
  std::vector<std::string> prefixes;
  std::istringstream folders(variable("PATH") + ":" + variable("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');)
    if (!folder.empty())
      prefixes.push_back(folder + "/..");
  prefixes.push_back(variable("ONEAPI_ROOT", "/opt/intel/oneapi") + "/compiler/latest");
  prefixes.push_back(variable("XDG_CACHE_HOME", variable("HOME") + "/.cache") + "/zesim/oneapi");
  return prefixes;
}

} // namespace zesim
