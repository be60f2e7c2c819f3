#pragma once

#include "mockdriver/base/origin.h"
#include "mockdriver/host/shared_file.h"
#include "mockdriver/model/objects/core.h"

namespace zesim::model {

/// The same in every process that shares the bytes.
using StorageId = uint64_t;

/// The identity of some bytes, whatever addresses lead to them. Allocations and mappings are views of it, and it lasts
/// as long as they or a physical memory object do.
class Storage {
public:
  Storage(Core& core, StorageId id) : id(id), core_(core) {}
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Counts the bytes against a device, as a promise that `back` makes good.
  void promise(const Device& device, uint64_t size);
  /// Refuses if promised bytes do not fit. Does nothing if there are none.
  void back() {
    if (charge_ && !charge_->isBacked())
      backPromise();
  }
  void refund();

  /// An empty file whose header says what these bytes are.
  std::shared_ptr<host::SharedFile> newFile(host::SharedFile::Holds holds, uint64_t size, ze_memory_type_t type) const;
  /// Takes the file of another process's bytes.
  void borrow(std::shared_ptr<host::SharedFile> lent);
  /// Moves private bytes to a file that other mappings and processes can share. It waits for nobody, and loses no
  /// write. `owner` is the allocation that they were made for.
  void share(const Allocation& owner);

  StorageId id;
  std::shared_ptr<host::SharedFile> file; ///< null while the bytes are private
  bool isExported = false;                ///< another process may have them; physical memory has a file even if not
  /// Only for device memory under strict checks. Whatever reads or writes the bytes must go through it first.
  std::shared_ptr<base::Definedness> definedness;
  bool mayHoldData = false;               ///< the host can write them, or a command was given them
  std::vector<const Allocation*> aliases; ///< its views other than the owner, until they are released
  uint64_t lastCommandBeforeFree = 0;     ///< in this process; the free itself answered for commands up to this one

private:
  void backPromise();

  Core& core_;
  const Card* card_ = nullptr; ///< of the charge
  std::optional<node::Charge> charge_;
  std::unique_ptr<node::Loan> loan_;
};

/// Some bytes, by identity. Plain host memory has no storage, and its addresses stand for offsets.
struct Bytes {
  bool overlaps(const Bytes& other) const { return storage == other.storage && offsets.overlaps(other.offsets); }
  /// 0 for plain host memory.
  StorageId id() const { return storage ? storage->id : 0; }

  const Storage* storage = nullptr;
  Range offsets;
};

/// Where the device memory in a file lies.
node::Place placeOf(const host::SharedFile& file);

/// The granularity of physical memory and mappings of that size.
uint64_t virtualPageSize(uint64_t size);
inline constexpr uint64_t smallVirtualPage = uint64_t{64} << 10;

} // namespace zesim::model
