#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>

namespace zesim::base {

/// The name of a thread that the simulator starts, by which it tells them from the program's. It holds the thread's id,
/// because a thread that a host function starts inherits the name. Safe in a signal handler.
inline std::array<char, 16> workerName(long thread = syscall(SYS_gettid)) {
  std::array<char, 16> name{"zesim-"};
  std::to_chars(name.data() + 6, &name.back(), thread);
  return name;
}

} // namespace zesim::base
