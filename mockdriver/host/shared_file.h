#pragma once

#include "mockdriver/host/pages.h"

#include <atomic>
#include <memory>

namespace zesim::host {

/// How another process finds an open file: by a descriptor that it was sent, or else through the owner's /proc.
struct FileReference {
  /// Any number may be passed.
  static FileReference to(int fd);
  /// Whether `fd` is a descriptor for the file that does not depend on the owner's: it was sent, or inherited.
  bool hasOwnDescriptor() const;

  int fd = -1;    ///< the receiver may replace this by its own descriptor
  int unused = 0; ///< keeps `fd` readable as 64 bits
  int owner = 0;  ///< a process id
  int ownersFd = -1;
  uint64_t inode = 0; ///< tells the file from any other that a descriptor has since become; 0 to trust `fd`
};

/// Memory in an anonymous file, which other mappings and other processes can share. Its last page describes it:
/// programs map an exported descriptor themselves, and expect the contents at offset 0.
///
/// Whatever needs a descriptor or a mapping throws std::bad_alloc if the process has none left.
class SharedFile {
public:
  enum class Holds : uint32_t { Memory, Events, PhysicalMemory, Counter };

  struct Header {
    uint64_t magic;
    Holds holds;
    std::atomic<uint32_t> withdrawn; ///< its maker has freed or destroyed what it holds
    std::atomic<uint32_t> exporters; ///< processes that have IPC handles for it out
    std::atomic<uint32_t> putBack;   ///< there were such handles, and there are none now
    uint64_t size;                   ///< of the contents
    uint64_t storage;                ///< of memory: its StorageId
    uint32_t type;                   ///< of memory: a ze_memory_type_t
    uint32_t card, tiles;            ///< of device memory: a node::Place
    uint64_t payer;                  ///< of device memory: a node::ProcessId
    uint32_t poolFlags;              ///< of events
    char maker[96];                  ///< the process, for findings
  };

  /// `capacity` is at least `size`, in whole pages.
  static std::shared_ptr<SharedFile> create(Holds holds, uint64_t size, uint64_t capacity);
  /// Null if the reference leads to no such file.
  static std::shared_ptr<SharedFile> open(const FileReference& reference);

  /// Takes over the descriptor.
  SharedFile(int fd, uint64_t fileSize, uint64_t inode);
  ~SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  FileReference reference() const;
  /// The descriptor in `reference`, for the program to use. It ends with this object, unless the program closes it.
  int lend();
  uint64_t inode() const { return inode_; }
  Header& header() const { return *reinterpret_cast<Header*>(mapping_ + capacity()); }
  std::byte* contents() const { return mapping_; }
  uint64_t capacity() const { return fileSize_ - pageSize; }

  /// Replaces the pages at `address` by those of the contents.
  void mapAt(void* address, uint64_t size, uint64_t offset, Permission permission) const;
  /// Copies private pages to the start of a new file, and maps it in their place. Nothing may write them meanwhile.
  void takeOver(std::byte* pages, uint64_t size) const;

private:
  int fd_, lent_ = -1;
  uint64_t fileSize_, inode_;
  std::byte* mapping_;
};

} // namespace zesim::host
