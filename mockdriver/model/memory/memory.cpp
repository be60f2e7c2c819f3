#include "mockdriver/model/memory/memory.h"

#include "mockdriver/model/machine.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

namespace zesim::model {
namespace {

using Origin = Allocation::Origin;

/// Other origins are charged elsewhere: to physical memory, or in the exporting process.
bool takesDeviceMemory(const Allocation& allocation) {
  return allocation.device && (allocation.origin == Origin::Allocated || allocation.origin == Origin::ModuleVariable);
}

uint64_t shareOfTile(const Device& device, size_t position, uint64_t size) {
  return size / device.tiles.size() + (position < size % device.tiles.size() ? 1 : 0);
}

std::string_view releasedBy(Origin origin) {
  switch (origin) {
  case Origin::Allocated:
  case Origin::Imported:
    return "zeMemFree";
  case Origin::ModuleVariable:
    return "zeModuleDestroy";
  case Origin::Opened:
    return "zeMemCloseIpcHandle";
  case Origin::Reservation:
    return "zeVirtualMemFree";
  case Origin::Mapping:
    break;
  }
  return "zeVirtualMemUnmap";
}

bool isPageMapped(uintptr_t page) {
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(page * hostPageSize), 1, &resident) == 0 || errno != ENOMEM;
}

} // namespace

bool isMappedOnHost(Range range) {
  const uintptr_t first = range.begin / hostPageSize, last = (range.end - 1) / hostPageSize;
  return isPageMapped(first) && (last == first || isPageMapped(last));
}

std::shared_ptr<Allocation> Memory::makeRecord(const AllocationRequest& request) {
  auto allocation = std::make_shared<Allocation>();
  allocation->serial = newSerial();
  allocation->origin = request.origin;
  allocation->type = request.type;
  allocation->device = request.device;
  allocation->context = share(request.context);
  allocation->created = here();
  allocation->firstCommand = machine_.scheduler.graph.nextCommandId();
  return allocation;
}

Allocation& Memory::allocate(const AllocationRequest& request) {
  const std::shared_ptr<Allocation> allocation = makeRecord(request);
  const bool takesMemory = takesDeviceMemory(*allocation);
  if (takesMemory && !machine_.topology.quirks.deferredBacking) {
    charge(*request.device, request.size);
    allocation->charged = true;
  }
  if (!addresses.place(allocation, request.size, request.alignment)) {
    if (allocation->charged)
      refund(*request.device, request.size);
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
  }

  if (takesMemory && !allocation->charged) {
    Card& card = request.device->card;
    uint64_t wanted = card.bytesPromised += request.size;
    for (const uint64_t bytes : card.bytesInUse)
      wanted += bytes;
    if (wanted > card.properties->memory * card.properties->tiles)
      machine_.report(
          {.rule = Rule::Suspicious,
           .message = fmt::format("an allocation fits on {} only because its backing is deferred", card.name),
           .memory = allocation.get(),
           .hint = "residency or a submission will run out of device memory instead"});
  }
  return *allocation;
}

void Memory::charge(Device& device, uint64_t size) {
  for (size_t i = 0; i < device.tiles.size(); ++i)
    if (shareOfTile(device, i, size) > device.properties().memory - device.card.bytesInUse[device.tiles[i]])
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  for (size_t i = 0; i < device.tiles.size(); ++i)
    device.card.bytesInUse[device.tiles[i]] += shareOfTile(device, i, size);
  machine_.observer->usageChanged(device.card);
}

void Memory::refund(Device& device, uint64_t size) {
  for (size_t i = 0; i < device.tiles.size(); ++i)
    device.card.bytesInUse[device.tiles[i]] -= shareOfTile(device, i, size);
  machine_.observer->usageChanged(device.card);
}

void Memory::back(Allocation& allocation) {
  if (allocation.charged || allocation.freed || !takesDeviceMemory(allocation))
    return;
  charge(*allocation.device, allocation.range.size());
  allocation.charged = true;
  allocation.owner()->bytesPromised -= allocation.range.size();
}

