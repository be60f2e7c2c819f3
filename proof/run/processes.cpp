#include "proof/run/processes.h"

#include <fmt/core.h>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace zesim::proof {
namespace {

/// A case takes about a millisecond.
constexpr unsigned patienceSeconds = 30;

/// An exception that leaves `work` must not unwind into the parent's frames.
[[noreturn]] void runAsChild(const std::function<void()>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit noCoreFile{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFile);
  work();
  _exit(0);
}

} // namespace

Child::Child(const std::function<void()>& work) : pid_(fork()) {
  if (pid_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ == 0)
    runAsChild(work);
}

Child::~Child() {
  if (!status_) {
    kill(pid_, SIGKILL);
    wait();
  }
}

bool Child::reap(bool block) {
  while (!status_) {
    int status = 0;
    const pid_t ended = waitpid(pid_, &status, block ? 0 : WNOHANG);
    if (ended == 0)
      return false;
    if (ended == pid_ || errno != EINTR)
      status_ = status;
  }
  return true;
}

std::optional<std::string> Child::accident() const {
  const int status = status_.value_or(0);
  if (status == 0)
    return std::nullopt;
  if (!WIFSIGNALED(status))
    return fmt::format("the process exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM)
    return fmt::format("the case did not end within {} seconds", patienceSeconds);
  return fmt::format("the process died: {}", strsignal(WTERMSIG(status)));
}

void restartWatchdog() {
  alarm(patienceSeconds);
}

} // namespace zesim::proof
