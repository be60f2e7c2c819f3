#pragma once

#include <ur_api.h>

namespace zesim::adapter::ur {

/// The one adapter of libur_adapter_zesim.so, made at first use. Null if there is no Level Zero loader.
ur_adapter_handle_t processAdapter();

} // namespace zesim::adapter::ur
