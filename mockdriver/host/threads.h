#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

namespace zesim::host {

pid_t currentThread();

/// While one lives, a request to cancel the thread waits. Cancellation unwinds the stack, which would leave the model
/// half changed; a real driver has no point of cancellation in its waits either.
class CancellationPutOff {
public:
  CancellationPutOff() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  ~CancellationPutOff() { pthread_setcancelstate(previous_, nullptr); }
  CancellationPutOff(const CancellationPutOff&) = delete;
  CancellationPutOff& operator=(const CancellationPutOff&) = delete;

private:
  int previous_ = PTHREAD_CANCEL_ENABLE;
};

/// A process ends with its last thread. If the main thread has left by pthread_exit and only the simulator's are left,
/// this does what the last of the program's would have done without them: exit with status 0.
void exitIfProgramHasEnded();

/// Looks at the program's threads other than `except`. If each is asleep until another thread of this process wakes it,
/// returns a number that changes whenever one of them runs. Returns nothing if any might act by itself: it is running,
/// has a time-out, or waits for a file, a signal or another process, or only waits for `held`, which the caller is
/// about to release.
std::optional<uint64_t> sleepingThreadsStamp(std::span<const pid_t> except, const std::mutex& held);

/// Whether a debugger is attached to the process.
bool isTraced();

} // namespace zesim::host
