#include "support/signals.h"

#include <csignal>

namespace zesim {

std::string signalName(int signal) {
  // By Linux's numbers, since glibc 2.28 has no sigabbrev_np.
  constexpr const char* names[] = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                   "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                   "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                   "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  return signal >= 1 && signal <= std::ssize(names) ? std::string("SIG") + names[signal - 1]
                                                    : "signal " + std::to_string(signal);
}

bool isCrashSignal(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
}

} // namespace zesim
