#include "mockdriver/model/memory/residency.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {

std::vector<Allocation*> Residency::resolve(Context& context, Device& device, Range range) {
  machine_.checkMembership(context, device);
  range.end = std::max(range.end, range.begin + 1);
  if (!machine_.memory.addresses.isOurs(range.begin)) {
    if (std::ranges::any_of(machine_.memory.importedHostRanges, [&](Range imported) { return imported.covers(range); }))
      return {};
    machine_.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    {.rule = Rule::InvalidArgument, .message = "residency applies only to memory from the driver"});
  }

  std::vector<Allocation*> allocations;
  while (range.begin < range.end) {
    Allocation& allocation = requireAllocation(machine_, range, "the range");
    if (!checkContext(machine_, allocation, context))
      throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
    allocations.push_back(&allocation);
    range.begin = allocation.range.end;
  }
  return allocations;
}

void Residency::makeResident(Context& context, Device& device, Range range) {
  for (Allocation* allocation : resolve(context, device, range)) {
    switch (checkReach(machine_, *allocation, device, "was asked to hold memory")) {
    case Reach::Missing:
      throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT}; // the import fails
    case Reach::Refused:
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY}; // the import works and the bind fails
    case Reach::Works:
      break;
    }
    machine_.memory.back(*allocation);
    hold(*allocation, device.card);
  }
}

void Residency::hold(Allocation& allocation, const Card& card) {
  if (allocation.resident.test(card.index))
    return;
  if (allocation.isRemoteFrom(card)) {
    const std::optional<uint64_t> budget = machine_.topology.quirks.peerResidencyBudget;
    if (budget && allocation.range.size() > *budget - hostBytesForPeers_)
      machine_.refuse(
          ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
          {.rule = Rule::Suspicious,
           .message = fmt::format("peer residency has used up the host's budget of {}", formatBytes(*budget)),
           .memory = &allocation,
           .hint = "make memory resident only on the peers that will use it"});
    hostBytesForPeers_ += allocation.range.size();
  }
  allocation.resident.set(card.index);
  allocation.everResident.set(card.index);
}

void Residency::drop(Allocation& allocation, const Card& card) {
  if (allocation.resident.test(card.index) && allocation.isRemoteFrom(card))
    hostBytesForPeers_ -= allocation.range.size();
  allocation.resident.reset(card.index);
}

void Residency::evict(Context& context, Device& device, Range range) {
  for (Allocation* allocation : resolve(context, device, range)) {
    if (allocation->isRemoteFrom(device.card) && !allocation->everResident.test(device.card.index))
      machine_.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                      {.rule = Rule::Suspicious,
                       .message = fmt::format("{} is evicted from {}, where it never was resident", allocation->name(),
                                              device.name()),
                       .memory = allocation});
    if (const Command* user = machine_.scheduler.findUser(*allocation, &device.card))
      machine_.report({.rule = Rule::InUse,
                       .message = fmt::format("{} is evicted from {} while pending work there needs it",
                                              allocation->name(), device.name()),
                       .memory = allocation,
                       .pending = user});
    drop(*allocation, device.card);
  }
}

void Residency::evictEverywhere(Allocation& allocation) {
  for (size_t i = 0; allocation.resident.any(); ++i)
    drop(allocation, machine_.cards[i]);
}

} // namespace zesim::model
