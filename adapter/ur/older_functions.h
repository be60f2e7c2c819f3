#pragma once

#include "adapter/ur/layout.h"

namespace zesim::adapter::ur {

/// The form that a function has in an older release, where that is not the pinned one's. Otherwise null.
Slot olderForm(std::string_view release, std::string_view function);

} // namespace zesim::adapter::ur
