#include "mockdriver/model/memory/memory.h"

#include "mockdriver/base/definedness.h"
#include "mockdriver/host/system.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

/// Leaves room to count up without coming round to 0.
StorageId firstStorageId() {
  return host::randomNumber() >> 1;
}

} // namespace

Memory::Memory(Core& core)
    : core(core), addresses(!core.topology.quirks.reuseAddresses), residency(core), lastStorage_(firstStorageId()) {}

std::shared_ptr<Storage> Memory::newStorage() {
  return std::make_shared<Storage>(core, ++lastStorage_);
}

Allocation& Memory::allocate(const AllocationRequest& request, const Origin& origin) {
  auto record = std::make_shared<Allocation>(*this, origin, request.context, request.type, request.device);
  Allocation& allocation = *record;
  Storage& storage = *(allocation.storage = newStorage());
  storage.mayHoldData = allocation.hostCanAccess();
  const bool defersBacking = request.device && core.topology.defersBacking(request.device->card.index);
  if (request.device)
    storage.promise(*request.device, request.size);
  if (!defersBacking)
    storage.back();
  place(std::move(record), request.size, request.alignment);
  if (core.options.strict && &origin == &origins::allocated && !allocation.hostCanAccess())
    storage.definedness = std::make_shared<base::Definedness>(
        allocation.backing, request.size, base::Origin::of(base::Origin::Kind::Allocation, allocation.serial));

  const Card* card = allocation.owner();
  if (card && defersBacking &&
      core.ledger.ownBytesInUse(card->index) + core.ledger.ownBytesPromised(card->index) >
          card->properties->memory * card->properties->tiles)
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("an allocation fits on {} only because its backing is deferred", card->name),
                 .memory = &allocation,
                 .hint = "residency or a submission will run out of device memory instead"});
  return allocation;
}

void Memory::place(std::shared_ptr<Allocation> allocation, uint64_t size, uint64_t alignment) {
  if (!addresses.place(std::move(allocation), size, alignment))
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
}

void Memory::free(Allocation& allocation) {
  ZESIM_ASSERT(!allocation.freed);
  allocation.freed = true;
  allocation.freedAt = here();
  if (allocation.origin.ownsBytes && allocation.storage->file && !allocation.inherited)
    exports.withdraw(*allocation.storage->file);
  if (!allocation.isPinned()) // never a mapping, whose pins are on its reservation
    release(allocation);
}

void Memory::release(Allocation& allocation) {
  residency.dropEverywhere(allocation);
  if (allocation.origin.ownsBytes)
    allocation.storage->refund();
  else if (allocation.storage)
    std::erase(allocation.storage->aliases, &allocation);
  if (allocation.isMapping()) // its storage stays for the accesses of pending commands
    return;
  addresses.release(allocation);
  allocation.storage.reset();
}

void Memory::share(Allocation& allocation) {
  if (allocation.storage->file)
    return;
  allocation.storage->share(allocation);
  remember(allocation.storage);
  core.observer->shared(*allocation.storage);
}

std::shared_ptr<Storage> Memory::storageIn(std::shared_ptr<host::SharedFile> file) {
  const StorageId id = file->header().storage;
  if (const auto known = shared_.find(id); known != shared_.end() && !known->second.expired())
    return known->second.lock();
  auto storage = std::make_shared<Storage>(core, id);
  storage->borrow(std::move(file));
  remember(storage);
  return storage;
}

void Memory::remember(const std::shared_ptr<Storage>& storage) {
  if (shared_.size() == shared_.bucket_count()) // before the table grows
    std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
  shared_[storage->id] = storage;
}

Allocation* Memory::near(uintptr_t address) const {
  Allocation* allocation = addresses.near(address);
  return allocation ? &viewAt(*allocation, address) : nullptr;
}

Allocation* Memory::find(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  Allocation* allocation = near(address);
  const bool holds =
      allocation && !allocation->freed && !allocation->isReservation() && allocation->range.contains(address);
  return holds ? allocation : nullptr;
}

std::vector<Allocation*> Memory::liveAllocations() const {
  std::vector<Allocation*> live = addresses.allocations();
  std::erase_if(live, [](const Allocation* allocation) { return allocation->freed; });
  std::ranges::sort(live, {}, &Allocation::serial);
  return live;
}

bool Memory::isImportedHostRange(Range range) const {
  return std::ranges::any_of(importedHostRanges, [&](Range imported) { return imported.covers(range); });
}

std::vector<Range>::const_iterator Memory::findImport(uintptr_t address) const {
  return std::ranges::find_if(importedHostRanges, [&](Range imported) { return imported.contains(address); });
}

void Memory::forked() {
  lastStorage_ = firstStorageId();
  for (Allocation* allocation : liveAllocations()) {
    allocation->inherited = true;
    if (allocation->storage && !allocation->storage->file) // the child has a copy, not the parent's bytes
      allocation->storage->id = ++lastStorage_;
  }
  exports.forked();
}

} // namespace zesim::model
