#include "mockdriver/model/memory/exports.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace zesim::model {
namespace {

using host::FileReference;
using host::SharedFile;

static_assert(sizeof(FileReference) <= sizeof(IpcHandle));

IpcHandle encode(const FileReference& reference) {
  IpcHandle handle{};
  std::memcpy(handle.data(), &reference, sizeof reference);
  return handle;
}

FileReference decode(const IpcHandle& handle) {
  FileReference reference;
  std::memcpy(static_cast<void*>(&reference), handle.data(), sizeof reference);
  return reference;
}

} // namespace

IpcHandle ipcHandleFor(int fd) {
  return encode(FileReference::to(fd));
}

int descriptorOf(const IpcHandle& handle) {
  return decode(handle).fd;
}

std::shared_ptr<SharedFile> openIpcHandle(Core& core, const IpcHandle& handle, SharedFile::Holds wanted) {
  std::shared_ptr<SharedFile> file = SharedFile::open(decode(handle));
  if (!file || file->header().withdrawn)
    core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                {.rule = Rule::InvalidHandle,
                 .message = "the IPC handle is stale, or is not an IPC handle",
                 .hint = "the exporter must keep what it exports until every other process has opened it"});
  if (file->header().holds != wanted)
    core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                {.rule = Rule::InvalidHandle,
                 .message = fmt::format("the IPC handle is not for {}",
                                        wanted == SharedFile::Holds::Events ? "an event pool" : "memory")});
  return file;
}

IpcHandle Exports::issue(const std::shared_ptr<SharedFile>& file, std::string name) {
  auto entry = std::ranges::find(live_, file, &Entry::file);
  if (entry == live_.end())
    entry = live_.insert(entry, {.file = file, .name = std::move(name), .firstGot = here()});
  ++entry->handles;
  return encode(file->reference());
}

void Exports::put(const IpcHandle& handle) {
  const uint64_t inode = decode(handle).inode;
  const auto entry = std::ranges::find_if(live_, [&](const Entry& other) { return other.file->inode() == inode; });
  if (entry != live_.end() && --entry->handles == 0)
    live_.erase(entry);
}

void Exports::withdraw(SharedFile& file) {
  file.header().withdrawn = 1;
  const auto entry = std::ranges::find_if(live_, [&](const Entry& other) { return other.file.get() == &file; });
  if (entry == live_.end())
    return;
  entry->file.reset();
  if (entry->handles > 1)
    neverPut_.push_back(*entry);
  live_.erase(entry);
}

std::vector<Exports::Entry> Exports::outstanding() const {
  std::vector<Entry> entries = live_;
  entries.insert(entries.end(), neverPut_.begin(), neverPut_.end());
  std::erase_if(entries, [](const Entry& entry) { return entry.inherited; });
  return entries;
}

void Exports::forked() {
  for (Entry& entry : live_)
    entry.inherited = true;
  neverPut_.clear();
}

} // namespace zesim::model
