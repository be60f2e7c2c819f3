#include "mockdriver/api/instance.h"

#include "mockdriver/host/symbols.h"

#include <algorithm>

namespace zesim::api {

Instance::Registration::Registration(Instance* instance) {
  // Numbers rotate, so that a handle of an ended machine does not soon name an object of another.
  static std::atomic<uint32_t> next = 0;
  for (size_t attempt = 0; attempt < std::size(live_); ++attempt) {
    number = next++ % model::HandleTable::maxMachines;
    if (Instance* none = nullptr; live_[number].compare_exchange_strong(none, instance))
      return;
  }
  throw std::length_error("too many simulated machines at once");
}

Instance::Instance(topology::Topology topology, const report::Options& options, std::unique_ptr<report::Sink> sink,
                   void (*endRun)())
    : registration_(this), sink(std::move(sink)), machine(std::move(topology), options, registration_.number, lock),
      callCounts(this->sink->callCounts()), faults(options.faults) {
  checker = std::make_unique<check::Checker>(machine, *this->sink, endRun);
  machine.observer = checker.get();
  faults.insert(faults.end(), machine.topology.faults.calls.begin(), machine.topology.faults.calls.end());
}

ze_result_t Instance::inspect(host::Call& call, uint64_t nth) {
  const Function function = call.function();
  if (machine.options.recordCallSites) {
    const host::Location& location = host::locateOnce(call.site().stack);
    if (knownSites_.emplace(function, location.key, location.callers).second)
      sink->callSite(function, nth, location.placeKey,
                     location.runtime.empty() ? location.place : location.place + " through " + location.runtime,
                     location.callers);
  }

  const auto fault =
      std::ranges::find_if(faults, [&](const topology::CallFault& other) { return other.hits(function, nth); });
  if (fault == faults.end())
    return ZE_RESULT_SUCCESS;
  const topology::CallFault fired = *fault;
  faults.erase(fault);
  sink->faultFired(function, nth);
  if (!fired.losesCards)
    return fired.result;
  for (const model::Card& card : machine.cards)
    machine.ledger.markLost(card.index);
  // A poll has its own answer for a lost card.
  return functionName(function).ends_with("QueryStatus") ? ZE_RESULT_SUCCESS : fired.result;
}

void Instance::forked() {
  const std::string ledgerFile = report::ledgerFile(machine.options); // an isolated run may give the child its own
  sink->forked(ledgerFile);
  callCounts = sink->callCounts();
  checker->forked();
  machine.forked(ledgerFile);
}

} // namespace zesim::api
