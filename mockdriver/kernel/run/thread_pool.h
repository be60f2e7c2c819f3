#pragma once

#include <functional>

namespace zesim::kernel {

/// The processors that this process may use.
unsigned processorCount();

/// Calls `work` on this thread, and on up to `helpers` others that are free before that call returns. Then it waits
/// for those. Threads start on first use. `work` must not throw.
void runWithHelpers(unsigned helpers, const std::function<void()>& work);

/// In a forked child, which has none of the threads.
void forgetHelpers();

} // namespace zesim::kernel
