#pragma once

#include "mockdriver/model/memory/allocation.h"
#include "mockdriver/model/work/event.h"

#include <array>

namespace zesim::model {

using IpcHandle = std::array<char, ZE_MAX_IPC_HANDLE_SIZE>;

/// Memory and event pools shared between processes.
///
/// A handle starts with a file descriptor, as Intel's does, so a program may send that over a socket and put the
/// received one in its place. It also names the exporting process, so its raw bytes work too.
class Ipc {
public:
  /// Handles that were got for one allocation or pool and not yet put back. Freeing it ends them, as the
  /// specification allows.
  struct Export {
    std::shared_ptr<SharedFile> file;
    std::string name; ///< of what is exported
    uint64_t handles = 0;
    Site firstGot;
    bool inherited = false;
  };

  explicit Ipc(Machine& machine) : machine_(machine) {}

  IpcHandle exportMemory(Context& context, const void* pointer);
  Allocation& openMemory(Context& context, Device& device, const IpcHandle& handle);
  IpcHandle exportEvents(EventPool& pool);
  EventPool& openEvents(Context& context, const IpcHandle& handle);
  void put(const IpcHandle& handle);

  /// A descriptor for the allocation's memory, which the caller may close.
  int exportDescriptor(Allocation& allocation);
  /// Maps exported memory from a descriptor, which stays the caller's.
  Allocation& importMemory(Context& context, Device* device, int fd);
  PhysicalMemory& importPhysicalMemory(Context& context, Device* device, int fd, uint64_t size);

  /// What was exported is going away, so its handles are stale from now on.
  void withdraw(Allocation& allocation);
  void withdraw(EventPool& pool);

  static IpcHandle handleFor(int fd);
  static int descriptorOf(const IpcHandle& handle);

  std::vector<Export> exports;
  /// Exports that ended with several handles still out.
  std::vector<Export> neverPut;

private:
  /// The file behind an allocation; the first call moves its bytes there.
  SharedFile& fileOf(Allocation& allocation);
  IpcHandle issue(const std::shared_ptr<SharedFile>& file, std::string name);
  std::shared_ptr<SharedFile> open(const IpcHandle& handle, bool events);
  /// The device that holds the memory in a file; null for host memory. Refuses unless `device` reaches it.
  Device* ownerOf(const SharedFile& file, Device* device);
  Allocation& map(Context& context, Device* device, const std::shared_ptr<SharedFile>& file, Allocation::Origin origin);
  void withdraw(SharedFile& file);

  Machine& machine_;
};

} // namespace zesim::model
