#include "mockdriver/model/memory/virtual_memory.h"

#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

Misuse notMultiple(std::string_view what, uint64_t page) {
  return {.rule = Rule::InvalidArgument,
          .message = fmt::format("{} is not a multiple of the page size, {}", what, formatBytes(page))};
}

void requireWholePages(Core& core, uint64_t size, uint64_t page) {
  if (size == 0)
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, {.rule = Rule::InvalidArgument, .message = "the size is 0"});
  if (size % page != 0)
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, notMultiple("the size", page));
}

/// For what only newer drivers refuse. With an older one it is a warning, and the call goes on.
void refuseIfChecked(Core& core, ze_result_t result, Misuse misuse) {
  if (core.topology.release.checksMappings())
    core.refuse(result, misuse);
  misuse.rule = Rule::Suspicious;
  misuse.hint = "Intel's driver refuses this from release 26.27 on";
  core.report(misuse);
}

/// Every driver needs small pages. Newer ones want the page that goes with `size`.
void requireAligned(Core& core, uint64_t value, uint64_t size, std::string_view what) {
  const uint64_t page = virtualPageSize(size);
  if (value % smallVirtualPage != 0)
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, notMultiple(what, page));
  if (value % page != 0)
    refuseIfChecked(core, ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, notMultiple(what, page));
}

bool isMappingOf(const Allocation& view, const PhysicalMemory& physical) {
  return view.isMapping() && static_cast<const Mapping&>(view).physical.get() == &physical;
}

bool isLiveReservation(const Allocation* allocation) {
  return allocation && allocation->isReservation() && !allocation->freed;
}

Reservation& requireReservation(Memory& memory, const Context& context, Range range) {
  Allocation* found = memory.addresses.near(range.begin);
  if (!isLiveReservation(found) || !found->range.covers(range))
    memory.core.refuse(invalid, {.rule = Rule::InvalidArgument,
                                 .message = "the range does not lie within a reservation of virtual addresses",
                                 .memory = found});
  if (!checkContext(memory.core, *found, context))
    throw Refusal{invalid};
  return static_cast<Reservation&>(*found);
}

Permission permissionOf(ze_memory_access_attribute_t access) {
  if (access == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)
    return Permission::None;
  return access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE ? Permission::ReadWrite : Permission::Read;
}

/// `mapping` may be null.
ze_memory_access_attribute_t accessOf(const Mapping* mapping) {
  if (!mapping || mapping->permission == Permission::None)
    return ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  return mapping->permission == Permission::Read ? ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY
                                                 : ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
}

/// Records a view of pages that are already in place.
Mapping& addMapping(Memory& memory, Reservation& reservation, Context& context, Range range,
                    std::shared_ptr<const PhysicalMemory> physical, uint64_t offset, Permission permission) {
  const auto mapping =
      std::make_shared<Mapping>(memory, origins::mapping, context,
                                physical->device ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST, physical->device);
  mapping->card = physical->card;
  mapping->range = mapping->whole = range;
  mapping->holder = &reservation;
  mapping->backing = reservation.translate(range.begin);
  mapping->permission = permission;
  reservation.mappings.emplace(range.begin, mapping);
  mapping->alias(physical->storage, offset);
  mapping->physical = std::move(physical);
  return *mapping;
}

/// Cuts the mapping around the address in two, unless it starts there. Pins are on the reservation, and accesses are
/// to the storage, so neither notices.
void splitAt(Memory& memory, Reservation& reservation, uintptr_t address) {
  Mapping* head = reservation.mappingAt(address);
  if (!head || head->range.begin == address)
    return;
  const Range rest{address, head->range.end};
  Mapping& tail = addMapping(memory, reservation, *head->context, rest, head->physical,
                             head->bytesAt(rest).offsets.begin, head->permission);
  tail.whole = head->whole;
  tail.created = head->created;
  tail.resident = head->resident;
  tail.everResident = head->everResident;
  head->range.end = address;
}

