#pragma once

#include "mockdriver/topology/topology.h"

#include <stdexcept>
#include <string_view>

namespace zesim::topology {

/// Bad input. what() is the whole message: file, line, cause and, where there is one, the nearest valid name.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Value;

/// Reads a ready machine or, if none has that name, a file. Throws InputError.
Topology load(const std::string& nameOrPath);

/// Reads YAML text that messages will call `file`. Throws InputError.
Topology parse(std::string_view text, const std::string& file);

/// Reads a parsed file, and leaves its `steps` to the caller. Throws InputError.
Topology read(const Value& root);

} // namespace zesim::topology