void Memory::free(Context& context, const void* pointer, Origin origin, FreePolicy policy) {
  constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  Allocation* found = near(address);
  if (!found || !found->range.contains(address))
    machine_.refuse(invalid, {.rule = Rule::InvalidFree, .message = "the freed pointer is no allocation"});
  const std::shared_ptr<Allocation> allocation = found->shared_from_this();
  const auto misuse = [&](Rule rule, std::string_view what) {
    return Misuse{.rule = rule, .message = fmt::format("{} {}", allocation->name(), what), .memory = allocation.get()};
  };

  if (allocation->freed)
    machine_.refuse(invalid, misuse(Rule::InvalidFree, "is freed twice"));
  if (&allocation->context->driver != &context.driver)
    machine_.refuse(invalid, misuse(Rule::WrongContext, "is freed through another driver handle"));
  if (releasedBy(allocation->origin) != releasedBy(origin)) {
    machine_.report(misuse(Rule::InvalidFree, fmt::format("must be released by {}", releasedBy(allocation->origin))));
    // To Intel's driver, freeing and closing an IPC handle are one operation.
    if (allocation->origin != Origin::Allocated && allocation->origin != Origin::Opened)
      throw Refusal{invalid};
  }
  if (allocation->context.get() != &context)
    machine_.report(misuse(Rule::WrongContext, fmt::format("belongs to {} but is freed through {}",
                                                           allocation->context->name(), context.name())));
  if (address != allocation->range.begin)
    machine_.report(misuse(Rule::InvalidFree, "is freed through a pointer into its middle"));

  if (policy == FreePolicy::Blocking) {
    machine_.scheduler.finishUsersOf(*allocation);
    if (allocation->freed)
      machine_.refuse(invalid, misuse(Rule::InvalidFree, "is freed twice"));
  } else if (policy == FreePolicy::Deferred) {
    allocation->freeIsDeferred = true;
    machine_.scheduler.holdForIndirectUsers(*allocation);
  } else if (const Command* user = machine_.scheduler.findUser(*allocation)) {
    Misuse inUse = misuse(Rule::InUse, "is freed while pending work needs it");
    inUse.pending = user;
    inUse.hint = "wait for the work first, or use zeMemFreeExt with the blocking or deferred policy";
    machine_.report(inUse);
  }
  free(*allocation);
}

void Memory::free(Allocation& allocation) {
  allocation.freed = true;
  allocation.freedAt = here();
  machine_.ipc.withdraw(allocation);
  if (allocation.pendingUses == 0)
    release(allocation);
}

void Memory::becameIdle(Allocation& allocation) {
  if (allocation.freed)
    release(allocation);
}

void Memory::release(Allocation& allocation) {
  machine_.residency.evictEverywhere(allocation);
  if (allocation.charged)
    refund(*allocation.device, allocation.range.size());
  else if (takesDeviceMemory(allocation))
    allocation.owner()->bytesPromised -= allocation.range.size();
  allocation.charged = allocation.freeIsDeferred = false;
  machine_.observer->released(allocation);
  if (allocation.origin != Origin::Mapping)
    addresses.release(allocation);
}

Allocation* Memory::near(uintptr_t address) const {
  Allocation* allocation = addresses.near(address);
  if (!allocation || allocation->mappings.empty())
    return allocation;
  auto mapping = allocation->mappings.upper_bound(address);
  if (mapping != allocation->mappings.begin() && (--mapping)->second->range.contains(address))
    return mapping->second.get();
  return allocation;
}

Allocation* Memory::find(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  Allocation* allocation = near(address);
  const bool holds = allocation && !allocation->freed && allocation->origin != Origin::Reservation &&
                     allocation->range.contains(address);
  return holds ? allocation : nullptr;
}

std::vector<Allocation*> Memory::liveAllocations() const {
  std::vector<Allocation*> live = addresses.allocations();
  std::erase_if(live, [](const Allocation* allocation) { return allocation->freed; });
  std::ranges::sort(live, {}, &Allocation::serial);
  return live;
}

} // namespace zesim::model
