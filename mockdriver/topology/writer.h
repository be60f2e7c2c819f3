#pragma once

#include "mockdriver/topology/topology.h"

#include <map>

namespace zesim::topology {

/// Remarks to put in a written file, for example to mark guesses. Any text is safe.
struct Comments {
  std::string header;
  /// By card and key: "name", "model", "driver" or a property such as "host_bandwidth". A key that has a comment is
  /// written even where the model implies its value.
  std::map<std::pair<CardIndex, std::string>, std::string> cards;
  std::map<size_t, std::string> links; ///< by position in Topology::links
  std::optional<std::string> release;  ///< if set, even to nothing, `driver_release` is written for the default too
};

/// YAML that reads back as the same machine. Every card must name a model of the catalogue, or this throws InputError.
std::string write(const Topology& topology, const Comments& comments = {});

/// Whether the two are equal in all but where they came from.
bool sameMachine(const Topology& a, const Topology& b);

/// The text as a YAML scalar, quoted if it has to be.
std::string yamlScalar(std::string_view text);

} // namespace zesim::topology
