#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace zesim::cli {

using Json = nlohmann::ordered_json;

/// On one line, unless an indent is given. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json, int indent = -1);

/// The text with the same replacement.
std::string validUtf8(std::string_view bytes);

} // namespace zesim::cli
