#include "cli/installation.h"

#include <filesystem>

namespace zesim::cli {

std::string libraryPath(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
}

std::string loadableLibrary(const char* name) {
  const std::string path = libraryPath(name);
  if (!std::filesystem::exists(path))
    throw std::runtime_error(path + " is missing" +
                             (std::string_view(name) == adapterLibrary ? ": zesim was built without oneAPI" : ""));
  if (path.find(',') != std::string::npos)
    throw std::runtime_error(path + " holds a comma, which loaders take for a separator; move zesim to another folder");
  return path;
}

} // namespace zesim::cli
