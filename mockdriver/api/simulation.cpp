#include "mockdriver/api/simulation.h"

#include "mockdriver/api/entry.h"
#include "mockdriver/api/instance.h"
#include "mockdriver/check/leaks.h"
#include "mockdriver/report/suppressions.h"

#include <algorithm>
#include <utility>

namespace zesim::api {
namespace {

/// Keeps findings and counts in memory. What only `zesim run` could use is dropped.
class CollectingSink final : public report::Sink {
public:
  explicit CollectingSink(const report::Options& options) {
    if (!options.suppressionFile.empty())
      suppressions_ = report::loadSuppressions(options.suppressionFile);
  }

  bool suppresses(report::Rule rule, std::string_view call, const std::vector<std::string>& callers) override {
    if (suppressions_.empty())
      return false;
    std::vector<std::string> functions = callers;
    functions.emplace_back(call);
    return std::ranges::any_of(suppressions_,
                               [&](const report::Suppression& entry) { return entry.matches(rule, functions); });
  }
  size_t add(const report::Finding& finding) override {
    findings.push_back(finding);
    return findings.size() - 1;
  }
  void repeated(size_t finding, const std::string*) override { ++findings[finding].count; }
  std::span<uint64_t> callCounts() override { return counts_; }

  /// A test must not pass over it, and has no status 125 to look at.
  void failed(std::string_view text) override { base::fail(text); }

  void faultFired(Function, uint64_t) override {}
  void callSite(Function, uint64_t, std::string_view, std::string_view, std::span<const std::string>) override {}
  void traceSlice(const report::TraceSlice&) override {}
  void traceMemory(std::string_view, uint64_t, uint64_t) override {}
  bool timeIsUp() const override { return false; }
  bool explainTimeOut(const std::function<std::vector<report::Note>()>&) override { return false; }
  void forked(const std::string&) override {}

  std::vector<report::Finding> findings;

private:
  std::vector<report::Suppression> suppressions_;
  std::array<uint64_t, functionCount> counts_{};
};

const model::Device& deviceOf(const Machine& machine, ze_device_handle_t handle) {
  const auto* device = machine.find<model::Device>(handle);
  if (!device)
    throw std::invalid_argument("the handle is no device of this simulation");
  return *device;
}

} // namespace

void* findEntryPoint(std::string_view name) {
  const std::optional<Function> function = parseFunction(name);
  return function ? entryTable()[static_cast<size_t>(*function)] : nullptr;
}

struct Simulation::State {
  State(topology::Topology topology, const report::Options& options)
      : instance(std::move(topology), options, std::make_unique<CollectingSink>(options), [] {}),
        machine(instance.machine) {}

  Instance instance;
  Machine& machine ZESIM_GUARDED;
};

Simulation::Simulation(topology::Topology topology, const report::Options& options)
    : state_(std::make_unique<State>(std::move(topology), options)) {
  state_->instance.older = std::exchange(threadInstance, &state_->instance);
}

Simulation::~Simulation() {
  for (Instance** link = &threadInstance; *link; link = &(*link)->older)
    if (*link == &state_->instance) {
      *link = state_->instance.older;
      break;
    }
}

const std::vector<report::Finding>& Simulation::findings() const {
  return static_cast<const CollectingSink&>(*state_->instance.sink).findings;
}

std::vector<report::Finding> Simulation::copyOfFindings() const {
  const base::Locked locked(state_->instance.lock);
  return findings();
}

void Simulation::checkLeaks() {
  const base::Locked locked(state_->instance.lock);
  check::reportLeaks(state_->machine, state_->instance.checker->reporter);
}

topology::CardIndex Simulation::cardOf(ze_device_handle_t device) const {
  const base::Locked locked(state_->instance.lock);
  return deviceOf(state_->machine, device).card.index;
}

bool Simulation::isResident(const void* pointer, ze_device_handle_t device) const {
  const base::Locked locked(state_->instance.lock);
  const model::Allocation* allocation = state_->machine.memory.find(pointer);
  return allocation && model::Residency::isResident(*allocation, deviceOf(state_->machine, device).card);
}

uint64_t Simulation::bytesInUse(ze_device_handle_t device) const {
  const base::Locked locked(state_->instance.lock);
  return deviceOf(state_->machine, device).bytesInUse();
}

std::vector<Simulation::LiveAllocation> Simulation::allocations() const {
  const base::Locked locked(state_->instance.lock);
  std::vector<LiveAllocation> all;
  for (const model::Allocation* allocation : state_->machine.memory.liveAllocations()) {
    LiveAllocation& live = all.emplace_back(LiveAllocation{.base = allocation->pointer(),
                                                           .size = allocation->range.size(),
                                                           .type = allocation->type,
                                                           .context = allocation->context->as<ze_context_handle_t>()});
    if (allocation->owner())
      live.owner = allocation->owner()->index;
    for (const model::Card& card : state_->machine.cards)
      if (allocation->resident.test(card.index) && &card != allocation->owner())
        live.residentPeers.push_back(card.index);
  }
  return all;
}

uint64_t Simulation::calls(Function function) const {
  const base::Locked locked(state_->instance.lock);
  return state_->instance.callCounts[static_cast<size_t>(function)];
}

void Simulation::failCall(Function function, uint64_t nth, ze_result_t result) {
  const base::Locked locked(state_->instance.lock);
  state_->instance.faults.push_back(
      {function, state_->instance.callCounts[static_cast<size_t>(function)] + nth, result});
}

} // namespace zesim::api
