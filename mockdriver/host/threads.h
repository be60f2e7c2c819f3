#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

namespace zesim::host {

pid_t currentThread();

/// Looks at the program's threads other than `except`. If each is asleep until another thread of this process wakes it,
/// returns a number that changes whenever one of them runs. Returns nothing if any might act by itself: it is running,
/// has a time-out, or waits for a file, a signal or another process, or only waits for `held`, which the caller is
/// about to release.
std::optional<uint64_t> sleepingThreadsStamp(std::span<const pid_t> except, const std::mutex& held);

} // namespace zesim::host
