#pragma once

#include "mockdriver/model/schedule/scheduler.h"

namespace zesim::model {

/// Drops this process's pending work on the device's card, and brings the card back if it was lost or hung. Gives
/// HANDLE_OBJECT_IN_USE if another process uses the card and `force` is not set, or if a running kernel does not end.
/// May drop the lock.
ze_result_t resetCard(Scheduler& scheduler, const Device& whole, bool force);

} // namespace zesim::model
