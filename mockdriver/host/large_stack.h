#pragma once

#include <functional>

/// Programs call from threads and fibres with stacks of a few KiB. Compiling a kernel or reading debug information
/// needs far more.
namespace zesim::host {

/// Whether less than 1 MiB is left, or the stack is a fibre's or signal handler's, whose size is not known.
bool stackIsLow();

/// Runs `work` on this thread, but on a stack of the simulator's if the present one is low. What it throws is passed
/// on. A call's site cannot be captured from there, so capture it first.
void onLargeStack(const std::function<void()>& work);

} // namespace zesim::host
