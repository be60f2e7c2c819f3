#pragma once

#include "mockdriver/model/machine.h"

namespace zesim::check {

/// "kernel saxpy on gpu0 writes outside memory#2", with the work-item and the source line.
model::Misuse explain(const model::Machine& machine, const model::KernelFault& fault);

} // namespace zesim::check
