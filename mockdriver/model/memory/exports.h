#pragma once

#include "mockdriver/host/shared_file.h"
#include "mockdriver/model/objects/core.h"

#include <array>

namespace zesim::model {

/// A handle starts with a file descriptor, as Intel's does, so a program may send that over a socket and put the
/// received one in its place. It also names the exporting process, so its raw bytes work too.
using IpcHandle = std::array<char, ZE_MAX_IPC_HANDLE_SIZE>;

/// A handle that holds a descriptor of this process. Nobody counts it.
IpcHandle ipcHandleFor(int fd);
/// Where in the file the exported address lies. Only that of a mapping can be past the start.
uint64_t offsetOf(const IpcHandle& handle);
/// These refuse what is stale, or is for something else. `Memory` stands for physical memory too.
std::shared_ptr<host::SharedFile> openIpcHandle(Core& core, const IpcHandle& handle, host::SharedFile::Holds wanted);
std::shared_ptr<host::SharedFile> openDescriptor(Core& core, int fd);

/// The IPC handles that this process has got and not put back, for memory and event pools alike.
class Exports {
public:
  struct Entry {
    std::shared_ptr<host::SharedFile> file;
    std::string name; ///< of what is exported
    uint64_t offset = 0;
    uint64_t handles = 0;
    uint32_t handlesPerGet = 1;
    bool lent = false; ///< the program asked for the descriptor, which counts as a handle that it need not put back
    Site firstGot;
    bool inherited = false;
  };

  /// Counts `copies` equal handles.
  IpcHandle issue(const std::shared_ptr<host::SharedFile>& file, std::string name, uint64_t offset = 0,
                  uint32_t copies = 1);
  /// The descriptor in the file's handles.
  int lend(const std::shared_ptr<host::SharedFile>& file, std::string name, uint64_t offset);
  /// The last one makes the handle stale for whoever has no descriptor of their own yet.
  void put(const IpcHandle& handle);
  /// What was exported is going away. That ends the handles of one Get, as the specification allows.
  void end(const host::SharedFile& file);
  /// Likewise, and the bytes are nobody's to open or use any more.
  void withdraw(host::SharedFile& file);

  /// These give nothing unless this process has the handle out.
  std::optional<int> descriptorOf(const IpcHandle& handle) const;
  std::optional<IpcHandle> handleFor(int fd) const;

  /// Those that are this process's to put back.
  std::vector<Entry> outstanding() const;

  /// In the child of a fork.
  void forked();

private:
  using Entries = std::vector<Entry>;

  Entry& entryFor(const std::shared_ptr<host::SharedFile>& file, std::string name, uint64_t offset);
  void remove(Entries::iterator entry);

  Entries live_;
  Entries neverPut_; ///< ended with several handles still out
};

} // namespace zesim::model
