#pragma once

#include <string>

namespace zesim {

/// "SIGSEGV", or "signal 40" for one that has no name.
std::string signalName(int signal);

/// Whether a program draws the signal by a fault of its own.
bool isCrashSignal(int signal);

} // namespace zesim
