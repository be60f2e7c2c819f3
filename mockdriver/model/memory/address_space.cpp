#include "mockdriver/model/memory/address_space.h"

#include <algorithm>
#include <bit>

namespace zesim::model {
namespace {

using base::roundUp;

constexpr uint64_t minGap = host::pageSize;
constexpr uint64_t firstChunk = 64 * MiB, largestChunk = 4 * GiB;
constexpr uint64_t largestRequest = uint64_t{1} << 46;
constexpr size_t quarantinedSlots = 2048;
constexpr uint64_t quarantinedAddressSpace = 16 * GiB;
/// Smaller allocations keep their pages when freed: the system call would cost more than everything else in a free.
constexpr uint64_t smallestReturned = 32 * KiB;

/// Four sizes to each power of two, so that released slots fit later requests.
uint64_t slotSizeFor(uint64_t bytes) {
  return roundUp(bytes, std::max(AddressSpace::granule, std::bit_floor(bytes) / 4));
}

/// A small number for each result of slotSizeFor.
size_t classOf(uint64_t slotSize) {
  const uint64_t granules = slotSize / AddressSpace::granule;
  const auto doublings = static_cast<size_t>(std::bit_width(granules / 8));
  return doublings * 4 + (granules >> doublings);
}

} // namespace

AddressSpace::~AddressSpace() {
  for (const auto& chunk : chunks_) {
    host::releasePages(chunk->backing, chunk->range.size());
    if (chunk->onDevice)
      host::releasePages(reinterpret_cast<void*>(chunk->range.begin), chunk->range.size());
  }
}

AddressSpace::Chunk* AddressSpace::reserveChunk(uint64_t size, bool onDevice) {
  std::byte* backing = host::reservePages(size, granule, Permission::ReadWrite);
  if (!backing)
    return nullptr;
  std::byte* addresses = onDevice ? host::reservePages(size, granule, Permission::None) : backing;
  if (!addresses) {
    host::releasePages(backing, size);
    return nullptr;
  }
  auto chunk = std::make_unique<Chunk>(
      Chunk{.range = rangeAt(addresses, size), .backing = backing, .onDevice = onDevice, .older = newest_.load()});
  newest_.store(chunk.get());
  const auto after = std::ranges::upper_bound(chunks_, chunk->range.begin, {},
                                              [](const std::unique_ptr<Chunk>& other) { return other->range.begin; });
  return chunks_.insert(after, std::move(chunk))->get();
}

AddressSpace::Slot* AddressSpace::carve(uint64_t size, bool onDevice) {
  Chunk*& current = arenas_[onDevice].current;
  Chunk* chunk = current;
  if (!chunk || chunk->room() < size) {
    const uint64_t usual = current ? std::min(current->range.size() * 4, largestChunk) : firstChunk;
    chunk = reserveChunk(std::max(size, usual), onDevice);
    if (!chunk)
      return nullptr;
    if (size < usual)
      current = chunk;
  }
  const uint64_t offset = chunk->slots.size() * granule;
  Slot& slot = slots_.emplace_back(Slot{.range = {chunk->range.begin + offset, chunk->range.begin + offset + size},
                                        .backing = chunk->backing + offset});
  if (chunk != current)
    chunk->only = &slot;
  else
    chunk->slots.resize(chunk->slots.size() + size / granule, &slot);
  return &slot;
}

bool AddressSpace::place(std::shared_ptr<Allocation> allocation, uint64_t size, uint64_t alignment) {
  if (size > largestRequest || alignment > largestRequest)
    return false;
  alignment = std::bit_ceil(std::max(alignment, granule));
  const bool onDevice = !allocation->hostCanAccess();
  const uint64_t slotSize = slotSizeFor(size + (alignment - granule) + minGap);

  Slot* slot = nullptr;
  std::vector<Slot*>& reusable = arenas_[onDevice].reusable.at(classOf(slotSize));
  if (!reusable.empty()) {
    slot = reusable.back();
    reusable.pop_back();
  } else {
    slot = carve(slotSize, onDevice);
  }
  if (!slot)
    return false;

  const uintptr_t begin = roundUp(slot->range.begin, alignment);
  allocation->range = {begin, begin + size};
  allocation->backing = slot->backing + (begin - slot->range.begin);
  slot->reusable = &reusable;
  slot->allocation = std::move(allocation);
  return true;
}

void AddressSpace::release(Allocation& allocation) {
  const uint64_t pages = roundUp(allocation.range.size(), host::pageSize);
  if (const Storage* storage = allocation.storage.get(); storage && storage->file) {
    if (!host::resetPages(allocation.backing, pages, Permission::ReadWrite))
      return; // the slot still leads to the file, so it is never used again
  } else if (storage && storage->mayHoldData && pages >= smallestReturned) {
    host::discardPages(allocation.backing, pages);
  }

  quarantine_.push_back(slotOf(allocation.range.begin));
  quarantinedBytes_ += quarantine_.back()->range.size();
  while (quarantine_.size() > (quarantines_ ? quarantinedSlots : 0) ||
         (quarantinedBytes_ > quarantinedAddressSpace && quarantine_.size() > 1)) {
    Slot* oldest = quarantine_.front();
    quarantine_.pop_front();
    quarantinedBytes_ -= oldest->range.size();
    oldest->reusable->push_back(oldest);
  }
}

const AddressSpace::Chunk* AddressSpace::chunkOf(uintptr_t address) const {
  const auto found = std::ranges::upper_bound(chunks_, address, {},
                                              [](const std::unique_ptr<Chunk>& chunk) { return chunk->range.end; });
  return found != chunks_.end() && (*found)->range.contains(address) ? found->get() : nullptr;
}

AddressSpace::Slot* AddressSpace::slotOf(uintptr_t address) const {
  const Chunk* chunk = chunkOf(address);
  if (!chunk)
    return nullptr;
  if (chunk->only)
    return chunk->only;
  const size_t index = (address - chunk->range.begin) / granule;
  return index < chunk->slots.size() ? chunk->slots[index] : nullptr;
}

Allocation* AddressSpace::near(uintptr_t address) const {
  const Slot* slot = slotOf(address);
  return slot ? slot->allocation.get() : nullptr;
}

bool AddressSpace::overlaps(Range range) const {
  const auto found = std::ranges::upper_bound(chunks_, range.begin, {},
                                              [](const std::unique_ptr<Chunk>& chunk) { return chunk->range.end; });
  return found != chunks_.end() && (*found)->range.overlaps(range);
}

bool AddressSpace::isDeviceAddress(uintptr_t address) const {
  for (const Chunk* chunk = newest_.load(); chunk; chunk = chunk->older)
    if (chunk->range.contains(address))
      return chunk->onDevice;
  return false;
}

std::vector<Allocation*> AddressSpace::allocations() const {
  std::vector<Allocation*> all;
  all.reserve(slots_.size());
  for (const Slot& slot : slots_)
    all.push_back(slot.allocation.get());
  return all;
}

} // namespace zesim::model
