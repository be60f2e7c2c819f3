#pragma once

#include "adapter/ur/layout.h"

namespace zesim::adapter::ur {

/// What the first word of every handle points to. A slot whose function is not built answers UNSUPPORTED_FEATURE, as
/// does that of urAdapterGet, which only the shared library has.
const DispatchTable& dispatchTable();

} // namespace zesim::adapter::ur
