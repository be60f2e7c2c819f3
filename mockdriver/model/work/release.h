#pragma once

#include "mockdriver/model/schedule/scheduler.h"

/// Releases that have to reckon with pending work as a whole.
namespace zesim::model {

enum class FreePolicy { Now, Blocking, Deferred };

/// Judges a pointer that the program passes to a call that releases memory of that origin, and frees it.
void freeMemory(Memory& memory, Scheduler& scheduler, Context& context, const void* pointer, const Origin& origin,
                FreePolicy policy);

void destroyContext(Scheduler& scheduler, Context& context);

} // namespace zesim::model
