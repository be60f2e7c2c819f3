#pragma once

#include <string>
#include <vector>

namespace zesim {

/// A variable of the environment; `otherwise` if it is unset or empty.
std::string variable(const char* name, const std::string& otherwise = {});

/// Where zesim keeps what it can make or fetch again; empty if the user has no such place.
std::string cacheFolder();

/// Where DPC++ may be installed, by the environment: first above the folders of the search paths. Most do not exist.
std::vector<std::string> possibleOneApiPrefixes();

} // namespace zesim
