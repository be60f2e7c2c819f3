#pragma once

#include "adapter/core/driver.h"
#include "proof/capture.h"

namespace zesim::proof {

/// Appends the card to the capture. Throws adapter::Error.
void captureCard(const adapter::Driver& ze, ze_device_handle_t handle, uint32_t driver, Capture& capture);

} // namespace zesim::proof
