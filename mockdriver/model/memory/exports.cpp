#include "mockdriver/model/memory/exports.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace zesim::model {
namespace {

using host::FileReference;
using host::SharedFile;
using Holds = SharedFile::Holds;

struct HandleFields {
  FileReference file;
  uint64_t offset = 0;
};
static_assert(sizeof(HandleFields) <= sizeof(IpcHandle));

IpcHandle encode(const HandleFields& fields) {
  IpcHandle handle{};
  std::memcpy(handle.data(), &fields, sizeof fields);
  return handle;
}

HandleFields decode(const IpcHandle& handle) {
  HandleFields fields;
  std::memcpy(static_cast<void*>(&fields), handle.data(), sizeof fields);
  return fields;
}

uint64_t inodeOf(const Exports::Entry& entry) {
  return entry.file->inode();
}

std::string_view nameOf(Holds holds) {
  if (holds == Holds::Counter)
    return "a counter-based event";
  return holds == Holds::Events ? "an event pool" : "memory";
}

[[noreturn]] void refuseHandle(Core& core, std::string_view why, const SharedFile* file, std::string hint = {}) {
  Misuse misuse{.rule = Rule::InvalidHandle, .message = fmt::format("the IPC handle {}", why), .hint = std::move(hint)};
  if (file)
    misuse.notes = {{"owner", file->header().maker}};
  core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, misuse);
}

std::shared_ptr<SharedFile> open(Core& core, const FileReference& reference, Holds wanted) {
  const bool dependsOnExporter = !reference.hasOwnDescriptor();
  std::shared_ptr<SharedFile> file = SharedFile::open(reference);
  if (!file || file->header().withdrawn)
    refuseHandle(core, "is stale, or is not an IPC handle", file.get(),
                 "the exporter must keep what it exports until every other process has opened it");
  if (nameOf(file->header().holds) != nameOf(wanted))
    refuseHandle(core, fmt::format("is not for {}", nameOf(wanted)), nullptr);
  if (dependsOnExporter && file->header().putBack)
    refuseHandle(core, "is opened after its exporter has put it back", file.get(),
                 "the last put closes the handle's descriptor; put it once every other process has opened it");
  return file;
}

} // namespace

IpcHandle ipcHandleFor(int fd) {
  return encode({FileReference::to(fd)});
}

uint64_t offsetOf(const IpcHandle& handle) {
  return decode(handle).offset;
}

std::shared_ptr<SharedFile> openIpcHandle(Core& core, const IpcHandle& handle, Holds wanted) {
  return open(core, decode(handle).file, wanted);
}

std::shared_ptr<SharedFile> openDescriptor(Core& core, int fd) {
  return open(core, {.fd = fd}, Holds::Memory);
}

Exports::Entry& Exports::entryFor(const std::shared_ptr<SharedFile>& file, std::string name, uint64_t offset) {
  if (const auto known = std::ranges::find(live_, file, &Entry::file); known != live_.end()) {
    known->offset = offset;
    return *known;
  }
  Entry& entry = live_.emplace_back(Entry{.file = file, .name = std::move(name), .offset = offset, .firstGot = here()});
  ++file->header().exporters;
  file->header().putBack = 0;
  return entry;
}

void Exports::remove(Entries::iterator entry) {
  if (SharedFile::Header& header = entry->file->header(); !entry->inherited && --header.exporters == 0)
    header.putBack = 1;
  live_.erase(entry);
}

IpcHandle Exports::issue(const std::shared_ptr<SharedFile>& file, std::string name, uint64_t offset, uint32_t copies) {
  Entry& entry = entryFor(file, std::move(name), offset);
  entry.handles += copies;
  entry.handlesPerGet = std::max(entry.handlesPerGet, copies);
  return encode({file->reference(), offset});
}

int Exports::lend(const std::shared_ptr<SharedFile>& file, std::string name, uint64_t offset) {
  const int fd = file->lend();
  entryFor(file, std::move(name), offset).lent = true;
  return fd;
}

void Exports::put(const IpcHandle& handle) {
  const auto entry = std::ranges::find(live_, decode(handle).file.inode, inodeOf);
  if (entry != live_.end() && entry->handles != 0 && --entry->handles == 0 && !entry->lent)
    remove(entry);
}

void Exports::end(const SharedFile& file) {
  const auto entry = std::ranges::find(live_, file.inode(), inodeOf);
  if (entry == live_.end())
    return;
  if (entry->handles > entry->handlesPerGet)
    neverPut_.emplace_back(*entry).file.reset();
  remove(entry);
}

void Exports::withdraw(SharedFile& file) {
  file.header().withdrawn = 1;
  end(file);
}

std::optional<int> Exports::descriptorOf(const IpcHandle& handle) const {
  const auto entry = std::ranges::find(live_, decode(handle).file.inode, inodeOf);
  return entry == live_.end() ? std::nullopt : std::optional(entry->file->reference().fd);
}

std::optional<IpcHandle> Exports::handleFor(int fd) const {
  const FileReference reference = FileReference::to(fd);
  const auto entry = std::ranges::find(live_, reference.inode, inodeOf);
  return entry == live_.end() ? std::nullopt : std::optional(encode({reference, entry->offset}));
}

std::vector<Exports::Entry> Exports::outstanding() const {
  std::vector<Entry> entries = live_;
  entries.insert(entries.end(), neverPut_.begin(), neverPut_.end());
  std::erase_if(entries, [](const Entry& entry) { return entry.inherited || entry.handles == 0; });
  return entries;
}

void Exports::forked() {
  for (Entry& entry : live_)
    entry.inherited = true;
  neverPut_.clear();
}

} // namespace zesim::model
