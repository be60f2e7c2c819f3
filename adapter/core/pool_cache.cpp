#include "adapter/core/pool_cache.h"

#include "adapter/core/queue.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

/// Cached allocations of a fitting size that one request looks at.
constexpr size_t mostCandidates = 64;

void raisePeaks(PoolUsage& usage) {
  usage.mostUsed = std::max(usage.mostUsed, usage.used);
  usage.mostReserved = std::max(usage.mostReserved, usage.reserved());
}

} // namespace

UsmPool& PoolCache::defaultPool(Device& device) {
  context_.requireDevice(device);
  const std::lock_guard lock(mutex_);
  std::unique_ptr<UsmPool>& pool = defaultPools_[&device];
  if (!pool)
    pool = std::make_unique<UsmPool>(context_, UsmPool::OwnedByContext{});
  return *pool;
}

UsmPool& PoolCache::currentPool(Device& device) {
  UsmPool& usual = defaultPool(device);
  const std::lock_guard lock(mutex_);
  const auto chosen = currentPools_.find(&device);
  return chosen != currentPools_.end() ? *chosen->second : usual;
}

void PoolCache::setCurrentPool(Device& device, UsmPool& pool) {
  context_.requireDevice(device);
  require(&pool.context() == &context_, Status::InvalidContext, "the pool belongs to another context");
  const std::lock_guard lock(mutex_);
  currentPools_[&device] = &pool;
}

bool PoolCache::precedes(const Cached& cached, Queue& queue, std::span<Event* const> after) {
  const auto follows = [&](Event* event) {
    const Milestone& end = event->origin().end;
    return end.progress == cached.freed.progress &&
           (end.number == cached.freed.number || (cached.inOrder && end.number > cached.freed.number));
  };
  return cached.freed.isPassed() || (cached.inOrder && queue.latest().progress == cached.freed.progress) ||
         std::ranges::any_of(after, follows);
}

void* PoolCache::reuse(const MemoryRequest& request, Queue& queue, std::span<Event* const> after) {
  // Without pooling, an allocation has exact bounds.
  const size_t slack = context_.adapter().options().pooling ? std::min(request.size, SIZE_MAX - request.size) : 0;
  const std::lock_guard lock(mutex_);
  Shelf& shelf = shelves_[request.pool];
  auto candidate = shelf.byShape.lower_bound({request.kind, request.device, request.size});
  const auto end = shelf.byShape.upper_bound({request.kind, request.device, request.size + slack});
  for (size_t seen = 0; candidate != end && seen < mostCandidates; ++candidate, ++seen) {
    if (const auto cached = candidate->second; precedes(*cached, queue, after)) {
      void* pointer = cached->pointer;
      const size_t size = cached->size;
      uncache(shelf, cached);
      markUsed(pointer, request.pool, size);
      return pointer;
    }
  }
  return nullptr;
}

void PoolCache::markUsed(void* pointer, const UsmPool* pool, size_t size) {
  known_[pointer] = {pool, size};
  knownCount_ = known_.size();
  PoolUsage& usage = shelves_[pool].usage;
  usage.used += size;
  raisePeaks(usage);
}

void PoolCache::uncache(Shelf& shelf, std::list<Cached>::iterator cached) {
  known_.erase(cached->pointer);
  knownCount_ = known_.size();
  --cachedCount_;
  shelf.usage.cached -= cached->size;
  shelf.byShape.erase(cached->place);
  shelf.byAge.erase(cached);
}

void PoolCache::adopt(void* pointer, const MemoryRequest& request) {
  const std::lock_guard lock(mutex_);
  markUsed(pointer, request.pool, request.size);
}

void PoolCache::put(const Allocation& allocation, Milestone freed, bool inOrder) {
  const std::lock_guard lock(mutex_);
  if (!known_.contains(allocation.base))
    markUsed(allocation.base, allocation.pool, allocation.size);
  Known& known = known_.at(allocation.base);
  require(!std::exchange(known.isCached, true), Status::InvalidValue, "the memory was freed before");
  Shelf& shelf = shelves_[known.pool];
  shelf.usage.used -= known.size;
  shelf.usage.cached += known.size;
  const auto cached = shelf.byAge.insert(shelf.byAge.end(), {allocation.base, known.size, std::move(freed), inOrder});
  cached->place = shelf.byShape.emplace(Shape{allocation.kind, allocation.device, known.size}, cached);
  ++cachedCount_;
}

void PoolCache::forget(void* pointer) {
  if (knownCount_ == 0)
    return;
  const std::lock_guard lock(mutex_);
  const auto known = known_.find(pointer);
  if (known == known_.end())
    return;
  require(!known->second.isCached, Status::InvalidValue, "the memory was freed before");
  shelves_[known->second.pool].usage.used -= known->second.size;
  known_.erase(known);
  knownCount_ = known_.size();
}

void PoolCache::release(const Keep& keep, bool thorough) {
  if (!hasCached())
    return;
  context_.queues().outstanding(); // brings their progress up to date
  releaseKnownIdle(keep, thorough);
}

void PoolCache::releaseKnownIdle(const Keep& keep, bool thorough) {
  std::vector<void*> idle;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [pool, shelf] : shelves_) {
      const size_t kept = keep(pool, shelf.usage);
      for (auto next = shelf.byAge.begin(); next != shelf.byAge.end() && shelf.usage.reserved() > kept;) {
        const auto cached = next++;
        if (cached->freed.isPassed()) {
          idle.push_back(cached->pointer);
          uncache(shelf, cached);
        } else if (!thorough) {
          break;
        }
      }
    }
  }
  for (void* pointer : idle)
    context_.memory().freeOrWarn(pointer);
}

void PoolCache::releaseSurplus() {
  release([](const UsmPool*, const PoolUsage& usage) { return usage.releaseThreshold; }, false);
}

void PoolCache::trim(const UsmPool& pool, size_t keep) {
  release([&](const UsmPool* each, const PoolUsage&) { return each == &pool ? keep : SIZE_MAX; }, true);
}

void PoolCache::trimAll() {
  release([](const UsmPool*, const PoolUsage&) { return size_t{0}; }, true);
}

void PoolCache::trimKnownIdle() {
  releaseKnownIdle([](const UsmPool*, const PoolUsage&) { return size_t{0}; }, true);
}

PoolUsage PoolCache::usage(const UsmPool& pool) {
  const std::lock_guard lock(mutex_);
  return shelves_[&pool].usage;
}

void PoolCache::setUsage(const UsmPool& pool, size_t PoolUsage::* field, size_t bytes) {
  const std::lock_guard lock(mutex_);
  PoolUsage& usage = shelves_[&pool].usage;
  usage.*field = bytes;
  raisePeaks(usage);
}

void PoolCache::dissolve(const UsmPool& pool) noexcept {
  trim(pool, 0);
  const std::lock_guard lock(mutex_);
  std::erase_if(currentPools_, [&](const auto& entry) { return entry.second == &pool; });
  auto entry = shelves_.extract(&pool);
  if (!entry)
    return;
  Shelf &orphans = shelves_[nullptr], &shelf = entry.mapped();
  orphans.usage.used += shelf.usage.used;
  orphans.usage.cached += shelf.usage.cached;
  orphans.byAge.splice(orphans.byAge.end(), shelf.byAge);
  orphans.byShape.merge(shelf.byShape);
  for (auto& [pointer, known] : known_)
    if (known.pool == &pool)
      known.pool = nullptr;
}

void PoolCache::close() noexcept {
  defaultPools_.clear();
}

} // namespace zesim::adapter
