#pragma once

#include <ur_api.h>

#include <map>
#include <string_view>
#include <vector>

namespace zesim::adapter::ur {

/// The functions in each dispatch table, in the order of its slots. A slot with no function has an empty name.
using Tables = std::map<std::string_view, std::vector<std::string_view>>;

/// A release of DPC++ whose loader the library serves.
struct Release {
  std::string_view name; ///< "2025.3"
  ur_api_version_t version;
  Tables tables;
};

/// Newest first. The first is the pinned one, whose header the adapter is built with.
const std::vector<Release>& releases();

} // namespace zesim::adapter::ur
