#pragma once

#include "mockdriver/model/memory/address_space.h"

#include <sys/types.h>

namespace zesim::model {

/// Memory in an anonymous file, which other mappings and other processes can share. Its last page describes it:
/// programs map an exported descriptor themselves, and expect the contents at offset 0.
class SharedFile {
public:
  enum class Holds : uint32_t { Memory, Events, PhysicalMemory };

  struct Header {
    uint64_t magic;
    Holds holds;
    std::atomic<uint32_t> withdrawn; ///< its maker has freed or destroyed what it holds
    uint64_t size;                   ///< of the contents
    ze_memory_type_t type;           ///< of memory
    topology::CardIndex owner;       ///< of device memory
    ze_event_pool_flags_t poolFlags; ///< of events
  };

  /// Throws std::bad_alloc if the process is out of descriptors or memory.
  static std::shared_ptr<SharedFile> create(Holds holds, uint64_t size);
  /// Takes over a descriptor. Null, and the descriptor closed, if it is not such a file.
  static std::shared_ptr<SharedFile> adopt(int fd);

  SharedFile(int fd, uint64_t fileSize, ino_t inode);
  ~SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  int fd() const { return fd_; }
  /// Tells this file from any other that a descriptor of the same number may have become.
  ino_t inode() const { return inode_; }
  Header& header() const { return *reinterpret_cast<Header*>(mapping_ + capacity()); }
  std::byte* contents() const { return mapping_; }
  /// The size of the contents, rounded up to the pages in which a device maps them.
  uint64_t capacity() const { return fileSize_ - hostPageSize; }

  /// Replaces the pages at `address` by those of the contents.
  void mapAt(void* address, uint64_t size, uint64_t offset, int protection) const;

private:
  int fd_;
  uint64_t fileSize_;
  ino_t inode_;
  std::byte* mapping_;
};

} // namespace zesim::model
