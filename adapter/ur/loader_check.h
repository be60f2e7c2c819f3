#pragma once

#include "adapter/ur/releases.h"

#include <string>

namespace zesim::adapter::ur {

/// The release of the loader whose code holds `caller`; or null, and how it differs from the nearest.
/// Several releases give the same API version and differ in layout, so this goes by the functions that it exports.
const Release* releaseOfLoader(ur_api_version_t version, const void* caller, std::string& whyNot);

} // namespace zesim::adapter::ur
