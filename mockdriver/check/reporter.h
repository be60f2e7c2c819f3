#pragma once

#include "mockdriver/host/symbols.h"
#include "mockdriver/model/machine.h"
#include "mockdriver/report/sink.h"

#include <unordered_map>

namespace zesim::check {

/// Turns misuses into findings, one for each cause, and hands them to the sink.
class Reporter {
public:
  Reporter(const model::Machine& machine, report::Sink& sink) : machine_(machine), sink_(sink) {}

  void report(const model::Misuse& misuse);
  /// For a misuse outside any Level Zero call.
  void report(const model::Misuse& misuse, const host::Location& location);

  /// Findings so far, repeats included and suppressed ones not.
  const std::unordered_map<report::Rule, uint64_t>& counts() const { return counts_; }

  /// In the child of a fork, whose sink starts afresh.
  void forked() {
    known_.clear();
    counts_.clear();
  }

private:
  void report(const model::Misuse& misuse, const host::Site& site, const host::Location& location,
              const host::Call* call);
  void add(const model::Misuse& misuse, const host::Site& site, const host::Location& location, const host::Call* call);
  std::string hintFor(const model::Misuse& misuse) const;

  const model::Machine& machine_;
  report::Sink& sink_;
  std::unordered_map<std::string, size_t> known_; ///< the sink's numbers, by cause
  std::unordered_map<report::Rule, uint64_t> counts_;
  bool stopped_ = false; ///< for the debugger, at the first error
};

} // namespace zesim::check
