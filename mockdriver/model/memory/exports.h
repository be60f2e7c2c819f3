#pragma once

#include "mockdriver/host/shared_file.h"
#include "mockdriver/model/objects/core.h"

#include <array>

namespace zesim::model {

/// A handle starts with a file descriptor, as Intel's does, so a program may send that over a socket and put the
/// received one in its place. It also names the exporting process, so its raw bytes work too.
using IpcHandle = std::array<char, ZE_MAX_IPC_HANDLE_SIZE>;

IpcHandle ipcHandleFor(int fd);
int descriptorOf(const IpcHandle& handle);
/// Refuses a handle that is stale, or is for something else.
std::shared_ptr<host::SharedFile> openIpcHandle(Core& core, const IpcHandle& handle, host::SharedFile::Holds wanted);

/// The IPC handles that this process has got and not put back, for memory and event pools alike.
class Exports {
public:
  struct Entry {
    std::shared_ptr<host::SharedFile> file;
    std::string name; ///< of what is exported
    uint64_t handles = 0;
    Site firstGot;
    bool inherited = false;
  };

  IpcHandle issue(const std::shared_ptr<host::SharedFile>& file, std::string name);
  void put(const IpcHandle& handle);
  /// What the file holds is going away, so its handles are stale from now on. That ends one of them, as the
  /// specification allows.
  void withdraw(host::SharedFile& file);

  /// Those that are this process's to put back.
  std::vector<Entry> outstanding() const;

  /// In the child of a fork.
  void forked();

private:
  std::vector<Entry> live_;
  std::vector<Entry> neverPut_; ///< withdrawn with several handles still out
};

} // namespace zesim::model
