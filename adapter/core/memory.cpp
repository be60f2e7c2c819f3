#include "adapter/core/memory.h"

#include "adapter/core/context.h"
#include "adapter/core/error.h"

#include <algorithm>
#include <bit>

namespace zesim::adapter {
namespace {

/// The entry of a map by base address whose range holds the pointer, or the end.
template <class Map>
auto entryAround(Map& map, const void* pointer) {
  const auto* address = static_cast<const std::byte*>(pointer);
  auto entry = map.upper_bound(address);
  if (entry == map.begin())
    return map.end();
  --entry;
  return static_cast<size_t>(address - entry->first) < entry->second.size ? entry : map.end();
}

} // namespace

/// The driver's first device sets the limit for host memory.
const Device& Memory::deviceWithLimit(const Device* device) const {
  return device ? *device : *context_.platform().devices().front();
}

size_t Memory::allocationLimit(const Device* device) const {
  return deviceWithLimit(device).allocationLimit();
}

void* Memory::allocate(const MemoryRequest& request) {
  try {
    return allocateOnce(request);
  } catch (const Error& error) {
    if (!error.isExhaustion() || !context_.poolCache().hasCached())
      throw;
  }
  context_.poolCache().trimKnownIdle();
  return allocateOnce(request);
}

void* Memory::allocateOnce(const MemoryRequest& request) {
  require(request.size > 0, Status::InvalidUsmSize, "the size of an allocation must not be zero");
  require(request.alignment == 0 || std::has_single_bit(request.alignment), Status::InvalidValue,
          "an alignment must be zero or a power of two");
  require((request.kind == MemoryKind::Host) == !request.device, Status::InvalidDevice,
          "device and shared memory need a device, and host memory has none");
  if (request.device)
    context_.requireDevice(*request.device);
  require(!request.pool || &request.pool->context() == &context_, Status::InvalidContext,
          "the pool belongs to another context");

  const size_t largestBlock = allocationLimit(request.device);
  require(request.size <= largestBlock, Status::InvalidUsmSize,
          "the size is above the device's limit for one allocation");

  const PoolLimits limits = request.pool ? request.pool->limits() : PoolLimits{};
  const bool pooled = context_.adapter().options().pooling && request.kind != MemoryKind::Shared &&
                      request.exportAs == 0 && request.size <= limits.largestPooled &&
                      request.alignment <= largestPooledAlignment;
  if (pooled) {
    const size_t pieceSize = std::bit_ceil(std::max({request.size, request.alignment, smallestPiece}));
    if (const size_t slabSize = std::max(pieceSize, limits.smallestSlab); slabSize <= largestBlock) {
      const std::lock_guard lock(mutex_);
      freeRetired();
      return allocatePiece(request, pieceSize, slabSize);
    }
  }

  const std::lock_guard lock(mutex_);
  freeRetired();
  Block& block = addBlock(request, request.size, request.alignment);
  block.requested = {request.size};
  return block.base;
}

void* Memory::allocatePiece(const MemoryRequest& request, size_t pieceSize, size_t slabSize) {
  const Shelf shelf{request.pool, request.device, pieceSize};
  std::vector<Block*>& slabs = slabsWithRoom_[shelf];
  if (slabs.empty()) {
    Block& slab = addBlock(request, slabSize, std::min(pieceSize, largestPooledAlignment));
    slab.shelf = shelf;
    slab.pooled = true;
    slab.requested.resize(slabSize / pieceSize);
    slab.freePieces.resize(slab.requested.size());
    // Descending, so that pieces are handed out in address order.
    std::ranges::generate(slab.freePieces,
                          [next = static_cast<uint32_t>(slab.requested.size())]() mutable { return --next; });
    slabs.push_back(&slab);
    keptBytes_ += slab.size;
  }

  Block& slab = *slabs.back();
  if (slab.empty())
    keptBytes_ -= slab.size;
  const uint32_t piece = slab.freePieces.back();
  slab.freePieces.pop_back();
  slab.requested[piece] = request.size;
  if (slab.freePieces.empty())
    slabs.pop_back();
  return slab.base + piece * pieceSize;
}

Memory::Block& Memory::addBlock(const MemoryRequest& request, size_t size, size_t alignment) {
  if (!blockingFree_.has_value())
    blockingFree_ = context_.platform().hasExtension(ZE_MEMORY_FREE_POLICIES_EXT_NAME);
  void* base = nullptr;
  try {
    base = allocateFromDriver(request, size, alignment);
  } catch (const Error& error) {
    if (!error.isExhaustion() || keptBytes_ == 0)
      throw;
    releaseEmptySlabs();
    base = allocateFromDriver(request, size, alignment);
  }
  auto* start = static_cast<std::byte*>(base);
  return blocks_[start] = {
             .kind = request.kind, .shelf = {request.pool, request.device, size}, .base = start, .size = size};
}

void* Memory::allocateFromDriver(const MemoryRequest& request, size_t size, size_t alignment) {
  const Driver& ze = context_.ze();
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{.stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
                                                        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const void* ifLarge = size > deviceWithLimit(request.device).properties().maxMemAllocSize ? &relaxed : nullptr;
  const ze_external_memory_export_desc_t exported{
      .stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, .pNext = ifLarge, .flags = request.exportAs};
  const ze_host_mem_alloc_desc_t onHost{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                        .pNext = request.device ? nullptr : ifLarge};
  const ze_device_mem_alloc_desc_t onDevice{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
                                            .pNext = request.exportAs != 0 ? &exported : ifLarge};
  void* base = nullptr;
  switch (request.kind) {
  case MemoryKind::Host:
    ZESIM_CALL(ze, zeMemAllocHost, context_.handle(), &onHost, size, alignment, &base);
    break;
  case MemoryKind::Shared:
    ZESIM_CALL(ze, zeMemAllocShared, context_.handle(), &onDevice, &onHost, size, alignment, request.device->handle(),
               &base);
    break;
  case MemoryKind::Device:
    ZESIM_CALL(ze, zeMemAllocDevice, context_.handle(), &onDevice, size, alignment, request.device->handle(), &base);
    try {
      context_.platform().residency().admit({&context_, request.device, base, size});
    } catch (...) {
      ZESIM_CALL_OR_WARN(context_.adapter(), zeMemFree, context_.handle(), base);
      throw;
    }
    break;
  }
  return base;
}

ze_result_t Memory::freeToDriver(void* base) const {
  context_.platform().residency().forget(base);
  if (!*blockingFree_)
    return context_.ze().zeMemFree(context_.handle(), base);
  const ze_memory_free_ext_desc_t description{.stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                              .freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE};
  return context_.ze().zeMemFreeExt(context_.handle(), &description, base);
}

void Memory::free(void* pointer) {
  if (freeAfter(pointer, context_.queues().outstanding()))
    context_.queues().finish();
}

bool Memory::freeAfter(void* pointer, std::vector<Milestone> milestones) {
  std::unique_lock lock(mutex_);
  Block* block = blockAround(pointer);
  if (!block) {
    lock.unlock();
    const std::optional<Allocation> foreign = findForeign(pointer);
    require(foreign && foreign->base == pointer, Status::InvalidValue,
            "the pointer is not an allocation of this context, or was freed before");
    ZESIM_CALL(context_.ze(), zeMemFree, context_.handle(), pointer);
    return false;
  }
  const auto offset = static_cast<size_t>(static_cast<std::byte*>(pointer) - block->base);
  const size_t piece = offset / block->shelf.pieceSize;
  require(offset % block->shelf.pieceSize == 0 && piece < block->requested.size() && block->requested[piece] != 0,
          Status::InvalidValue, "the pointer is not the start of an allocation, or was freed before");
  if (!block->pooled) {
    freeUnpooled(*block, lock);
    return false;
  }
  block->requested[piece] = 0;
  if (milestones.empty()) {
    freePiece(*block, piece);
  } else {
    retiring_.push_back({block, piece, std::move(milestones)});
    retiringBytes_ += block->shelf.pieceSize;
  }
  freeRetired();
  return retiringBytes_ > retiringBytesLimit;
}

void Memory::freeRetired() {
  while (!retiring_.empty() && std::ranges::all_of(retiring_.front().until, &Milestone::isPassed)) {
    retiringBytes_ -= retiring_.front().slab->shelf.pieceSize;
    freePiece(*retiring_.front().slab, retiring_.front().piece);
    retiring_.pop_front();
  }
}

bool Memory::hasRetiring() {
  const std::lock_guard lock(mutex_);
  return !retiring_.empty();
}

int Memory::exportedFile(const void* pointer, ze_external_memory_type_flags_t type) const {
  ze_external_memory_export_fd_t file{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, .flags = type, .fd = -1};
  ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, .pNext = &file};
  ZESIM_CALL(context_.ze(), zeMemGetAllocProperties, context_.handle(), pointer, &properties, nullptr);
  require(file.fd >= 0, Status::InvalidValue, "the pointer is not of memory that can be exported");
  return file.fd;
}

void Memory::freeOrWarn(void* pointer) noexcept {
  try {
    freeAfter(pointer, {});
  } catch (const std::exception& error) {
    context_.adapter().warn(error.what());
  }
}

void Memory::freePiece(Block& block, size_t piece) {
  if (block.freePieces.empty())
    slabsWithRoom_[block.shelf].push_back(&block);
  block.freePieces.push_back(static_cast<uint32_t>(piece));
  if (!block.empty())
    return;
  keptBytes_ += block.size;
  if (keptBytes_ > keptBytesLimit)
    releaseEmptySlab(block);
}

void Memory::freeUnpooled(Block& block, std::unique_lock<std::mutex>& lock) {
  // The free may wait for the device, so other threads are let in meanwhile.
  auto entry = blocks_.extract(block.base);
  lock.unlock();
  const ze_result_t result = freeToDriver(block.base);
  if (result == ZE_RESULT_SUCCESS)
    return;
  lock.lock();
  blocks_.insert(std::move(entry));
  if (block.kind == MemoryKind::Device)
    context_.platform().residency().admit({&context_, block.shelf.device, block.base, block.size});
  fail(result, "zeMemFree");
}

void Memory::releaseEmptySlab(Block& block) noexcept {
  std::byte* base = block.base;
  context_.adapter().warnIfFailed(freeToDriver(base), "zeMemFree");
  keptBytes_ -= block.size;
  std::erase(slabsWithRoom_[block.shelf], &block);
  blocks_.erase(base);
}

void Memory::releaseEmptySlabs() noexcept {
  for (auto entry = blocks_.begin(); entry != blocks_.end();) {
    Block& block = (entry++)->second;
    if (block.pooled && block.empty())
      releaseEmptySlab(block);
  }
}

void Memory::dissolve(const UsmPool& pool) noexcept {
  const std::lock_guard lock(mutex_);
  freeRetired();
  for (auto entry = blocks_.begin(); entry != blocks_.end();) {
    Block& block = (entry++)->second;
    if (block.shelf.pool != &pool)
      continue;
    if (block.pooled && block.empty()) {
      releaseEmptySlab(block);
      continue;
    }
    block.shelf.pool = nullptr;
    if (!block.freePieces.empty())
      slabsWithRoom_[block.shelf].push_back(&block);
  }
  std::erase_if(slabsWithRoom_, [&](const auto& entry) { return entry.first.pool == &pool; });
}

void Memory::freeAll() noexcept {
  for (auto& [base, block] : blocks_)
    context_.adapter().warnIfFailed(freeToDriver(block.base), "zeMemFree");
  for (auto& [base, mapping] : mappings_)
    context_.platform().residency().forget(base);
}

Memory::Block* Memory::blockAround(const void* pointer) {
  const auto entry = entryAround(blocks_, pointer);
  return entry == blocks_.end() ? nullptr : &entry->second;
}

std::optional<Allocation> Memory::find(const void* pointer) {
  {
    const std::lock_guard lock(mutex_);
    if (const Block* block = blockAround(pointer)) {
      const Shelf& shelf = block->shelf;
      const size_t piece = static_cast<size_t>(static_cast<const std::byte*>(pointer) - block->base) / shelf.pieceSize;
      if (piece >= block->requested.size() || block->requested[piece] == 0)
        return std::nullopt;
      return Allocation{block->kind, shelf.device, block->base + piece * shelf.pieceSize, block->requested[piece],
                        shelf.pool};
    }
    if (const auto entry = entryAround(mappings_, pointer); entry != mappings_.end())
      return entry->second;
  }
  return findForeign(pointer);
}

std::optional<Allocation> Memory::findForeign(const void* pointer) {
  if (!context_.mayHoldForeignMemory())
    return std::nullopt;
  ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t device = nullptr;
  ZESIM_CALL(context_.ze(), zeMemGetAllocProperties, context_.handle(), pointer, &properties, &device);
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN)
    return std::nullopt;

