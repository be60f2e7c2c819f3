#pragma once

#include "mockdriver/model/objects/misuse.h"

namespace zesim::model {

/// What the model tells the checks. Called with the machine's lock held; an observer never changes the model.
class Observer {
public:
  virtual ~Observer() = default;

  virtual void misused(const Misuse& misuse) = 0;

  virtual void submitted(const Command& command) = 0;
  /// Everything that is ordered before the command has finished, and it has not yet touched memory.
  virtual void starting(const Command& command) = 0;
  /// `command.order` does not yet include the command itself.
  virtual void finished(const Command& command) = 0;

  /// Nothing can touch the allocation any more.
  virtual void released(const Allocation& allocation) = 0;
  virtual void usageChanged(const Card& card) = 0;

  /// The blocked host waits can never end. Returns only if the process is to live on.
  virtual void deadlocked() = 0;
  /// Called often while work is pending or the host waits.
  virtual void stillBusy() = 0;
};

} // namespace zesim::model
