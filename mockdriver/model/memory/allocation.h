#pragma once

#include "mockdriver/model/objects/context.h"

#include <map>

namespace zesim::model {

class PhysicalMemory;
class SharedFile;

/// Memory that the driver handed out. Its record outlives a free for a while, so that findings can name it.
struct Allocation : std::enable_shared_from_this<Allocation> {
  enum class Origin {
    Allocated,
    ModuleVariable,
    Opened,      ///< from an IPC handle
    Imported,    ///< from a file descriptor
    Reservation, ///< virtual addresses; only its mappings can be accessed
    Mapping,
  };

  std::string name() const { return "memory#" + std::to_string(serial); }
  /// The card whose memory this is; null for memory that every card reaches.
  Card* owner() const { return device ? &device->card : nullptr; }
  /// Whether it is the memory of another card than this one.
  bool isRemoteFrom(const Card& card) const { return owner() && owner() != &card; }
  bool hostCanAccess() const { return type != ZE_MEMORY_TYPE_DEVICE; }
  void* pointer() const { return reinterpret_cast<void*>(range.begin); }
  /// Where the bytes at a simulated address really are.
  std::byte* translate(uintptr_t address) const { return backing + (address - range.begin); }

  uint64_t serial = 0;
  Origin origin = Origin::Allocated;
  ze_memory_type_t type = ZE_MEMORY_TYPE_UNKNOWN;
  Range range;
  std::byte* backing = nullptr; ///< stays mapped for the life of the machine
  Device* device = nullptr;
  std::shared_ptr<Context> context;
  Site created, freedAt;
  bool freed = false;
  bool freeIsDeferred = false; ///< work submitted before the free may still use it
  bool inherited = false;      ///< made before a fork
  bool charged = false;        ///< counted in its device's bytes in use
  bool touched = false;        ///< work was submitted that may have written its backing
  bool writable = true, readable = true;
  CardSet resident;          ///< cards that hold it because the program asked
  CardSet everResident;      ///< cards that have imported it, by request or as an operand
  uint32_t pendingUses = 0;  ///< submitted commands that name it and have not finished
  uint64_t firstCommand = 0; ///< commands with smaller ids were submitted before it existed
  ze_memory_atomic_attr_exp_flags_t atomicAttribute = 0;

  std::shared_ptr<SharedFile> file;                          ///< the backing, once it is shared with other processes
  bool ownsFile = false;                                     ///< it was exported from here
  std::map<uintptr_t, std::shared_ptr<Allocation>> mappings; ///< of a reservation, by address
  std::shared_ptr<PhysicalMemory> physical;                  ///< of a mapping
};

/// Bytes that a command touches, within one allocation or in plain host memory.
struct Access {
  enum class Mode {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    Argument, ///< a kernel argument: needed and resident, but which bytes it touches is not known
  };
  std::shared_ptr<Allocation> allocation; ///< null for plain host memory
  Mode mode = Mode::Read;
  Range bounds;
  /// The exact bytes, ascending and disjoint, where they are fewer than the bounds.
  std::shared_ptr<const std::vector<Range>> pieces;

  bool hostCanAccess() const { return !allocation || allocation->hostCanAccess(); }
};

} // namespace zesim::model