void unmap(Memory& memory, Reservation& reservation, Mapping& mapping) {
  memory.core.releasing({.memory = &mapping, .action = "unmapped", .user = mapping.user()});
  const uint64_t size = mapping.range.size();
  if (!host::resetPages(mapping.backing, size, Permission::ReadWrite) ||
      (mapping.hostCanAccess() && !host::resetPages(mapping.pointer(), size, Permission::None)))
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
  memory.free(mapping);
  reservation.mappings.erase(mapping.range.begin);
}

} // namespace

PhysicalMemory& createPhysicalMemory(Memory& memory, Context& context, Device* device, uint64_t size) {
  Core& core = memory.core;
  requireWholePages(core, size, device ? virtualPageSize(size) : host::pageSize);
  if (device)
    core.checkMembership(context, *device);
  if (device && size > device->memorySize())
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  std::shared_ptr<Storage> storage = memory.newStorage();
  if (device)
    storage->promise(*device, size);
  storage->back();
  storage->file = storage->newFile(host::SharedFile::Holds::PhysicalMemory, size,
                                   device ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST);
  memory.remember(storage);
  return core.handles.add(std::make_shared<PhysicalMemory>(context, device, size, std::move(storage)));
}

void destroyPhysicalMemory(Memory& memory, Context& context, PhysicalMemory& physical) {
  Core& core = memory.core;
  core.checkMembership(context, physical);
  bool isMapped = false;
  const Command* user = nullptr;
  for (const Allocation* view : physical.storage->aliases)
    if (isMappingOf(*view, physical)) {
      isMapped = true;
      user = user ? user : view->user();
    }
  core.releasing({.object = &physical, .action = "destroyed", .user = user});
  if (isMapped && !user)
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("{} is destroyed while it is mapped", physical.name()),
                 .object = &physical});
  // Nothing pools physical memory, so whoever has opened it keeps its bytes.
  if (!physical.imported)
    memory.exports.end(*physical.storage->file);
  core.handles.remove(physical);
}

Allocation& reserveAddresses(Memory& memory, Context& context, uint64_t size) {
  requireWholePages(memory.core, size, host::pageSize);
  const auto reservation =
      std::make_shared<Reservation>(memory, origins::reservation, context, ZE_MEMORY_TYPE_DEVICE, nullptr);
  memory.place(reservation, size, virtualPageSize(size));
  return *reservation;
}

void freeAddresses(Memory& memory, Context& context, Range range) {
  const Allocation* found = memory.addresses.near(range.begin);
  if (!isLiveReservation(found) || found->range.begin != range.begin || found->range.end != range.end)
    memory.core.refuse(invalid, {.rule = Rule::InvalidFree,
                                 .message = "the freed range is not exactly a live reservation of virtual addresses",
                                 .memory = found});
  Reservation& reservation = requireReservation(memory, context, range);
  for (const std::shared_ptr<Mapping>& mapping : reservation.mappingsIn(range))
    unmap(memory, reservation, *mapping);
  memory.free(reservation);
}

