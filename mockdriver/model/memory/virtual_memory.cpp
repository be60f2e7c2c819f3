#include "mockdriver/model/memory/virtual_memory.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"
#include "mockdriver/model/memory/shared_file.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

namespace zesim::model {
namespace {

using Origin = Allocation::Origin;
constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;
constexpr uint64_t smallPage = 64 * KiB, largePage = 2 * MiB;

void requireMultiple(Machine& machine, uint64_t value, uint64_t page, std::string_view what, ze_result_t result) {
  if (value % page != 0)
    machine.refuse(result,
                   {.rule = Rule::InvalidArgument,
                    .message = fmt::format("{} is not a multiple of the page size, {}", what, formatBytes(page))});
}

void requireWholePages(Machine& machine, uint64_t size, uint64_t page) {
  if (size == 0)
    machine.refuse(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, {.rule = Rule::InvalidArgument, .message = "the size is 0"});
  requireMultiple(machine, size, page, "the size", ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
}

Allocation& requireReservation(Machine& machine, const Context& context, Range range) {
  Allocation* reservation = machine.memory.addresses.near(range.begin);
  if (!reservation || reservation->origin != Origin::Reservation || reservation->freed ||
      !reservation->range.covers(range))
    machine.refuse(invalid, {.rule = Rule::InvalidArgument,
                             .message = "the range does not lie within a reservation of virtual addresses",
                             .memory = reservation});
  if (!checkContext(machine, *reservation, context))
    throw Refusal{invalid};
  return *reservation;
}

/// Destroyed physical memory lasts until its last mapping goes.
void releaseIfUnused(Machine& machine, PhysicalMemory& memory) {
  if (!memory.destroyed || memory.mappings != 0)
    return;
  if (memory.device && !memory.imported)
    machine.memory.refund(*memory.device, memory.size);
  memory.file.reset();
}

void applyAccess(Allocation& mapping, ze_memory_access_attribute_t access) {
  mapping.readable = access != ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  mapping.writable = access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
  if (mapping.hostCanAccess())
    mprotect(mapping.pointer(), mapping.range.size(),
             (mapping.readable ? PROT_READ : 0) | (mapping.writable ? PROT_WRITE : 0));
}

ze_memory_access_attribute_t accessOf(const Allocation& mapping) {
  if (mapping.origin != Origin::Mapping || !mapping.readable)
    return ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  return mapping.writable ? ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE : ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY;
}

std::vector<std::shared_ptr<Allocation>> mappingsIn(const Allocation& reservation, Range range) {
  std::vector<std::shared_ptr<Allocation>> found;
  auto entry = reservation.mappings.upper_bound(range.begin);
  if (entry != reservation.mappings.begin())
    --entry;
  for (; entry != reservation.mappings.end() && entry->first < range.end; ++entry)
    if (entry->second->range.overlaps(range))
      found.push_back(entry->second);
  return found;
}

/// Cuts the mapping around the address in two, if the address is not at its start.
void splitMappingAt(Machine& machine, Allocation& reservation, uintptr_t address) {
  for (const std::shared_ptr<Allocation>& head : mappingsIn(reservation, {address, address})) {
    const auto tail = std::make_shared<Allocation>(*head);
    tail->serial = machine.memory.newSerial();
    tail->backing = head->translate(address);
    tail->range.begin = head->range.end = address;
    tail->pendingUses = 0;
    ++tail->physical->mappings;
    reservation.mappings.emplace(address, tail);
  }
}

void unmap(Machine& machine, Allocation& reservation, Allocation& mapping) {
  if (const Command* user = machine.scheduler.findUser(mapping))
    machine.report({.rule = Rule::InUse,
                    .message = fmt::format("{} is unmapped while pending work needs it", mapping.name()),
                    .memory = &mapping,
                    .pending = user});
  remap(mapping.backing, mapping.range.size(), PROT_READ | PROT_WRITE);
  if (mapping.hostCanAccess())
    remap(mapping.pointer(), mapping.range.size(), PROT_NONE);
  --mapping.physical->mappings;
  releaseIfUnused(machine, *mapping.physical);
  machine.memory.free(mapping);
  reservation.mappings.erase(mapping.range.begin);
}

} // namespace

uint64_t virtualPageSize(uint64_t size) {
  return size >= largePage ? largePage : smallPage;
}

PhysicalMemory& createPhysicalMemory(Machine& machine, Context& context, Device* device, uint64_t size) {
  requireWholePages(machine, size, virtualPageSize(size));
  if (device)
    machine.checkMembership(context, *device);
  if (device && size > device->memorySize())
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  auto memory = std::make_shared<PhysicalMemory>(context, device, size);
  memory->file = SharedFile::create(SharedFile::Holds::PhysicalMemory, size);
  if (device)
    machine.memory.charge(*device, size);
  return machine.handles.add(std::move(memory));
}

void destroyPhysicalMemory(Machine& machine, Context& context, PhysicalMemory& memory) {
  const std::shared_ptr<PhysicalMemory> alive = share(memory);
  machine.checkMembership(context, memory);
  const Command* user = memory.mappings == 0 ? nullptr : machine.scheduler.findPending([&](const Command& command) {
    return command.step.operation && std::ranges::any_of(command.step.operation->touches, [&](const Access& touch) {
             return touch.allocation && touch.allocation->physical == alive;
           });
  });
  if (memory.mappings != 0)
    machine.report({.rule = user ? Rule::InUse : Rule::Suspicious,
                    .message = fmt::format("{} is destroyed while it is mapped", memory.name()),
                    .object = &memory,
                    .pending = user});
  machine.handles.remove(memory);
  releaseIfUnused(machine, memory);
}

Allocation& reserveAddresses(Machine& machine, Context& context, uint64_t size) {
  requireWholePages(machine, size, hostPageSize);
  return machine.memory.allocate({.context = context,
                                  .type = ZE_MEMORY_TYPE_DEVICE,
                                  .size = size,
                                  .alignment = virtualPageSize(size),
                                  .origin = Origin::Reservation});
}

void freeAddresses(Machine& machine, Context& context, Range range) {
  Allocation* reservation = machine.memory.addresses.near(range.begin);
  if (!reservation || reservation->origin != Origin::Reservation || reservation->freed ||
      reservation->range.begin != range.begin || reservation->range.end != range.end)
    machine.refuse(invalid, {.rule = Rule::InvalidFree,
                             .message = "the freed range is not exactly a live reservation of virtual addresses",
                             .memory = reservation});
  if (!checkContext(machine, *reservation, context))
    throw Refusal{invalid};
  for (const std::shared_ptr<Allocation>& mapping : mappingsIn(*reservation, range))
    unmap(machine, *reservation, *mapping);
  machine.memory.free(*reservation);
}

void mapMemory(Machine& machine, Context& context, Range range, PhysicalMemory& memory, uint64_t offset,
               ze_memory_access_attribute_t access) {
  requireWholePages(machine, range.size(), smallPage);
  requireMultiple(machine, range.begin, smallPage, "the address", ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  requireMultiple(machine, offset, smallPage, "the offset", ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  Allocation& reservation = requireReservation(machine, context, range);
  machine.checkMembership(context, memory);
  if (offset > memory.size || range.size() > memory.size - offset)
    machine.refuse(invalid, {.rule = Rule::OutOfBounds,
                             .message = fmt::format("the mapped range runs past the end of {}", memory.name()),
                             .object = &memory});
  if (const auto taken = mappingsIn(reservation, range); !taken.empty())
    machine.refuse(invalid,
                   {.rule = Rule::InvalidState, .message = "the range is already mapped", .memory = taken[0].get()});

  const std::shared_ptr<Allocation> mapping =
      machine.memory.makeRecord({.context = context,
                                 .type = memory.device ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST,
                                 .device = memory.device,
                                 .origin = Origin::Mapping});
  mapping->range = range;
  mapping->backing = reservation.translate(range.begin);
  memory.file->mapAt(mapping->backing, range.size(), offset, PROT_READ | PROT_WRITE);
  if (mapping->hostCanAccess())
    memory.file->mapAt(mapping->pointer(), range.size(), offset, PROT_NONE);
  applyAccess(*mapping, access);
  if (memory.device)
    machine.residency.hold(*mapping, memory.device->card);
  mapping->physical = share(memory);
  ++memory.mappings;
  reservation.mappings.emplace(range.begin, mapping);
}

void unmapMemory(Machine& machine, Context& context, Range range) {
  requireWholePages(machine, range.size(), hostPageSize);
  Allocation& reservation = requireReservation(machine, context, range);
  for (const std::shared_ptr<Allocation>& mapping : mappingsIn(reservation, range))
    if (range.contains(mapping->range.begin))
      unmap(machine, reservation, *mapping);
}

void setAccess(Machine& machine, Context& context, Range range, ze_memory_access_attribute_t access) {
  Allocation& reservation = requireReservation(machine, context, range);
  splitMappingAt(machine, reservation, range.begin / smallPage * smallPage);
  splitMappingAt(machine, reservation, roundUp(range.end, smallPage));
  for (const std::shared_ptr<Allocation>& mapping : mappingsIn(reservation, range))
    applyAccess(*mapping, access);
}

std::pair<ze_memory_access_attribute_t, uint64_t> getAccess(Machine& machine, Context& context, Range range) {
  const Allocation& reservation = requireReservation(machine, context, range);
  const ze_memory_access_attribute_t access = accessOf(*machine.memory.near(range.begin));
  uintptr_t end = range.begin;
  for (const std::shared_ptr<Allocation>& mapping : mappingsIn(reservation, range)) {
    if (mapping->range.begin > end && access != ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)
      break;
    if (accessOf(*mapping) != access)
      return {access, mapping->range.begin - range.begin};
    end = mapping->range.end;
  }
  return {access, access == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE ? range.size() : std::min(end, range.end) - range.begin};
}

} // namespace zesim::model
