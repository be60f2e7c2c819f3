#pragma once

#include "mockdriver/topology/topology.h"
#include "mockdriver/topology/yaml.h"

#include <span>

namespace zesim::topology {

/// No device has more work-items in a group.
inline constexpr uint32_t largestGroupSize = 1024;

/// A member of Properties as files spell it. The reader, the writer and `zesim show` all go through these.
struct PropertyKey {
  std::string_view name;
  void (*read)(const Value& value, Properties& properties);
  std::string (*write)(const Properties& properties); ///< YAML text that `read` takes
};

std::span<const PropertyKey> propertyKeys();

/// `base` with the properties that the map overrides. It may hold `otherKeys` too. Throws InputError.
Properties readProperties(const Value& map, const Properties& base, const Names& otherKeys);

/// The largest allocation of a device that overrides its model's memory and says no more.
uint64_t impliedMaxAllocation(const Properties& model, uint64_t memory);

} // namespace zesim::topology
