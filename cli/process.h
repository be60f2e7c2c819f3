#pragma once

#include "mockdriver/report/options.h"

#include <functional>
#include <memory>

namespace zesim::cli {

struct ProcessRequest {
  std::vector<std::string> command;
  report::Variables environment; ///< changes to ours; an empty value unsets
  std::optional<double> timeoutSeconds;
  bool quiet = false; ///< no input, and output thrown away
  /// Called when the time is up. If it returns true, the program gets a moment to print before it is killed.
  std::function<bool()> onTimeOut;
  /// While this returns true, that moment is drawn out, within a limit.
  std::function<bool()> isPrinting;
};

struct ProcessResult {
  int exitCode = 0; ///< 128 + signal if it was killed
  int signal = 0;
  bool timedOut = false;
  size_t leftRunning = 0; ///< descendants that outlived the program and a short wait
  double seconds = 0;
};

/// Runs programs, one at a time. While it lives, signals that would end us are held for the program instead, so that
/// reports get written and temporary files removed. The calling process must have one thread.
class Supervisor {
public:
  Supervisor();
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// The program shares our terminal and process group. On a time-out all its descendants are killed too.
  /// Throws std::system_error if it cannot be started.
  ProcessResult run(const ProcessRequest& request);

  /// The signal by which someone asked us to stop, or 0.
  int interruption() const { return interruption_; }

private:
  class Tree;
  struct Signals;

  std::unique_ptr<Signals> signals_;
  int interruption_ = 0;
};

} // namespace zesim::cli
