#include "cli/process.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zesim::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::time_point<Clock, Seconds>;

/// For the driver to print who waits for whom.
constexpr Seconds lastWords{0.3}, longestLastWords{10};
/// For processes that the program left behind to finish and report.
constexpr Seconds stragglerWait{2};

std::set<pid_t> ourChildren() {
  std::set<pid_t> children;
  siginfo_t info;
  if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    // Only for a child of ours does this succeed.
    if (pid > 0 && waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0)
      children.insert(pid);
  }
  return children;
}

/// In the child. Returns only on failure, with errno set.
void becomeProgram(const ProcessRequest& request) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (request.quiet) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      dup2(nothing, descriptor);
  }
  for (const auto& [name, value] : request.environment) {
    if (value.empty())
      unsetenv(name.c_str());
    else
      setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> arguments;
  arguments.reserve(request.command.size() + 1);
  for (const std::string& word : request.command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
}

} // namespace

struct Supervisor::Signals {
  sigset_t held{}, originalMask{};
  struct sigaction originalChildAction{};

  void restore() const {
    sigaction(SIGCHLD, &originalChildAction, nullptr);
    sigprocmask(SIG_SETMASK, &originalMask, nullptr);
  }
};

/// The program and its descendants. As we are a subreaper, each orphan among them becomes a child of ours.
class Supervisor::Tree {
public:
  Tree(Supervisor& supervisor, const ProcessRequest& request) : supervisor_(supervisor), others_(ourChildren()) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    program_ = fork();
    if (program_ == 0) {
      supervisor.signals_->restore();
      becomeProgram(request);
      const int error = errno;
      _exit(write(ends[1], &error, sizeof error) < 0 ? 126 : 127);
    }
    int error = errno;
    close(ends[1]);
    const bool failed = program_ < 0 || read(ends[0], &error, sizeof error) > 0;
    close(ends[0]);
    if (failed && program_ > 0)
      waitpid(program_, nullptr, 0);
    if (failed)
      throw std::system_error(error, std::generic_category(), "cannot run " + request.command[0]);
  }

  /// The program's wait status, once it has ended.
  std::optional<int> status() const { return status_; }

  std::set<pid_t> children() const {
    std::set<pid_t> children = ourChildren();
    std::erase_if(children, [&](pid_t pid) { return others_.contains(pid); });
    return children;
  }

  /// Passes on signals until `done`, and returns false if the deadline comes first.
  bool waitUntil(Deadline deadline, const std::function<bool()>& done) {
    for (reap(); !done(); reap()) {
      const double left = std::min(Seconds(deadline - Clock::now()).count(), 3600.0);
      if (left <= 0)
        return false;
      const auto whole = static_cast<time_t>(left);
      const timespec pause{whole, static_cast<long>((left - static_cast<double>(whole)) * 1e9)};
      siginfo_t info;
      if (sigtimedwait(&supervisor_.signals_->held, &info, &pause) > 0)
        passOn(info);
    }
    return true;
  }

  /// A generation at a time. The id of an unreaped child cannot have passed to a stranger.
  void killAll() {
    for (auto generation = children(); !generation.empty(); generation = children()) {
      for (const pid_t pid : generation)
        if (kill(pid, SIGKILL) != 0)
          others_.insert(pid); // it runs as another user
      for (const pid_t pid : generation)
        if (int status = 0; !others_.contains(pid) && waitpid(pid, &status, 0) == program_)
          status_ = status;
    }
  }

private:
  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0; others_.erase(pid))
      if (pid == program_ && !status_)
        status_ = status;
  }

  void passOn(const siginfo_t& info) {
    const int signal = info.si_signo;
    if (signal == SIGCHLD || signal == SIGPIPE || signal == SIGXFSZ)
      return;
    if (signal != SIGUSR1 && signal != SIGUSR2)
      supervisor_.interruption_ = signal;
    // The terminal's keys reach the whole process group by themselves.
    const bool fromKeyboard = info.si_code == SI_KERNEL && signal != SIGHUP;
    if (!fromKeyboard)
      for (const pid_t pid : status_ ? children() : std::set{program_})
        kill(pid, signal);
  }

  Supervisor& supervisor_;
  std::set<pid_t> others_; ///< children that are not this program's: inherited, or left by an earlier one
  pid_t program_ = 0;
  std::optional<int> status_;
};

Supervisor::Supervisor() : signals_(std::make_unique<Signals>()) {
  sigemptyset(&signals_->held);
  sigaddset(&signals_->held, SIGCHLD);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) // as under nohup
      sigaddset(&signals_->held, signal);
  }
  sigprocmask(SIG_BLOCK, &signals_->held, &signals_->originalMask);
  // With SIGCHLD ignored, as a parent may leave it, children vanish without a status.
  const struct sigaction standard{};
  sigaction(SIGCHLD, &standard, &signals_->originalChildAction);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Supervisor::~Supervisor() {
  // What is still pending was meant for a program that has ended.
  const timespec now{};
  while (sigtimedwait(&signals_->held, nullptr, &now) > 0) {
  }
  signals_->restore();
}

ProcessResult Supervisor::run(const ProcessRequest& request) {
  const Deadline start = Clock::now();
  Tree tree(*this, request);
  const auto programEnded = [&] { return tree.status().has_value(); };
  const auto allEnded = [&] { return tree.children().empty(); };

  ProcessResult result;
  result.timedOut = !tree.waitUntil(start + Seconds(request.timeoutSeconds.value_or(1e18)), programEnded);
  result.seconds = Seconds(Clock::now() - start).count();
  if (!result.timedOut) {
    tree.waitUntil(Clock::now() + stragglerWait, allEnded);
  } else if (request.onTimeOut && request.onTimeOut()) {
    const Deadline limit = Clock::now() + longestLastWords;
    while (!tree.waitUntil(Clock::now() + lastWords, allEnded) && request.isPrinting() && Clock::now() < limit) {
    }
  }
  if (result.timedOut || request.quiet)
    tree.killAll();
  result.leftRunning = tree.children().size();

  const int status = tree.status().value_or(SIGKILL);
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.exitCode = result.signal != 0 ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

} // namespace zesim::cli
