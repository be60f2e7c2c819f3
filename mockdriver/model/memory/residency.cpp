#include "mockdriver/model/memory/residency.h"

#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

/// The allocation, or the mappings, that the range lies in. Refuses if there is none.
std::vector<Allocation*> viewsIn(Memory& memory, Context& context, Device& device, Range range) {
  memory.core.checkMembership(context, device);
  range.end = std::max(range.end, range.begin + 1);
  if (!memory.addresses.isOurs(range.begin)) {
    if (memory.isImportedHostRange(range))
      return {};
    memory.core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                       {.rule = Rule::InvalidArgument, .message = "residency applies only to memory from the driver"});
  }

  std::vector<Allocation*> allocations;
  while (range.begin < range.end) {
    Allocation& allocation = requireAllocation(memory, range, "the range");
    if (!checkContext(memory.core, allocation, context))
      throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
    allocations.push_back(&allocation);
    range.begin = allocation.range.end;
  }
  return allocations;
}

} // namespace

void Residency::hold(Allocation& allocation, const Card& card) {
  if (allocation.resident.test(card.index))
    return;
  if (allocation.isRemoteFrom(card)) {
    const std::optional<uint64_t> budget = core_.topology.quirks.peerResidencyBudget;
    if (budget && allocation.range.size() > *budget - hostBytesForPeers_)
      core_.refuse(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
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

void Residency::dropEverywhere(Allocation& allocation) {
  for (size_t i = 0; allocation.resident.any(); ++i)
    drop(allocation, core_.cards[i]);
}

void makeResident(Memory& memory, Context& context, Device& device, Range range) {
  for (Allocation* allocation : viewsIn(memory, context, device, range)) {
    switch (checkReach(memory.core, *allocation, device, "was asked to hold memory")) {
    case Reach::Missing:
      throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT}; // the import fails
    case Reach::Refused:
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY}; // the import works and the bind fails
    case Reach::Works:
      break;
    }
    allocation->storage->back();
    memory.residency.hold(*allocation, device.card);
  }
}

void evict(Memory& memory, Context& context, Device& device, Range range) {
  for (Allocation* allocation : viewsIn(memory, context, device, range)) {
    if (allocation->isRemoteFrom(device.card) && !allocation->everResident.test(device.card.index))
      memory.core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                         {.rule = Rule::Suspicious,
                          .message = fmt::format("{} is evicted from {}, where it never was resident",
                                                 allocation->name(), device.name()),
                          .memory = allocation});
    const auto usesItThere = [&](const Pin& pin) { return pin.forbidsRelease() && &pin.card == &device.card; };
    memory.core.releasing({.memory = allocation,
                           .action = "evicted",
                           .user = userOf(allocation->findOwnPin(usesItThere)),
                           .from = &device});
    memory.residency.drop(*allocation, device.card);
  }
}

} // namespace zesim::model
