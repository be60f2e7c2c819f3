#pragma once

namespace zesim::base {

/// The name of each thread that the simulator starts, by which it tells them from the program's.
inline constexpr const char* workerThreadName = "zesim-worker";

} // namespace zesim::base
