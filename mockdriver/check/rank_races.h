#pragma once

#include "mockdriver/check/races.h"
#include "mockdriver/node/access_log.h"

#include <deque>
#include <map>

namespace zesim::check {

/// Finds races between the commands of this process and those of others, on memory that they share.
///
/// Hosts can talk in ways that no driver sees, so clocks cannot carry order between processes, and real time stands in.
/// Two commands count as ordered if a host knew that one was over before a host let the other go, since a message may
/// have passed; or if one was followed by a signal that was not later than a signal that the other follows.
class RankRaces {
public:
  RankRaces(const model::Machine& machine, Reporter& reporter) : machine_(machine), reporter_(reporter) {}

  void starting(const model::Command& command);
  void finished(const model::Command& command);
  /// The storage has become shareable. `races` remembers what was done to it before.
  void shared(const model::Storage& storage, const Races& races);
  void hostLearned();
  void forked() {
    open_.clear();
    tenant_ = node::thisTenant();
    if (machine_.options.isolated) { // the log lies beside the ledger, which may be a new one
      log_.reset();
      triedLog_ = false;
    }
  }

private:
  /// An access of which this process's host does not yet know.
  struct Open {
    node::AccessLog::Entry entry;
    model::StreamPosition position;
    bool isSignalled;
  };

  /// Null if this process has the machine to itself.
  node::AccessLog* log();
  void publish(model::StorageId storage, const Races::Record& record, node::Stamp signalledAt);
  void markKnown(const std::function<bool(model::StreamPosition)>& knows);
  void check(const model::Command& command, const model::Access& access);
  /// Another process's device may now learn of what precedes the command.
  void signal(const model::Command& command);
  void report(const model::Command& command, const model::Access& access, const node::SharedAccess& other,
              uint64_t offset);

  const model::Machine& machine_;
  Reporter& reporter_;
  std::optional<node::AccessLog> log_;
  bool triedLog_ = false;
  node::Tenant tenant_ = node::thisTenant();
  node::Stamp firstSignalAt_ = node::never;
  std::deque<Open> open_;                                                            ///< oldest first
  std::map<std::pair<node::ProcessId, std::vector<uintptr_t>>, std::string> places_; ///< of other processes' stacks
};

} // namespace zesim::check
