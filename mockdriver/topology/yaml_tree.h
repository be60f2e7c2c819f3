#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace zesim::topology {

/// What a Value refers to. Aliases share nodes.
struct YamlNode {
  enum class Kind { Null, Scalar, List, Map };
  Kind kind = Kind::Null;
  int line = 1;
  std::string text;
  std::vector<std::shared_ptr<const YamlNode>> children; ///< a map's keys and values alternate
  size_t values = 1;                                     ///< in this subtree, with aliases expanded
  size_t height = 1;
};

/// Parses within the limits of yaml.h. Throws InputError.
std::shared_ptr<const YamlNode> parseYamlTree(std::string_view text, const std::string& file);

/// Advice for text that starts like "name:a" or "-name", which YAML reads as one word; otherwise empty.
std::string_view missingSpace(std::string_view text);

/// Throws InputError("file:line: cause").
[[noreturn]] void failAt(const std::string& file, int line, std::string_view cause);

} // namespace zesim::topology
