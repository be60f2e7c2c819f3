#pragma once

#include "mockdriver/model/memory/exports.h"
#include "mockdriver/model/schedule/scheduler.h"

namespace zesim::model {

/// What the processes that share a counter-based event have in common: which of its signals is the latest, and the
/// state of the recent ones, so that a wait stays bound to the one that was current. A process has one for each such
/// event.
class SharedCounter {
public:
  /// For a new event, which starts complete.
  static std::shared_ptr<SharedCounter> create(uint32_t flags);
  /// Refuses a handle that is stale, or is for something else.
  static std::shared_ptr<SharedCounter> open(Core& core, const IpcHandle& handle);
  explicit SharedCounter(std::shared_ptr<host::SharedFile> file) : file_(std::move(file)) {}

  IpcHandle handle() const;
  /// Those that the event was created with.
  uint32_t flags() const { return file_->header().poolFlags; }

  /// Counts the signals that have been submitted, in any process.
  uint64_t latestNumber() const;
  std::shared_ptr<Signal> latest(const Core& core);
  /// Starts the next signal, for a command that is submitted on the card.
  std::shared_ptr<Signal> next(const Card& card);

private:
  void point(uint64_t number, const Card* card);

  std::shared_ptr<host::SharedFile> file_;
  uint64_t number_ = 0; ///< of `signal_`
  std::shared_ptr<Signal> signal_;
};

} // namespace zesim::model
