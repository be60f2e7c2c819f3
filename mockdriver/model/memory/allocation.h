#pragma once

#include "mockdriver/model/memory/storage.h"

#include <functional>
#include <map>

namespace zesim::model {

using host::Permission;

class Memory;
class PhysicalMemory;

/// How addresses came about. All that differs between the kinds of allocation is here, or in a subclass.
struct Origin {
  std::string_view came;        ///< completes "memory#1, ... at main (a.cpp:3)"
  std::string_view releasedBy;  ///< a Level Zero function
  std::string_view leaksUnless; ///< completes "memory#1 is never ..."; empty if it goes with something else
  bool ownsBytes = false;       ///< its storage was made for it, and is charged until it is released
  bool anyFreeWorks = false;    ///< to Intel's driver, freeing and closing an IPC handle are one operation
  bool alwaysResident = false;  ///< on its own card, for any kernel
};

namespace origins {
inline constexpr Origin allocated{"allocated", "zeMemFree", "freed", true, true};
inline constexpr Origin moduleVariable{"a variable of the module created", "zeModuleDestroy", "", true, false, true};
inline constexpr Origin image{"the pixels of an image created", "zeImageDestroy", "", true};
inline constexpr Origin opened{"imported", "zeMemCloseIpcHandle", "closed", false, true};
inline constexpr Origin imported{"imported", "zeMemFree", "freed"};
inline constexpr Origin reservation{"reserved", "zeVirtualMemFree", "freed"};
inline constexpr Origin mapping{"mapped", "zeVirtualMemUnmap", ""};
} // namespace origins

/// A view of a storage, from `offset` on, at some addresses. Its record outlives a free for a while, so that findings
/// can name it.
///
/// Commands pin addresses, not storage: to unmap one of two mappings takes nothing from the users of the other.
struct Allocation : Pinnable, std::enable_shared_from_this<Allocation> {
  /// It gets a name and a site, but no addresses or storage yet.
  Allocation(Memory& memory, const Origin& origin, Context& context, ze_memory_type_t type, Device* device);
  ~Allocation() override = default;

  std::string name() const { return "memory#" + std::to_string(serial); }
  /// The card whose memory this is; null for memory that every card reaches.
  Card* owner() const { return card; }
  /// Whether it is the memory of another card than this one.
  bool isRemoteFrom(const Card& other) const { return card && card != &other; }
  bool hostCanAccess() const { return type != ZE_MEMORY_TYPE_DEVICE; }
  bool isReservation() const { return &origin == &origins::reservation; }
  bool isMapping() const { return holder != this; }

  void* pointer() const { return reinterpret_cast<void*>(range.begin); }
  /// Where the simulator finds the bytes at an address.
  std::byte* translate(uintptr_t address) const { return backing + (address - range.begin); }
  Bytes bytesAt(Range addresses) const { return {storage.get(), addresses.movedBy(offset - range.begin)}; }
  /// Makes it a further view of the storage.
  void alias(std::shared_ptr<Storage> of, uint64_t from);

  /// The oldest pin on its own addresses that matches.
  template <class Matches>
  const Pin* findOwnPin(const Matches& matches) const {
    return holder->findPin([&](const Pin& pin) { return pin.addresses.overlaps(range) && matches(pin); });
  }
  /// Likewise for all that its free would take away: an owner's bytes go from under their aliases too.
  template <class Matches>
  const Pin* findPinAtStake(const Matches& matches) const {
    const Pin* pin = findOwnPin(matches);
    for (size_t i = 0; !pin && origin.ownsBytes && storage && i < storage->aliases.size(); ++i)
      pin = storage->aliases[i]->findOwnPin(matches);
    return pin;
  }
  /// A command that makes it a mistake to free this now; null if there is none.
  const Command* user() const { return userOf(findPinAtStake(std::mem_fn(&Pin::forbidsRelease))); }

  const uint64_t serial;
  const Origin& origin;
  const ze_memory_type_t type;
  Device* const device;
  Card* card; ///< the device's, unless that only stands in for the card of imported memory
  const std::shared_ptr<Context> context;

  Range range;
  Allocation* holder = this;        ///< has the addresses and their pins: itself, or a mapping's reservation
  std::byte* backing = nullptr;     ///< stays mapped for the life of the machine
  std::shared_ptr<Storage> storage; ///< null for a reservation, and once it is released
  uint64_t offset = 0;
  Permission permission = Permission::ReadWrite;
  ze_memory_atomic_attr_exp_flags_t atomicAttribute = 0;

  CardSet resident;     ///< cards that hold it because the program asked
  CardSet everResident; ///< cards that have imported it, by request or as an operand

  Site created, freedAt;
  bool freed = false;     ///< it is released once no pin is left
  bool inherited = false; ///< made before a fork

private:
  void unpinned() override;

  Memory& memory_;
};

/// A view of physical memory within a reservation. One that has been unmapped lasts while commands refer to it.
struct Mapping final : Allocation {
  using Allocation::Allocation;

  std::shared_ptr<const PhysicalMemory> physical;
  Range whole; ///< as the program mapped it, before any split
};

/// Virtual addresses. Only its mappings can be accessed.
struct Reservation final : Allocation {
  using Allocation::Allocation;

  /// Null where nothing is mapped.
  Mapping* mappingAt(uintptr_t address) const;
  std::vector<std::shared_ptr<Mapping>> mappingsIn(Range addresses) const;

  std::map<uintptr_t, std::shared_ptr<Mapping>> mappings; ///< by address
};

/// What the address leads to within an allocation: the mapping there, or else the allocation itself.
inline Allocation& viewAt(Allocation& allocation, uintptr_t address) {
  Mapping* mapping = allocation.isReservation() ? static_cast<Reservation&>(allocation).mappingAt(address) : nullptr;
  return mapping ? *mapping : allocation;
}

} // namespace zesim::model
