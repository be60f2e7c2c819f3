#pragma once

#include "adapter/core/memory.h"

#include <list>
#include <span>

namespace zesim::adapter {

class Event;

/// In bytes, of a pool's memory that is allocated and freed in the order of a queue.
struct PoolUsage {
  size_t reserved() const { return used + cached; }

  size_t used = 0;
  size_t cached = 0; ///< freed, and kept for reuse
  size_t mostUsed = 0, mostReserved = 0;
  size_t releaseThreshold = 0; ///< idle memory is given up while more than this is reserved
  size_t maximumSize = 0;      ///< a hint, which is only kept for the program
};

/// The memory of one context that is allocated and freed by commands. What a queued command frees is reused by
/// allocations that are ordered after it, and goes back to Memory once it is idle. Thread-safe.
class PoolCache {
public:
  explicit PoolCache(Context& context) : context_(context) {}

  /// It lives as long as the context.
  UsmPool& defaultPool(Device& device);
  /// The pool for allocations that name none.
  UsmPool& currentPool(Device& device);
  void setCurrentPool(Device& device, UsmPool& pool);

  /// Cached memory for an allocation on the queue that waits for `after`, or null.
  void* reuse(const MemoryRequest& request, Queue& queue, std::span<Event* const> after);
  /// Counts new memory as in use.
  void adopt(void* pointer, const MemoryRequest& request);
  /// Takes an allocation that is free from the milestone on. Throws InvalidValue if it has it already.
  void put(const Allocation& allocation, Milestone freed, bool inOrder);
  /// Call before memory is freed at once. Throws InvalidValue if it is in the cache.
  void forget(void* pointer);

  /// Frees idle memory beyond the pools' thresholds.
  void releaseSurplus();
  /// Frees idle memory while the pool has more than `keep` bytes reserved.
  void trim(const UsmPool& pool, size_t keep);
  /// Frees all idle memory.
  void trimAll();
  /// Likewise, but asks no queue how far it is, so the caller may hold the lock of one.
  void trimKnownIdle();
  bool hasCached() const { return cachedCount_ != 0; }

  PoolUsage usage(const UsmPool& pool);
  void setUsage(const UsmPool& pool, size_t PoolUsage::* field, size_t bytes);

  /// What the pool still has is nobody's from now on.
  void dissolve(const UsmPool& pool) noexcept;
  /// Destroys the default pools.
  void close() noexcept;

private:
  struct Cached;
  using Shape = std::tuple<MemoryKind, const Device*, size_t>;
  using ByShape = std::multimap<Shape, std::list<Cached>::iterator>;
  struct Cached {
    void* pointer = nullptr;
    size_t size = 0;
    Milestone freed;
    bool inOrder = false; ///< the queue of the free
    ByShape::iterator place;
  };
  struct Shelf {
    PoolUsage usage;
    std::list<Cached> byAge;
    ByShape byShape;
  };
  struct Known {
    const UsmPool* pool = nullptr;
    size_t size = 0;
    bool isCached = false;
  };

  static bool precedes(const Cached& cached, Queue& queue, std::span<Event* const> after);
  void markUsed(void* pointer, const UsmPool* pool, size_t size);
  void uncache(Shelf& shelf, std::list<Cached>::iterator cached);
  /// Gives the bytes that a pool may keep.
  using Keep = std::function<size_t(const UsmPool*, const PoolUsage&)>;
  /// Unless `thorough`, a pool is left at its oldest memory that is not idle.
  void release(const Keep& keep, bool thorough);
  void releaseKnownIdle(const Keep& keep, bool thorough);

  Context& context_;
  std::atomic<size_t> knownCount_{0}, cachedCount_{0}; ///< so that programs without such memory take no lock
  std::mutex mutex_;                                   ///< guards the rest; no other lock is taken under it
  std::map<const UsmPool*, Shelf> shelves_;
  std::map<const void*, Known> known_;
  std::map<const Device*, UsmPool*> currentPools_;
  std::map<const Device*, std::unique_ptr<UsmPool>> defaultPools_;
};

} // namespace zesim::adapter
