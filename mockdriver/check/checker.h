#pragma once

#include "mockdriver/check/host_races.h"
#include "mockdriver/check/rank_races.h"
#include "mockdriver/check/source_watch.h"

namespace zesim::check {

/// Listens to one machine and tells its sink. Every member needs the machine's lock.
class Checker final : public model::Observer {
public:
  /// `endRun` is called after a deadlock has been reported; if it returns, the wait fails.
  Checker(const model::Machine& machine, report::Sink& sink, void (*endRun)());

  void misused(const model::Misuse& misuse) override { reporter.report(misuse); }
  void releasing(const model::Release& release) override;
  void kernelFaulted(const model::KernelFault& fault) override;
  void submitted(const model::Command& command) override;
  void starting(const model::Command& command) override;
  void finished(const model::Command& command) override;
  void hostLearned() override { rankRaces_.hostLearned(); }
  void shared(const model::Storage& storage) override { rankRaces_.shared(storage, races_); }
  void released(const model::Storage& storage) override { races_.released(storage); }
  void usageChanged(const model::Card& card) override;
  void deadlocked(std::span<const node::Tenant> others) override;
  void stillBusy() override;
  void failed(std::string_view text) override { sink_.failed(text); }

  /// In the child of a fork, which leaves the work so far to its parent.
  void forked();

  /// The host touched a device address, at the innermost frame of `stack`.
  void hostAccessed(uintptr_t address, bool isWrite, const host::Stack& stack);
  void transferFaulted(const model::Command& command, uintptr_t address, bool isWrite);

  Reporter reporter;

private:
  const model::Machine& machine_;
  report::Sink& sink_;
  void (*endRun_)();
  Races races_;
  RankRaces rankRaces_{machine_, reporter};
  HostRaces hostRaces_{machine_, reporter};
  SourceWatch sources_;
  bool timeOutExplained_ = false;
};

} // namespace zesim::check
