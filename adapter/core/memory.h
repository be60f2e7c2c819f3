#pragma once

#include "adapter/core/error.h"
#include "adapter/core/object.h"
#include "adapter/core/queue_set.h"
#include "support/text.h"

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace zesim::adapter {

class Context;
class Device;
class UsmPool;

enum class MemoryKind { Host, Device, Shared };

struct MemoryRequest {
  MemoryKind kind = MemoryKind::Device;
  Device* device = nullptr; ///< null for host memory
  size_t size = 0;
  size_t alignment = 0;                         ///< zero or a power of two
  UsmPool* pool = nullptr;                      ///< null: the context's own
  ze_external_memory_type_flags_t exportAs = 0; ///< for device memory, which is then not pooled
};

/// A live allocation, as it was asked for.
struct Allocation {
  MemoryKind kind{};
  Device* device = nullptr;
  void* base = nullptr;
  size_t size = 0;
  UsmPool* pool = nullptr;
  bool isMapping = false; ///< of virtual memory, so another may follow with no gap
};

/// How a pool cuts up memory. A request is rounded up to a power of two, and a slab holds pieces of one size.
struct PoolLimits {
  size_t largestPooled = 2 * MiB;
  size_t smallestSlab = 64 * KiB;
};

/// The unified shared memory of one context. Host and device memory is pooled; shared memory is not, because it
/// migrates by whole pages. Thread-safe.
class Memory {
public:
  static constexpr size_t smallestPiece = 64;
  static constexpr size_t largestPooledAlignment = 64 * KiB;
  /// A slab that becomes empty is kept for reuse while the context's empty slabs stay within this.
  static constexpr size_t keptBytesLimit = 32 * MiB;
  /// Beyond this much in pieces that are freed but not yet idle, a free waits for the context's queues.
  static constexpr size_t retiringBytesLimit = 32 * MiB;

  explicit Memory(Context& context) : context_(context) {}

  /// The most that one allocation can have on the device, or on the host if that is null.
  size_t allocationLimit(const Device* device) const;
  /// If the driver is out of memory and there are empty slabs or idle pool memory, frees those and tries again.
  void* allocate(const MemoryRequest& request);
  /// Throws InvalidValue for a pointer that is not the start of an allocation. A pooled piece is not reused until the
  /// commands that the context's queues have now are complete. Call it with no lock held.
  void free(void* pointer);
  /// For memory that no command uses.
  void freeOrWarn(void* pointer) noexcept;
  bool hasRetiring();
  /// A file descriptor for memory that was allocated for export. It stays the driver's.
  int exportedFile(const void* pointer, ze_external_memory_type_flags_t type) const;

  /// The allocation around a pointer, or nothing for ordinary host memory.
  std::optional<Allocation> find(const void* pointer);
  /// The device that an accessor needs a link to, or null if there is none.
  Device* ownerOf(const void* pointer);

  /// Makes a range of virtual memory known while it is mapped, and resident like other device memory.
  void addMapping(void* base, size_t size, Device& owner);
  /// Returns those that started in the range.
  std::vector<Allocation> removeMappings(const void* base, size_t size);

  /// Frees the pool's empty slabs and hands the others to the context's own pool.
  void dissolve(const UsmPool& pool) noexcept;
  /// Frees everything, also what the program has not.
  void freeAll() noexcept;

private:
  struct Shelf {
    UsmPool* pool = nullptr;
    Device* device = nullptr;
    size_t pieceSize = 0;
    auto operator<=>(const Shelf&) const = default;
  };
  /// One allocation of the driver's: a slab, or a single piece that is not pooled.
  struct Block {
    MemoryKind kind{};
    Shelf shelf;
    std::byte* base = nullptr;
    size_t size = 0;
    bool pooled = false;
    std::vector<size_t> requested; ///< bytes asked for, by piece; zero if free
    std::vector<uint32_t> freePieces;

    bool empty() const { return freePieces.size() == requested.size(); }
  };

  struct Retiring {
    Block* slab;
    size_t piece;
    std::vector<Milestone> until;
  };

  const Device& deviceWithLimit(const Device* device) const;
  /// Returns whether too much is retiring.
  bool freeAfter(void* pointer, std::vector<Milestone> milestones);
  void freeRetired();
  void* allocateOnce(const MemoryRequest& request);
  void* allocatePiece(const MemoryRequest& request, size_t pieceSize, size_t slabSize);
  Block& addBlock(const MemoryRequest& request, size_t size, size_t alignment);
  void* allocateFromDriver(const MemoryRequest& request, size_t size, size_t alignment);
  ze_result_t freeToDriver(void* base) const;
  void freePiece(Block& block, size_t piece);
  void freeUnpooled(Block& block, std::unique_lock<std::mutex>& lock);
  void releaseEmptySlab(Block& block) noexcept;
  void releaseEmptySlabs() noexcept;
  Block* blockAround(const void* pointer);
  std::optional<Allocation> findForeign(const void* pointer);

  Context& context_;
  std::mutex mutex_;
  std::map<const std::byte*, Block> blocks_;
  std::map<Shelf, std::vector<Block*>> slabsWithRoom_;
  std::map<const std::byte*, Allocation> mappings_;
  std::deque<Retiring> retiring_; ///< oldest first
  size_t keptBytes_ = 0, retiringBytes_ = 0;
  std::optional<bool> blockingFree_; ///< whether the driver has it; known from the first allocation on
};

/// It keeps its allocations apart from others. One that the program made keeps its context alive.
class UsmPool : public Object {
public:
  UsmPool(Context& context, PoolLimits limits, bool zeroed = false);
  struct OwnedByContext {};
  UsmPool(Context& context, OwnedByContext);
  ~UsmPool();

  Context& context() const { return context_; }
  bool isOwnedByContext() const { return !keptContext_; }
  const PoolLimits& limits() const { return limits_; }
  /// Whether its allocations start as zeros.
  bool zeroed() const { return zeroed_; }

private:
  Context& context_;
  Ref<Context> keptContext_;
  PoolLimits limits_;
  bool zeroed_ = false;
};

} // namespace zesim::adapter
