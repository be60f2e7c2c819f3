#include "mockdriver/model/memory/address_space.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace zesim::model {
namespace {

constexpr uint64_t minGap = hostPageSize;
constexpr uint64_t firstChunk = 64 * MiB, largestChunk = 4 * GiB;
constexpr uint64_t largestRequest = uint64_t{1} << 46;
constexpr size_t quarantinedSlots = 2048;
constexpr uint64_t quarantinedAddressSpace = 16 * GiB;
/// Smaller allocations keep their pages when freed: the system call would cost more than everything else in a free.
constexpr uint64_t smallestReturned = 32 * KiB;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Four sizes to each power of two, so that released slots fit later requests.
uint64_t slotSizeFor(uint64_t bytes) {
  return roundUp(bytes, std::max(AddressSpace::granule, std::bit_floor(bytes) / 4));
}

/// Maps `size` bytes at a granule boundary.
std::byte* reserve(uint64_t size, int protection) {
  constexpr uint64_t slack = AddressSpace::granule;
  void* mapped = mmap(nullptr, size + slack, protection, anonymous, -1, 0);
  if (mapped == MAP_FAILED)
    return nullptr;
  auto* start = static_cast<std::byte*>(mapped);
  const uint64_t head = -reinterpret_cast<uintptr_t>(start) % slack;
  if (head != 0)
    munmap(start, head);
  munmap(start + head + size, slack - head);
  return start + head;
}

} // namespace

void discardPages(const Allocation& allocation) {
  madvise(allocation.backing, roundUp(allocation.range.size(), hostPageSize), MADV_DONTNEED);
}

void remap(void* address, uint64_t size, int protection, int fd, uint64_t offset) {
  const int flags = MAP_FIXED | (fd < 0 ? anonymous : MAP_SHARED);
  if (mmap(address, size, protection, flags, fd, static_cast<off_t>(offset)) == MAP_FAILED)
    throw std::bad_alloc();
}

AddressSpace::~AddressSpace() {
  for (const auto& chunk : chunks_) {
    munmap(chunk->backing, chunk->range.size());
    if (chunk->onDevice)
      munmap(reinterpret_cast<void*>(chunk->range.begin), chunk->range.size());
  }
}

AddressSpace::Chunk* AddressSpace::reserveChunk(uint64_t size, bool onDevice) {
  std::byte* backing = reserve(size, PROT_READ | PROT_WRITE);
  if (!backing)
    return nullptr;
  std::byte* addresses = onDevice ? reserve(size, PROT_NONE) : backing;
  if (!addresses) {
    munmap(backing, size);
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
                                        .backing = chunk->backing + offset,
                                        .onDevice = onDevice});
  if (chunk != current)
    chunk->only = &slot;
  else
    chunk->slots.resize(chunk->slots.size() + size / granule, &slot);
  return &slot;
}

bool AddressSpace::place(const std::shared_ptr<Allocation>& allocation, uint64_t size, uint64_t alignment) {
  if (size > largestRequest || alignment > largestRequest)
    return false;
  alignment = std::max(alignment, granule);
  const bool onDevice = !allocation->hostCanAccess();
  const uint64_t slotSize = slotSizeFor(size + (alignment - granule) + minGap);

  Slot* slot = nullptr;
  if (std::vector<Slot*>& reusable = arenas_[onDevice].reusable[slotSize]; !reusable.empty()) {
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
  slot->allocation = allocation;
  return true;
}

void AddressSpace::release(Allocation& allocation) {
  const uint64_t pages = roundUp(allocation.range.size(), hostPageSize);
  if (allocation.file)
    remap(allocation.backing, pages, PROT_READ | PROT_WRITE);
  else if (pages >= smallestReturned && (allocation.touched || allocation.hostCanAccess()))
    discardPages(allocation);
  allocation.file.reset();

  quarantine_.push_back(slotOf(allocation.range.begin));
  quarantinedBytes_ += quarantine_.back()->range.size();
  while (quarantine_.size() > quarantinedSlots ||
         (quarantinedBytes_ > quarantinedAddressSpace && quarantine_.size() > 1)) {
    Slot* oldest = quarantine_.front();
    quarantine_.pop_front();
    quarantinedBytes_ -= oldest->range.size();
    arenas_[oldest->onDevice].reusable[oldest->range.size()].push_back(oldest);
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
