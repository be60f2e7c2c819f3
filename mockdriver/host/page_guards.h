#pragma once

#include "mockdriver/host/pages.h"

#include <array>
#include <chrono>
#include <csignal>
#include <vector>

/// Watching what the program's threads do to some of its pages. An access faults, is noted, and goes ahead.
///
/// A system call does not fault, and fails with EFAULT instead. So guard only what the program has no business with,
/// and lift guards before the simulator passes the pages to the system.
namespace zesim::host {

/// Of its first byte: the processor does not tell how many there were.
struct GuardedAccess {
  uintptr_t address = 0;
  bool isWrite = false;
  bool isRepeated = false;  ///< the same instruction read the same address again and again
  bool wasLastSeen = false; ///< on its page, so it may have been repeated unseen
  std::chrono::steady_clock::time_point time;
  std::array<uintptr_t, 24> frames{}; ///< zeros follow the last
};

/// The pages must be readable and writable. A guard lifts itself after some hundred faults, or when the simulator
/// touches its pages.
void guardPages(base::Range pages, Permission allowed);
/// Lifts each guard that overlaps the range, whole. It costs nothing where there are none.
void liftGuards(base::Range range);
/// Of the latest few thousand, oldest first.
std::vector<GuardedAccess> guardedAccessesSince(std::chrono::steady_clock::time_point time);
/// In the child of a fork.
void forgetGuards();

/// For the SIGSEGV handler. Whether the fault may have been a guard's, and the thread should try again.
bool passGuard(uintptr_t address, bool isWrite, ucontext_t& context);

} // namespace zesim::host
