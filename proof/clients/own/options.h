#pragma once

#include "adapter/core/options.h"
#include "proof/clients/client.h"

namespace zesim::proof {

/// They are parsed from variables, as a user's are, so that their defaults are under test too.
inline adapter::Options ownOptions(const Start& start) {
  const auto settings = settingsFor(start);
  adapter::Options options = adapter::Options::fromVariables([&](std::string_view name) -> const char* {
    for (const auto& [variable, value] : settings)
      if (variable == name && !value.empty())
        return value.c_str();
    return nullptr;
  });
  options.warn = [](std::string_view) {};
  return options;
}

} // namespace zesim::proof
