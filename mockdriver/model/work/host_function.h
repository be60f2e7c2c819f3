#pragma once

#include "mockdriver/model/schedule/scheduler.h"

namespace zesim::model {

/// The operation that calls a function of the program's, without the machine's lock.
std::shared_ptr<Operation> makeHostFunction(Scheduler& scheduler, void (*function)(void*), void* data);

} // namespace zesim::model