void mapMemory(Memory& memory, Context& context, Range range, PhysicalMemory& physical, uint64_t offset,
               ze_memory_access_attribute_t access) {
  Core& core = memory.core;
  requireWholePages(core, range.size(), virtualPageSize(range.size()));
  requireAligned(core, range.begin, range.size(), "the address");
  requireAligned(core, offset, offset, "the offset");
  Reservation& reservation = requireReservation(memory, context, range);
  core.checkMembership(context, physical);
  if (offset > physical.size || range.size() > physical.size - offset)
    core.refuse(invalid, {.rule = Rule::OutOfBounds,
                          .message = fmt::format("the mapped range runs past the end of {}", physical.name()),
                          .object = &physical});
  if (const auto taken = reservation.mappingsIn(range); !taken.empty())
    core.refuse(invalid,
                {.rule = Rule::InvalidState, .message = "the range is already mapped", .memory = taken[0].get()});
  const std::vector<const Allocation*>& views = physical.storage->aliases;
  const auto mapsIt = [&](const Allocation* view) { return isMappingOf(*view, physical); };
  if (const auto first = physical.device ? std::ranges::find_if(views, mapsIt) : views.end(); first != views.end())
    refuseIfChecked(core, invalid,
                    {.rule = Rule::InvalidState,
                     .message = fmt::format("{} is device memory, and is mapped a second time", physical.name()),
                     .memory = *first});

  const host::SharedFile& file = *physical.storage->file;
  file.mapAt(reservation.translate(range.begin), range.size(), offset, Permission::ReadWrite);
  if (!physical.device)
    file.mapAt(reinterpret_cast<void*>(range.begin), range.size(), offset, permissionOf(access));
  Mapping& mapping = addMapping(memory, reservation, context, range, share(physical), offset, permissionOf(access));
  if (physical.device)
    memory.residency.hold(mapping, physical.device->card);
}

void unmapMemory(Memory& memory, Context& context, Range range) {
  Core& core = memory.core;
  requireWholePages(core, range.size(), host::pageSize);
  Reservation& reservation = requireReservation(memory, context, range);
  if (const uint64_t page = virtualPageSize(range.size()); range.size() % page != 0)
    refuseIfChecked(core, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, notMultiple("the size", page));
  else if (range.begin % page != 0)
    refuseIfChecked(core, ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, notMultiple("the address", page));

  const std::vector<std::shared_ptr<Mapping>> touched = reservation.mappingsIn(range);
  const bool skipsParts = core.topology.release.checksMappings();
  const auto cut = std::ranges::find_if(touched, [&](const auto& mapping) { return !range.covers(mapping->whole); });
  if (cut != touched.end())
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("the unmapped range covers only a part of {}", (*cut)->name()),
                 .memory = cut->get(),
                 .hint = "from release 26.27 on, Intel's driver leaves all of such a mapping in place"});
  for (const std::shared_ptr<Mapping>& mapping : touched)
    if (skipsParts ? range.covers(mapping->whole) : range.contains(mapping->range.begin))
      unmap(memory, reservation, *mapping);
}

void setAccess(Memory& memory, Context& context, Range range, ze_memory_access_attribute_t access) {
  Reservation& reservation = requireReservation(memory, context, range);
  splitAt(memory, reservation, range.begin / smallVirtualPage * smallVirtualPage);
  splitAt(memory, reservation, base::roundUp(range.end, smallVirtualPage));
  const Permission permission = permissionOf(access);
  const auto losesAccess = [&](const Pin& pin) {
    return pin.forbidsRelease() && (permission == Permission::None || pin.use == Pin::Use::Writes);
  };
  for (const std::shared_ptr<Mapping>& mapping : reservation.mappingsIn(range)) {
    if (permission < mapping->permission)
      memory.core.releasing({.memory = mapping.get(),
                             .action = permission == Permission::None ? "made inaccessible" : "made read-only",
                             .user = userOf(mapping->findOwnPin(losesAccess))});
    if (mapping->hostCanAccess())
      host::protectPages(mapping->pointer(), mapping->range.size(), permission);
    mapping->permission = permission;
  }
}

std::pair<ze_memory_access_attribute_t, uint64_t> getAccess(Memory& memory, Context& context, Range range) {
  const Reservation& reservation = requireReservation(memory, context, range);
  const ze_memory_access_attribute_t access = accessOf(reservation.mappingAt(range.begin));
  uintptr_t end = range.begin;
  for (const std::shared_ptr<Mapping>& mapping : reservation.mappingsIn(range)) {
    if (mapping->range.begin > end && access != ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)
      break;
    if (accessOf(mapping.get()) != access)
      return {access, mapping->range.begin - range.begin};
    end = mapping->range.end;
  }
  return {access, access == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE ? range.size() : std::min(end, range.end) - range.begin};
}

} // namespace zesim::model
