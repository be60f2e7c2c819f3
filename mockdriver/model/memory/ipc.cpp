#include "mockdriver/model/memory/ipc.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"
#include "mockdriver/model/memory/shared_file.h"
#include "mockdriver/model/memory/virtual_memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace zesim::model {
namespace {

using Origin = Allocation::Origin;
constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;

struct HandleContents {
  int fd;     ///< the receiver may replace this by its own descriptor
  int unused; ///< keeps `fd` readable as 64 bits
  pid_t exporter;
  int exporterFd;
  ino_t inode; ///< 0 if the program built the handle from a descriptor alone
};
static_assert(sizeof(HandleContents) <= sizeof(IpcHandle));

HandleContents contentsOf(const IpcHandle& handle) {
  HandleContents contents{};
  std::memcpy(&contents, handle.data(), sizeof contents);
  return contents;
}

/// A new descriptor for the handle's file, or -1.
int reopen(const HandleContents& contents) {
  struct stat status{};
  if (fstat(contents.fd, &status) == 0 && (contents.inode == 0 || status.st_ino == contents.inode))
    return fcntl(contents.fd, F_DUPFD_CLOEXEC, 0);
  const std::string path = fmt::format("/proc/{}/fd/{}", contents.exporter, contents.exporterFd);
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == contents.inode)
    return open(path.c_str(), O_RDWR | O_CLOEXEC);
  return -1;
}

/// Copies only pages that hold something, so that untouched memory stays free of cost.
void copyUsedPages(std::byte* to, const std::byte* from, uint64_t size) {
  static constexpr std::array<std::byte, hostPageSize> zeros{};
  for (uint64_t offset = 0; offset < size; offset += hostPageSize)
    if (std::memcmp(from + offset, zeros.data(), hostPageSize) != 0)
      std::memcpy(to + offset, from + offset, hostPageSize);
}

void requireExportable(Machine& machine, Allocation& allocation) {
  if (allocation.type == ZE_MEMORY_TYPE_SHARED || allocation.origin == Origin::Mapping)
    machine.refuse(invalid, {.rule = Rule::InvalidArgument,
                             .message = "only device and host allocations can be exported",
                             .memory = &allocation});
  machine.memory.back(allocation);
}

Device* deviceOnCard(Machine& machine, topology::CardIndex index) {
  for (Driver* driver : machine.drivers)
    for (Device* device : driver->devices)
      if (device->card.index == index)
        return device;
  return nullptr;
}

} // namespace

IpcHandle Ipc::handleFor(int fd) {
  struct stat status{};
  fstat(fd, &status);
  const HandleContents contents{.fd = fd, .exporter = getpid(), .exporterFd = fd, .inode = status.st_ino};
  IpcHandle handle{};
  std::memcpy(handle.data(), &contents, sizeof contents);
  return handle;
}

int Ipc::descriptorOf(const IpcHandle& handle) {
  return contentsOf(handle).fd;
}

IpcHandle Ipc::issue(const std::shared_ptr<SharedFile>& file, std::string name) {
  auto entry = std::ranges::find(exports, file, &Export::file);
  if (entry == exports.end())
    entry = exports.insert(entry, {.file = file, .name = std::move(name), .firstGot = here()});
  ++entry->handles;
  return handleFor(file->fd());
}

void Ipc::put(const IpcHandle& handle) {
  const ino_t inode = contentsOf(handle).inode;
  const auto entry = std::ranges::find_if(exports, [&](const Export& other) { return other.file->inode() == inode; });
  if (entry != exports.end() && --entry->handles == 0)
    exports.erase(entry);
}

void Ipc::withdraw(SharedFile& file) {
  file.header().withdrawn = 1;
  const auto entry = std::ranges::find_if(exports, [&](const Export& other) { return other.file.get() == &file; });
  if (entry == exports.end())
    return;
  entry->file.reset();
  if (entry->handles > 1 && !entry->inherited)
    neverPut.push_back(*entry);
  exports.erase(entry);
}

void Ipc::withdraw(Allocation& allocation) {
  if (allocation.file && allocation.ownsFile && !allocation.inherited)
    withdraw(*allocation.file);
}

void Ipc::withdraw(EventPool& pool) {
  if (pool.file && !pool.opened && !pool.inherited)
    withdraw(*pool.file);
}

SharedFile& Ipc::fileOf(Allocation& allocation) {
  // A copy that another thread is running would lose what it writes while the bytes move.
  if (!allocation.file)
    machine_.scheduler.waitForRunningUsersOf(allocation);
  if (!allocation.file) {
    const uint64_t size = allocation.range.size();
    auto file = SharedFile::create(SharedFile::Holds::Memory, size);
    file->header().type = allocation.type;
    file->header().owner = allocation.owner() ? allocation.owner()->index : 0;
    if (allocation.touched || allocation.hostCanAccess())
      copyUsedPages(file->contents(), allocation.backing, size);
    file->mapAt(allocation.backing, size, 0, PROT_READ | PROT_WRITE);
    allocation.file = std::move(file);
    allocation.ownsFile = true;
  }
  return *allocation.file;
}

