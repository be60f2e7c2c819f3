#pragma once

#include "mockdriver/model/memory/address_space.h"

namespace zesim::model {

class Machine;

struct AllocationRequest {
  Context& context;
  ze_memory_type_t type;
  Device* device = nullptr; ///< null for host memory, and for shared memory that no device owns
  uint64_t size = 0;
  uint64_t alignment = 0;
  Allocation::Origin origin = Allocation::Origin::Allocated;
};

enum class FreePolicy { Now, Blocking, Deferred };

/// The life of allocations, and each device's account of bytes in use.
class Memory {
public:
  explicit Memory(Machine& machine) : machine_(machine) {}

  /// Refuses when the device or the host is out of memory. Limits on size and alignment are the caller's to check.
  Allocation& allocate(const AllocationRequest& request);
  /// A record with a name and a site but no addresses yet.
  std::shared_ptr<Allocation> makeRecord(const AllocationRequest& request);
  uint64_t newSerial() { return ++lastSerial_; }

  /// Judges a pointer that the program passes to a call that releases memory of that origin, and frees it.
  void free(Context& context, const void* pointer, Allocation::Origin origin, FreePolicy policy);
  /// Frees at once. The addresses stay out of use while pending work names them.
  void free(Allocation& allocation);
  /// The last pending command that named the allocation has finished.
  void becameIdle(Allocation& allocation);

  /// The allocation or mapping, live or freed, at the address or in the gap after it.
  Allocation* near(uintptr_t address) const;
  /// The live allocation or mapping that holds the address.
  Allocation* find(const void* pointer) const;
  std::vector<Allocation*> liveAllocations() const;

  /// Counts bytes against a device, spread evenly over its tiles. Refuses if they do not fit.
  void charge(Device& device, uint64_t size);
  void refund(Device& device, uint64_t size);
  /// Charges an allocation whose backing the deferred-backing quirk put off.
  void back(Allocation& allocation);

  AddressSpace addresses;
  std::vector<Range> importedHostRanges; ///< malloc memory that the program made known to the driver

private:
  void release(Allocation& allocation);

  Machine& machine_;
  uint64_t lastSerial_ = 0;
};

/// Whether plain host memory is mapped at both ends of the range.
bool isMappedOnHost(Range range);

} // namespace zesim::model
