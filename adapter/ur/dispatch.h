#pragma once

#include "adapter/ur/layout.h"

namespace zesim::adapter::ur {

/// What the first word of every handle points to. A slot whose function is not built answers UNSUPPORTED_FEATURE, as
/// does that of urAdapterGet, which only the shared library has.
const DispatchTable& dispatchTable();
/// That table's function of the name. For an unknown name, one that answers UNSUPPORTED_FEATURE.
Slot pinnedFunction(std::string_view name);

} // namespace zesim::adapter::ur
