#pragma once

#include "mockdriver/model/memory/address_space.h"
#include "mockdriver/model/memory/exports.h"
#include "mockdriver/model/memory/residency.h"
#include "mockdriver/model/memory/undefined.h"

#include <unordered_map>

namespace zesim::model {

struct AllocationRequest {
  Context& context;
  ze_memory_type_t type;
  Device* device = nullptr; ///< null for host memory, and for shared memory that no device owns
  uint64_t size = 0;
  uint64_t alignment = 0;
};

/// The life of allocations and their storage.
class Memory {
public:
  explicit Memory(Core& core);

  /// An allocation with storage of its own. Refuses when the device or the host is out of memory. Limits on size and
  /// alignment are the caller's to check.
  Allocation& allocate(const AllocationRequest& request, const Origin& origin = origins::allocated);
  /// Gives it addresses, or refuses.
  void place(std::shared_ptr<Allocation> allocation, uint64_t size, uint64_t alignment);
  /// Ends it for the program, with no check. Its addresses and bytes stay for the commands that have pinned them.
  void free(Allocation& allocation);

  std::shared_ptr<Storage> newStorage();
  /// Puts the allocation's storage in a file, if it is not in one.
  void share(Allocation& allocation);
  /// Lets `storageIn` find a storage that has a file.
  void remember(const std::shared_ptr<Storage>& storage);
  /// The one storage that stands for the file's bytes in this process.
  std::shared_ptr<Storage> storageIn(std::shared_ptr<host::SharedFile> file);

  /// The allocation or mapping, live or freed, at the address or in the gap after it.
  Allocation* near(uintptr_t address) const;
  /// The live allocation or mapping that holds the address.
  Allocation* find(const void* pointer) const;
  std::vector<Allocation*> liveAllocations() const;

  uint64_t newSerial() { return ++lastSerial_; }
  uint64_t lastSerial() const { return lastSerial_; }

  bool isImportedHostRange(Range range) const;
  /// The imported range that holds the address, or the end of `importedHostRanges`.
  std::vector<Range>::const_iterator findImport(uintptr_t address) const;

  /// In the child of a fork.
  void forked();

  Core& core;
  AddressSpace addresses;
  Residency residency;
  Exports exports;
  OriginNames originNames;
  std::vector<Range> importedHostRanges; ///< malloc memory that the program made known to the driver

private:
  friend struct Allocation;

  void release(Allocation& allocation);

  uint64_t lastSerial_ = 0;
  StorageId lastStorage_; ///< starts at random, so that processes do not collide
  std::unordered_map<StorageId, std::weak_ptr<Storage>> shared_;
};

} // namespace zesim::model
