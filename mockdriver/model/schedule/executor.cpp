#include "mockdriver/model/schedule/executor.h"

#include <utility>

namespace zesim::model {

Executor::Executor(Core& core, PendingWork& work, host::Workers::Tick tick, std::function<void()> finishedLate)
    : core_(core), work_(work), tick_(std::move(tick)), finishedLate_(std::move(finishedLate)) {}

void Executor::stop() {
  if (workers_)
    workers_->stop();
}

void Executor::forked() {
  // The parent's threads may have been waiting on these, so they cannot be destroyed here.
  std::ignore = changed_.release();
  std::ignore = workers_.release();
  changed_ = std::make_unique<std::condition_variable>();
  running_ = sleepers_ = 0;
  lacksTicker_ = reportedNoThread_ = false;
}

host::Workers& Executor::workers() {
  if (!workers_)
    workers_ = std::make_unique<host::Workers>(core_.lock, tick_);
  return *workers_;
}

void Executor::reportNoThread() {
  if (!std::exchange(reportedNoThread_, true))
    core_.observer->failed("the simulator cannot start a thread, so it runs commands inside the program's calls; "
                           "mistakes may go unseen, and a kernel that waits for the host hangs");
}

void Executor::wakeTicker(bool now) {
  lacksTicker_ = !workers().wakeTicker(now);
  if (lacksTicker_)
    reportNoThread();
}

void Executor::runHere(Command& command, bool hostMayWatch) {
  if (!std::exchange(command.running, true))
    ++running_;
  try {
    work_.run(command, hostMayWatch);
  } catch (const std::exception& error) { // a command that is half done can neither finish nor run again
    base::fail(std::string("the simulator could not finish a command: ") + error.what());
  }
  --running_;
  announceChange();
}

void Executor::start(Command& command, Clock::time_point deadline, bool hostMayWatch) {
  if (!command.recorded.operation || !command.recorded.operation->isLong)
    return runHere(command, hostMayWatch);

  struct Handover {
    bool finished = false, abandoned = false;
  };
  const auto handover = std::make_shared<Handover>();
  const bool posted = workers().post([this, &command, handover, hostMayWatch] {
    core_.lock.assertHeld();
    runHere(command, hostMayWatch);
    handover->finished = true;
    if (handover->abandoned)
      finishedLate_();
  });
  if (!posted) {
    reportNoThread();
    return runHere(command, hostMayWatch);
  }
  command.running = true;
  ++running_;
  while (!handover->finished && Clock::now() < deadline)
    sleepUntil(deadline);
  handover->abandoned = true;
}

void Executor::sleepUntil(Clock::time_point time) {
  ++sleepers_;
  core_.lock.sleep([&](auto& mutex) { changed_->wait_until(mutex, time); });
  --sleepers_;
}

void Executor::announceChange() {
  if (sleepers_ != 0)
    changed_->notify_all();
}

} // namespace zesim::model
