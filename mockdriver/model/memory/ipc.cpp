#include "mockdriver/model/memory/ipc.h"

#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

using host::SharedFile;
constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;

const std::shared_ptr<SharedFile>& fileOf(Memory& memory, Allocation& allocation) {
  if (allocation.type == ZE_MEMORY_TYPE_SHARED || allocation.isMapping())
    memory.core.refuse(invalid, {.rule = Rule::InvalidArgument,
                                 .message = "only device and host allocations can be exported",
                                 .memory = &allocation});
  allocation.storage->back();
  memory.share(allocation);
  return allocation.storage->file;
}

Device* deviceOnCard(Core& core, topology::CardIndex index) {
  for (Driver* driver : core.drivers)
    for (Device* device : driver->devices)
      if (device->card.index == index)
        return device;
  return nullptr;
}

/// The device that holds the memory in a file; null for host memory. Refuses unless `device` reaches it.
Device* ownerOf(Core& core, const SharedFile::Header& header, Device* device) {
  if (header.type != ZE_MEMORY_TYPE_DEVICE)
    return nullptr;
  if (!device || header.card >= core.cards.size())
    core.refuse(invalid,
                {.rule = Rule::InvalidHandle, .message = "the exported memory is on no device of this machine"});
  const Direction direction = from(device->card).to(core.cards[header.card]);
  if (const Route& route = core.links.route(direction); !route.works)
    core.refuse(invalid, {.rule = ruleForUsing(route),
                          .message = fmt::format("{} was asked to open memory of {}, which it cannot reach",
                                                 device->name(), direction.owner->name),
                          .direction = direction});
  Device* owner = device->card.index == header.card ? device : deviceOnCard(core, header.card);
  // Where a mask hides the exporter's card from this process, the memory counts as the opening device's.
  return owner ? owner : device;
}

Allocation& map(Memory& memory, Context& context, Device* device, const IpcHandle& handle, const Origin& origin) {
  const std::shared_ptr<Storage> storage =
      memory.storageIn(openIpcHandle(memory.core, handle, SharedFile::Holds::Memory));
  const SharedFile::Header& header = storage->file->header();
  const auto allocation = std::make_shared<Allocation>(
      memory, origin, context, static_cast<ze_memory_type_t>(header.type), ownerOf(memory.core, header, device));
  memory.place(allocation, header.size, 0);
  try {
    allocation->alias(storage, 0);
    storage->file->mapAt(allocation->backing, base::roundUp(header.size, host::pageSize), 0, Permission::ReadWrite);
    if (device) // opening imports it, so the device's kernels reach it as they do its own memory
      memory.residency.hold(*allocation, device->card);
  } catch (...) {
    memory.free(*allocation);
    throw;
  }
  return *allocation;
}

} // namespace

IpcHandle exportMemory(Memory& memory, Context& context, const void* pointer) {
  if (!memory.addresses.isOurs(reinterpret_cast<uintptr_t>(pointer)))
    memory.core.refuse(invalid,
                       {.rule = Rule::InvalidArgument, .message = "only memory from the driver has IPC handles"});
  Allocation& allocation = requireAllocation(memory, rangeAt(pointer, 1), "the pointer");
  if (!checkContext(memory.core, allocation, context))
    throw Refusal{invalid};
  return memory.exports.issue(fileOf(memory, allocation), allocation.name());
}

int exportDescriptor(Memory& memory, Allocation& allocation) {
  return fileOf(memory, allocation)->duplicate();
}

Allocation& openMemory(Memory& memory, Context& context, Device& device, const IpcHandle& handle) {
  memory.core.checkMembership(context, device);
  return map(memory, context, &device, handle, origins::opened);
}

Allocation& importMemory(Memory& memory, Context& context, Device* device, int fd) {
  return map(memory, context, device, ipcHandleFor(fd), origins::imported);
}

PhysicalMemory& importPhysicalMemory(Memory& memory, Context& context, Device* device, int fd, uint64_t size) {
  Core& core = memory.core;
  std::shared_ptr<SharedFile> file = openIpcHandle(core, ipcHandleFor(fd), SharedFile::Holds::Memory);
  if (size == 0 || size > file->capacity())
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                {.rule = Rule::InvalidArgument, .message = "the size is 0, or more than was exported"});
  Device* owner = ownerOf(core, file->header(), device);
  return core.handles.add(std::make_shared<PhysicalMemory>(context, owner, size, memory.storageIn(std::move(file))));
}

} // namespace zesim::model
