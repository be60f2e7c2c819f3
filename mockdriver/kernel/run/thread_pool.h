#pragma once

#include <functional>

namespace zesim::kernel {

/// The processors that this process may use.
unsigned processorCount();

/// Calls `work` on this thread, and on up to `helpers` others that are free before that call returns. Then it waits
/// for those. Threads start on first use, and again in a forked child. `work` must not throw.
void runWithHelpers(unsigned helpers, const std::function<void()>& work);

} // namespace zesim::kernel
