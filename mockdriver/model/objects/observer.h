#pragma once

#include "mockdriver/model/objects/misuse.h"

namespace zesim::model {

struct KernelFault;
class Storage;

/// The program takes something away from a command that still needs it. One of `object` and `memory` is set.
struct Release {
  const Object* object = nullptr;
  const Allocation* memory = nullptr;
  std::string_view action; ///< completes "event#1 is ...": "destroyed"
  const Command* user = nullptr;
  const Device* from = nullptr; ///< for an eviction
  std::string_view hint;
};

/// What the model tells the checks. Called with the machine's lock held; an observer never changes the model.
class Observer {
public:
  virtual ~Observer() = default;

  virtual void misused(const Misuse& misuse) = 0;
  virtual void releasing(const Release& release) = 0;
  virtual void kernelFaulted(const KernelFault& fault) = 0;

  virtual void submitted(const Command& command) = 0;
  /// Everything that is ordered before the command has finished, and it has not yet touched memory.
  virtual void starting(const Command& command) = 0;
  /// `command.clock` does not yet include the command itself.
  virtual void finished(const Command& command) = 0;

  /// The host knows of more finished commands than before.
  virtual void hostLearned() = 0;

  /// Other processes may reach these bytes from now on.
  virtual void shared(const Storage& storage) = 0;
  /// Nothing can touch these bytes any more.
  virtual void released(const Storage& storage) = 0;
  virtual void usageChanged(const Card& card) = 0;

  /// The blocked host waits can never end. Returns only if the process is to live on.
  /// `others` are the processes, if any, whose waits are part of it.
  virtual void deadlocked(std::span<const node::Tenant> others) = 0;
  /// Called often while work is pending or the host waits.
  virtual void stillBusy() = 0;
  /// The simulator cannot do its job in full. It goes on as well as it can, but the run must not pass.
  virtual void failed(std::string_view text) = 0;
};

} // namespace zesim::model
