#pragma once

#include "mockdriver/api/arguments.h"

#include <level_zero/zes_api.h>

namespace zesim::api {

/// The card behind a Sysman device handle. Programs that set ZES_ENABLE_SYSMAN pass core handles instead, which may be
/// a tile's; those are always accepted.
const model::Device& managedDevice(Machine& machine, zes_device_handle_t handle);

} // namespace zesim::api
