#include "proof/run/census.h"

#include "mockdriver/api/simulation.h"

#include <algorithm>

namespace zesim::proof {
namespace {

/// Each step pays for counting this many names.
constexpr size_t namesPerStep = 16;
/// Up to this many names, everything is counted after each step.
constexpr size_t fewNames = 64;

/// Whether it may change where memory that it does not name ought to be.
bool reachesFar(const Operation& operation) {
  return as<Enable>(operation) || as<Disable>(operation) || as<ReleaseContext>(operation) || as<Threads>(operation);
}

std::vector<std::string> namesIn(const Step& step) {
  const std::vector<std::string_view> used = namesUsedBy(step.operation);
  std::vector<std::string> names(used.begin(), used.end());
  names.emplace_back(nameMadeBy(step.operation));
  for (const Expectations::Residency& residency : step.expect.resident)
    names.push_back(residency.allocation);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

} // namespace

Traffic Census::take(const Scope& scope, const std::string& context, const Step& step, const Reply& reply,
                     Violations& violations) {
  const size_t count = scope.entries().size();
  const bool isFull = count <= fewNames || ++stepsSinceFullCount_ * namesPerStep >= count || reply.failure ||
                      reachesFar(step.operation);
  if (isFull)
    stepsSinceFullCount_ = 0;

  std::vector<std::string> only = isFull ? std::vector<std::string>() : namesIn(step);
  std::vector<std::pair<std::string_view, const Allocation*>> located;
  const auto locate = [&](std::string_view name, const std::string& in) {
    if (const Allocation* allocation = program_.allocation(in, name);
        allocation && allocation->kind() == MemoryKind::Device)
      located.emplace_back(name, allocation);
  };
  if (isFull) {
    for (const auto& [name, entry] : scope.entries())
      locate(name, entry.context);
    locate(nameMadeBy(step.operation), context);
  }
  for (const std::string& name : only)
    locate(name, scope.find(name) ? scope.at(name).context : context);

  std::vector<const void*> addresses(isFull ? 0 : located.size());
  for (size_t i = 0; i < addresses.size(); ++i)
    addresses[i] = located[i].second->address();
  Traffic traffic = rig_.tap().take(isFull ? nullptr : &addresses);
  for (const auto& [name, allocation] : located) {
    const auto next =
        std::ranges::upper_bound(traffic.blocks, static_cast<const void*>(allocation->address()), {}, &Block::base);
    if (next != traffic.blocks.begin() && std::prev(next)->contains(allocation->address(), allocation->size()))
      std::prev(next)->allocations.emplace_back(name);
  }
  if (!isFull)
    traffic.only = std::move(only);
  else if (rig_.simulation())
    askSimulator(traffic, violations);
  return traffic;
}

/// The simulator knows where memory is resident; the tap only infers it.
void Census::askSimulator(Traffic& traffic, Violations& violations) const {
  for (api::Simulation::LiveAllocation& allocation : rig_.simulation()->allocations()) {
    const auto block = std::ranges::lower_bound(traffic.blocks, allocation.base, {}, &Block::base);
    if (block != traffic.blocks.end() && block->base == allocation.base)
      block->peers = std::move(allocation.residentPeers);
    else if (!allocation.residentPeers.empty() && allocation.type == ZE_MEMORY_TYPE_DEVICE)
      violations.push_back({Invariant::Residency, "unknown memory",
                            "the simulator holds device memory that the adapter did not ask for"});
  }
}

} // namespace zesim::proof
