#pragma once

#include "proof/hardware/capture.h"
#include "support/ze_driver.h"

namespace zesim::proof {

/// Throws std::runtime_error unless the function succeeded.
void check(ze_result_t result, const char* function);

/// Appends the card to the capture. Throws std::runtime_error.
void captureCard(const Driver& ze, ze_device_handle_t handle, uint32_t driver, Capture& capture);

} // namespace zesim::proof
