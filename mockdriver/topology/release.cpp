#include "mockdriver/topology/release.h"

#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/words.h"
#include "support/text.h"

namespace zesim::topology {
namespace {

constexpr DriverRelease releases[] = {
    {},
    {"25.22", 6, 33944},
    {"25.27", 6, 34303},
    {"25.31", 6, 34666},
    {"25.35", 6, 35096},
    {"25.40", 13, 35563},
    {"25.44", 13, 36015},
    {"25.48", 14, 36300},
    {"26.01", 14, 36711},
    {"26.05", 14, 37020},
    {"26.09", 14, 37435},
    {"26.14", 15, 37833},
    {"26.18", 15, 38308},
    {"26.22", 15, 38646},
    {"26.27", 15, 39122},
    {"26.31", 17, 39395},
};

} // namespace

std::span<const DriverRelease> driverReleases() {
  return releases;
}

DriverRelease parseDriverRelease(std::string_view text) {
  const std::string version(trim(text));
  Names names;
  for (const DriverRelease& release : releases) {
    // A tool that takes the name for a number writes 25.40 back as 25.4.
    if (release.name == version || release.name == version + '0' ||
        version.starts_with(std::string(release.name) + '.' + std::to_string(release.build)))
      return release;
    names.push_back(release.name);
  }
  throw InputError(unknownName("release", version, names));
}

} // namespace zesim::topology