  Allocation allocation{.kind = MemoryKind::Host};
  if (properties.type == ZE_MEMORY_TYPE_DEVICE || properties.type == ZE_MEMORY_TYPE_SHARED) {
    allocation.kind = properties.type == ZE_MEMORY_TYPE_DEVICE ? MemoryKind::Device : MemoryKind::Shared;
    allocation.device = device ? context_.platform().findDevice(device) : nullptr;
  }
  ZESIM_CALL(context_.ze(), zeMemGetAddressRange, context_.handle(), pointer, &allocation.base, &allocation.size);
  return allocation;
}

Device* Memory::ownerOf(const void* pointer) {
  if (!context_.spansCards())
    return nullptr;
  const std::optional<Allocation> allocation = find(pointer);
  return allocation ? allocation->device : nullptr;
}

void Memory::addMapping(void* base, size_t size, Device& owner) {
  const std::lock_guard lock(mutex_);
  context_.platform().residency().admit({&context_, &owner, base, size});
  mappings_[static_cast<std::byte*>(base)] = {MemoryKind::Device, &owner, base, size, nullptr, true};
}

std::vector<Allocation> Memory::removeMappings(const void* base, size_t size) {
  const std::lock_guard lock(mutex_);
  const auto* start = static_cast<const std::byte*>(base);
  auto entry = mappings_.lower_bound(start);
  std::vector<Allocation> removed;
  while (entry != mappings_.end() && static_cast<size_t>(entry->first - start) < size) {
    context_.platform().residency().forget(entry->first);
    removed.push_back(entry->second);
    entry = mappings_.erase(entry);
  }
  return removed;
}

UsmPool::UsmPool(Context& context, PoolLimits limits, bool zeroed)
    : Object(context.dispatch()), context_(context), keptContext_(context), limits_(limits), zeroed_(zeroed) {
  // Beyond this, rounding up to a power of two could pass the device's limit, and a slab's records grow large.
  constexpr size_t largestSlab = 256 * MiB;
  limits_.largestPooled = std::min(limits.largestPooled, largestSlab);
  limits_.smallestSlab = std::bit_ceil(std::min(limits.smallestSlab, largestSlab));
}

UsmPool::UsmPool(Context& context, OwnedByContext /*unused*/) : Object(context.dispatch()), context_(context) {}

UsmPool::~UsmPool() {
  context_.poolCache().dissolve(*this);
  context_.memory().dissolve(*this);
}

} // namespace zesim::adapter