int Ipc::exportDescriptor(Allocation& allocation) {
  requireExportable(machine_, allocation);
  return fcntl(fileOf(allocation).fd(), F_DUPFD_CLOEXEC, 0);
}

IpcHandle Ipc::exportMemory(Context& context, const void* pointer) {
  if (!machine_.memory.addresses.isOurs(reinterpret_cast<uintptr_t>(pointer)))
    machine_.refuse(invalid, {.rule = Rule::InvalidArgument, .message = "only memory from the driver has IPC handles"});
  const auto allocation = requireAllocation(machine_, rangeAt(pointer, 1), "the pointer").shared_from_this();
  if (!checkContext(machine_, *allocation, context))
    throw Refusal{invalid};
  requireExportable(machine_, *allocation);
  fileOf(*allocation);
  return issue(allocation->file, allocation->name());
}

std::shared_ptr<SharedFile> Ipc::open(const IpcHandle& handle, bool events) {
  std::shared_ptr<SharedFile> file = SharedFile::adopt(reopen(contentsOf(handle)));
  if (!file || file->header().withdrawn)
    machine_.refuse(invalid,
                    {.rule = Rule::InvalidHandle,
                     .message = "the IPC handle is stale, or is not an IPC handle",
                     .hint = "the exporter must keep what it exports until every other process has opened it"});
  if (file->header().holds != (events ? SharedFile::Holds::Events : SharedFile::Holds::Memory))
    machine_.refuse(invalid,
                    {.rule = Rule::InvalidHandle,
                     .message = fmt::format("the IPC handle is not for {}", events ? "an event pool" : "memory")});
  return file;
}

Device* Ipc::ownerOf(const SharedFile& file, Device* device) {
  const SharedFile::Header& header = file.header();
  if (header.type != ZE_MEMORY_TYPE_DEVICE)
    return nullptr;
  if (!device || header.owner >= machine_.cards.size())
    machine_.refuse(invalid,
                    {.rule = Rule::InvalidHandle, .message = "the exported memory is on no device of this machine"});
  const Direction direction = from(device->card).to(machine_.cards[header.owner]);
  if (const Route& route = machine_.links.route(direction); !route.works)
    machine_.refuse(invalid, {.rule = ruleForUsing(route),
                              .message = fmt::format("{} was asked to open memory of {}, which it cannot reach",
                                                     device->name(), direction.owner->name),
                              .direction = direction});
  Device* owner = device->card.index == header.owner ? device : deviceOnCard(machine_, header.owner);
  // Where a mask hides the exporter's card from this process, the memory counts as the opening device's.
  return owner ? owner : device;
}

Allocation& Ipc::map(Context& context, Device* device, const std::shared_ptr<SharedFile>& file, Origin origin) {
  const SharedFile::Header& header = file->header();
  Allocation& allocation = machine_.memory.allocate({.context = context,
                                                     .type = header.type,
                                                     .device = ownerOf(*file, device),
                                                     .size = header.size,
                                                     .origin = origin});
  allocation.file = file;
  try {
    file->mapAt(allocation.backing, header.size, 0, PROT_READ | PROT_WRITE);
    if (device) // opening imports it, so the device's kernels reach it as they do its own memory
      machine_.residency.hold(allocation, device->card);
  } catch (...) {
    machine_.memory.free(allocation);
    throw;
  }
  return allocation;
}

Allocation& Ipc::openMemory(Context& context, Device& device, const IpcHandle& handle) {
  machine_.checkMembership(context, device);
  return map(context, &device, open(handle, false), Origin::Opened);
}

Allocation& Ipc::importMemory(Context& context, Device* device, int fd) {
  return map(context, device, open(handleFor(fd), false), Origin::Imported);
}

PhysicalMemory& Ipc::importPhysicalMemory(Context& context, Device* device, int fd, uint64_t size) {
  std::shared_ptr<SharedFile> file = open(handleFor(fd), false);
  if (size == 0 || size > file->capacity())
    machine_.refuse(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                    {.rule = Rule::InvalidArgument, .message = "the size is 0, or more than was exported"});
  auto memory = std::make_shared<PhysicalMemory>(context, ownerOf(*file, device), size);
  memory->file = std::move(file);
  memory->imported = true;
  return machine_.handles.add(std::move(memory));
}

IpcHandle Ipc::exportEvents(EventPool& pool) {
  if (!pool.file)
    machine_.refuse(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                    {.rule = Rule::InvalidState,
                     .message = fmt::format("{} was not created with ZE_EVENT_POOL_FLAG_IPC", pool.name()),
                     .object = &pool});
  return issue(pool.file, pool.name());
}

EventPool& Ipc::openEvents(Context& context, const IpcHandle& handle) {
  auto pool = std::make_shared<EventPool>(context);
  pool->file = open(handle, true);
  pool->flags = pool->file->header().poolFlags;
  pool->capacity = static_cast<uint32_t>(pool->file->header().size / sizeof(EventState));
  pool->cards = context.cards;
  pool->opened = true;
  return machine_.handles.add(std::move(pool));
}

} // namespace zesim::model
