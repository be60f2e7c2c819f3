#include "proof/run/processes.h"

#include "proof/steps/violation.h"
#include "support/signals.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace zesim::proof {

Child::Child(const std::function<void()>& work) {
  // With SIGCHLD ignored, as our own parent may leave it, children vanish without a status.
  std::signal(SIGCHLD, SIG_DFL);
  pid_ = fork();
  if (pid_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ == 0)
    runAsChild(work);
}

/// An exception that leaves `work` must not unwind into the parent's frames.
void Child::runAsChild(const std::function<void()>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit noCoreFile{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFile);
  std::signal(SIGALRM, SIG_DFL);
  try {
    work();
    ending_->returned = true;
  } catch (const SetupError& error) {
    std::string_view(error.what()).copy(ending_->error.data(), ending_->error.size() - 1);
    ending_->threw = true;
  }
  _exit(0);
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

std::optional<Accident> Child::accident() const {
  if (!status_ || ending_->returned)
    return std::nullopt;
  if (ending_->threw)
    throw SetupError(ending_->error.data());
  if (!WIFSIGNALED(*status_))
    return Accident{"exit", fmt::format("the process exited with status {}", WEXITSTATUS(*status_))};
  const int signal = WTERMSIG(*status_);
  if (signal == SIGALRM)
    return Accident{std::string(hang), fmt::format("the step hangs: it did not end within {} seconds",
                                                   fullPatience / std::chrono::seconds(1))};
  return Accident{isCrashSignal(signal) ? signalName(signal) : fmt::format("signal {}", signal),
                  fmt::format("the process died: {}", strsignal(signal))};
}

void restartWatchdog(Patience patience) {
  const itimerval timer{.it_value = {patience.count() / 1000, patience.count() % 1000 * 1000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void discardOutput() {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

} // namespace zesim::proof
