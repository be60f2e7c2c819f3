#include "mockdriver/model/memory/ipc.h"

#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

using host::SharedFile;

/// The card that holds the memory in a file; null for host memory. Refuses unless `device` reaches it.
Card* ownerOf(Core& core, const SharedFile::Header& header, const Device* device) {
  if (header.type != ZE_MEMORY_TYPE_DEVICE)
    return nullptr;
  if (!device || header.card >= core.cards.size())
    core.refuse(invalid,
                {.rule = Rule::InvalidHandle, .message = "the exported memory is on no device of this machine"});
  Card& owner = core.cards[header.card];
  const Direction direction = from(device->card).to(owner);
  if (const Route& route = core.links.route(direction); !route.works)
    core.refuse(invalid, {.rule = ruleForUsing(route),
                          .message = fmt::format("{} was asked to open memory of {}, which it cannot reach",
                                                 device->name(), owner.name),
                          .direction = direction,
                          .notes = {{"owner", header.maker}}});
  return &owner;
}

/// The device that queries name for memory of the owner: the opener, where a mask leaves no handle for the card.
Device* deviceFor(Core& core, const Card* owner, Device* opener) {
  if (!owner)
    return nullptr;
  for (Driver* driver : core.drivers)
    for (Device* device : driver->devices)
      if (&device->card == owner && &opener->card != owner)
        return device;
  return opener;
}

Allocation& map(Memory& memory, Context& context, Device* device, std::shared_ptr<SharedFile> file, uint64_t offset,
                const Origin& origin) {
  Core& core = memory.core;
  const std::shared_ptr<Storage> storage = memory.storageIn(std::move(file));
  const SharedFile::Header& header = storage->file->header();
  if (offset >= header.size || offset % host::pageSize != 0)
    core.refuse(invalid, {.rule = Rule::InvalidHandle, .message = "the IPC handle is damaged"});
  Card* owner = ownerOf(core, header, device);
  const auto allocation = std::make_shared<Allocation>(
      memory, origin, context, static_cast<ze_memory_type_t>(header.type), deviceFor(core, owner, device));
  allocation->card = owner;
  const uint64_t size = header.size - offset;
  memory.place(allocation, size, 0);
  try {
    allocation->alias(storage, offset);
    storage->file->mapAt(allocation->backing, base::roundUp(size, host::pageSize), offset, Permission::ReadWrite);
    if (device) // opening imports it, so the device's kernels reach it as they do its own memory
      memory.residency.hold(*allocation, device->card);
  } catch (...) {
    memory.free(*allocation);
    throw;
  }
  return *allocation;
}

} // namespace

Exportable exportable(const PhysicalMemory& physical) {
  physical.storage->isExported = true;
  return {physical.storage->file, physical.name()};
}

Exportable exportable(Memory& memory, Allocation& allocation) {
  if (allocation.isMapping()) {
    const auto& mapping = static_cast<const Mapping&>(allocation);
    mapping.storage->isExported = true;
    return {mapping.storage->file, mapping.physical->name(), mapping.bytesAt(mapping.whole).offsets.begin};
  }
  if (allocation.type == ZE_MEMORY_TYPE_SHARED)
    memory.core.refuse(
        invalid,
        {.rule = Rule::InvalidArgument, .message = "shared allocations cannot be exported", .memory = &allocation});
  allocation.storage->back();
  memory.share(allocation);
  allocation.storage->isExported = true;
  return {allocation.storage->file, allocation.name(), allocation.offset};
}

Exportable exportable(Memory& memory, const Context& context, const void* pointer) {
  Core& core = memory.core;
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (HandleTable::machineOf(address)) {
    const auto& physical = core.get<PhysicalMemory>(pointer);
    if (!core.checkMembership(context, physical))
      throw Refusal{invalid};
    return exportable(physical);
  }
  if (!memory.addresses.isOurs(address))
    core.refuse(invalid, {.rule = Rule::InvalidArgument, .message = "only memory from the driver has IPC handles"});
  Allocation& allocation = requireAllocation(memory, rangeAt(pointer, 1), "the pointer");
  if (!checkContext(core, allocation, context))
    throw Refusal{invalid};
  return exportable(memory, allocation);
}

Allocation& openMemory(Memory& memory, Context& context, Device& device, std::span<const IpcHandle> handles) {
  Core& core = memory.core;
  core.checkMembership(context, device);
  std::shared_ptr<SharedFile> file = openIpcHandle(core, handles.front(), SharedFile::Holds::Memory);
  for (const IpcHandle& further : handles.subspan(1))
    if (openIpcHandle(core, further, SharedFile::Holds::Memory)->inode() != file->inode())
      core.refuse(invalid, {.rule = Rule::InvalidArgument, .message = "the IPC handles are not all of one allocation"});
  return map(memory, context, &device, std::move(file), offsetOf(handles.front()), origins::opened);
}

Allocation& importMemory(Memory& memory, Context& context, Device* device, int fd) {
  return map(memory, context, device, openDescriptor(memory.core, fd), 0, origins::imported);
}

PhysicalMemory& importPhysicalMemory(Memory& memory, Context& context, Device* device, int fd, uint64_t size) {
  Core& core = memory.core;
  std::shared_ptr<SharedFile> file = openDescriptor(core, fd);
  if (size == 0 || size > file->capacity())
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                {.rule = Rule::InvalidArgument, .message = "the size is 0, or more than was exported"});
  Card* owner = ownerOf(core, file->header(), device);
  auto physical =
      std::make_shared<PhysicalMemory>(context, owner ? device : nullptr, size, memory.storageIn(std::move(file)));
  physical->card = owner;
  physical->imported = true;
  return core.handles.add(std::move(physical));
}

void checkOwnerKeeps(Core& core, const Allocation& view, uint64_t commandId, std::string_view commandName,
                     const Site& site) {
  if (&view.origin != &origins::opened || !view.storage->file->header().withdrawn ||
      commandId <= view.storage->lastCommandBeforeFree)
    return;
  core.report({.rule = Rule::UseAfterFree,
               .message = fmt::format("a {} uses {}, which its owner has freed", commandName, view.name()),
               .memory = &view,
               .notes = {{"owner", view.storage->file->header().maker}},
               .hint = "the owner's next allocation may get these bytes; it must not free them until the work is over",
               .at = site});
}

} // namespace zesim::model
