#pragma once

#include "mockdriver/check/reporter.h"

namespace zesim::check {

/// Reports the objects, memory and IPC handles that this process made and has not released.
void reportLeaks(const model::Machine& machine, Reporter& reporter);

} // namespace zesim::check
