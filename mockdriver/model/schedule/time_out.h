#pragma once

#include "mockdriver/model/schedule/executor.h"

namespace zesim::model {

/// The time-out of one wait, above zero and finite. It counts the time that the device would take, which may be far
/// less than the simulation takes, or more.
class TimeOut {
public:
  TimeOut(const PendingWork& work, std::chrono::nanoseconds length) : work_(work), length_(length) {}

  /// Whether the device would end the command in time, after the others that this has been asked about.
  bool covers(const Command& command);
  /// Whether the wait stays for a running command even though its time is up on the host's clock.
  bool staysFor(Command& running, Clock::time_point now);

private:
  bool mayStillEnd(Command& launch, Clock::time_point now) const;

  const PendingWork& work_;
  const std::chrono::nanoseconds length_;
  const Clock::time_point began_ = Clock::now();
  uint64_t firstStartNs_ = UINT64_MAX;
  Clock::time_point firstSubmission_ = began_;
};

} // namespace zesim::model
