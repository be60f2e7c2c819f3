#pragma once

#include "mockdriver/model/memory/allocation.h"
#include "support/text.h"

#include <array>
#include <atomic>
#include <deque>

namespace zesim::model {

/// Hands out addresses and finds the allocation at one in constant time.
///
/// Address space is reserved in chunks on demand and costs memory only where it is touched. A device chunk is
/// inaccessible to the host and has a second mapping for its bytes; a host chunk is its own backing. Each allocation
/// lies in a slot that ends with a gap, and a released slot waits in quarantine before it is used again.
class AddressSpace {
public:
  static constexpr uint64_t granule = 64 * KiB;

  /// Without quarantine, a released slot is the next to be used.
  explicit AddressSpace(bool quarantines) : quarantines_(quarantines) {}
  ~AddressSpace();
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  /// Sets the allocation's range and backing, which may still hold an earlier allocation's bytes. False if the process
  /// has no address space left.
  bool place(std::shared_ptr<Allocation> allocation, uint64_t size, uint64_t alignment);
  /// Returns the allocation's pages to the system and starts its quarantine.
  void release(Allocation& allocation);

  /// The allocation, live or freed, whose slot holds the address: it may lie in the gap.
  Allocation* near(uintptr_t address) const;
  bool isOurs(uintptr_t address) const { return chunkOf(address) != nullptr; }
  bool overlaps(Range range) const;
  /// Needs no lock, so a signal handler can ask.
  bool isDeviceAddress(uintptr_t address) const;

  /// Every allocation that has a slot, freed ones included.
  std::vector<Allocation*> allocations() const;

private:
  struct Slot {
    Range range;
    std::byte* backing = nullptr;
    std::vector<Slot*>* reusable = nullptr; ///< where it goes after its quarantine
    std::shared_ptr<Allocation> allocation;
  };
  struct Chunk {
    Range range;
    std::byte* backing = nullptr;
    bool onDevice = false;
    std::vector<Slot*> slots; ///< by granule, as far as the chunk has been carved
    Slot* only = nullptr; ///< instead, if one slot fills it: indexing a reservation of terabytes would take gigabytes
    const Chunk* older = nullptr;
    uint64_t room() const { return range.size() - slots.size() * granule; }
  };
  struct Arena {
    Chunk* current = nullptr;
    std::array<std::vector<Slot*>, 128> reusable; ///< by class of size
  };

  const Chunk* chunkOf(uintptr_t address) const;
  Slot* slotOf(uintptr_t address) const;
  Chunk* reserveChunk(uint64_t size, bool onDevice);
  Slot* carve(uint64_t size, bool onDevice);

  const bool quarantines_;
  std::vector<std::unique_ptr<Chunk>> chunks_; ///< by address
  std::atomic<const Chunk*> newest_ = nullptr;
  std::deque<Slot> slots_;
  Arena arenas_[2]; ///< host, device
  std::deque<Slot*> quarantine_;
  uint64_t quarantinedBytes_ = 0;
};

} // namespace zesim::model
