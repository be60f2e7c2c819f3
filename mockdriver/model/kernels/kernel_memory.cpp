#include "mockdriver/model/kernels/kernel_memory.h"

#include "mockdriver/model/kernels/kernel.h"
#include "mockdriver/model/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace zesim::model {
namespace {

using Origin = Allocation::Origin;

/// How much malloc memory on each side of an access one answer covers.
constexpr uint64_t hostWindowReach = 64 * MiB;

/// The run of the process's mappings around the address that allow the access; empty if there is none.
Range hostMappingAround(uintptr_t address, kernel::Access access) {
  std::ifstream maps("/proc/self/maps");
  Range run;
  Range mapping;
  char dash = 0;
  for (std::string permissions;
       maps >> std::hex >> mapping.begin >> dash >> mapping.end && std::getline(maps, permissions);) {
    if (!permissions.starts_with(writes(access) ? " rw" : " r"))
      continue;
    if (mapping.begin != run.end && run.contains(address))
      break;
    run = {mapping.begin == run.end ? run.begin : mapping.begin, mapping.end};
  }
  return run.contains(address) ? run : Range{};
}

ze_kernel_indirect_access_flags_t flagFor(ze_memory_type_t type) {
  if (type == ZE_MEMORY_TYPE_DEVICE)
    return ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
  return type == ZE_MEMORY_TYPE_SHARED ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED : ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
}

} // namespace

bool reaches(const Machine& machine, const Device& device, const Allocation& allocation) {
  return !allocation.owner() || machine.links.route(from(device.card).to(*allocation.owner())).works;
}

/// An argument that points into one mapping brings the others of its reservation.
bool KernelMemory::isArgument(const Allocation& allocation) const {
  const AddressSpace& addresses = machine_.memory.addresses;
  return std::ranges::any_of(command_.step.operation->touches, [&](const Access& touch) {
    return touch.mode == Access::Mode::Argument &&
           (touch.allocation.get() == &allocation ||
            (allocation.origin == Origin::Mapping &&
             addresses.near(touch.bounds.begin) == addresses.near(allocation.range.begin)));
  });
}

bool KernelMemory::isResident(const Allocation& allocation) const {
  if (allocation.resident.test(device_.card.index) || isArgument(allocation))
    return true;
  if (allocation.isRemoteFrom(device_.card)) // neither flags nor paging cover another card's memory
    return false;
  return allocation.origin == Origin::ModuleVariable || device_.properties().onDemandPaging ||
         (indirectAccess_ & flagFor(allocation.type)) != 0;
}

KernelMemory::Verdict KernelMemory::judge(const Allocation& allocation, uint64_t address, kernel::Access access) const {
  if (!allocation.range.contains(address) || (allocation.origin == Origin::Reservation && !allocation.freed))
    return Verdict::Outside;
  // Freeing an argument under pending work was reported as `in-use`, and its memory is kept until that has finished.
  if (allocation.freed && !allocation.freeIsDeferred && !command_.uses(allocation))
    return Verdict::Freed;
  if (&allocation.context->driver != &command_.stream->context->driver)
    return Verdict::OtherDriver;
  if (!reaches(machine_, device_, allocation))
    return Verdict::Unreachable;
  if (!isResident(allocation))
    return Verdict::NotResident;
  if (isAtomic(access) && allocation.isRemoteFrom(device_.card) &&
      !machine_.links.route(from(device_.card).to(*allocation.owner())).atomics)
    return Verdict::NoAtomics;
  return (writes(access) ? allocation.writable : allocation.readable) ? Verdict::Allowed : Verdict::NotPermitted;
}

kernel::Window KernelMemory::findInHost(uint64_t address, kernel::Access access) const {
  for (const Range& imported : machine_.memory.importedHostRanges)
    if (imported.contains(address))
      return {imported.begin, imported.end};
  const Range mapped = device_.properties().sharedSystemMemory ? hostMappingAround(address, access) : Range{};
  if (mapped.size() == 0)
    return {};
  // The simulator's own host memory may lie next to it, and must keep its bounds.
  const auto isPlain = [&](uintptr_t page) { return mapped.contains(page) && !machine_.memory.addresses.isOurs(page); };
  kernel::Window window{address / hostPageSize * hostPageSize, address / hostPageSize * hostPageSize + hostPageSize};
  while (address - window.begin < hostWindowReach && isPlain(window.begin - hostPageSize))
    window.begin -= hostPageSize;
  while (window.end - address < hostWindowReach && isPlain(window.end))
    window.end += hostPageSize;
  return window;
}

kernel::Window KernelMemory::find(uint64_t address, kernel::Access access) {
  const std::lock_guard lock(machine_.mutex);
  Allocation* allocation = machine_.memory.near(address);
  if (!allocation) {
    const kernel::Window window =
        machine_.memory.addresses.isOurs(address) ? kernel::Window{} : findInHost(address, access);
    command_.kernelWroteHostMemory |= writes(access) && window.end != 0;
    return window;
  }
  if (const Verdict verdict = judge(*allocation, address, access); verdict != Verdict::Allowed) {
    denials_[{address, access}] = {verdict, allocation->shared_from_this()};
    return {};
  }
  allocation->touched = true;
  command_.kernelWroteHostMemory |= writes(access) && allocation->hostCanAccess();
  if (allocation->context != command_.stream->context)
    foreign_ = allocation->shared_from_this();
  const Range range = allocation->range;
  return {range.begin, range.end, reinterpret_cast<uintptr_t>(allocation->translate(range.begin)) - range.begin};
}

void KernelMemory::recordFootprint(const kernel::Footprint& footprint) {
  constexpr Access::Mode modes[kernel::accessKinds] = {Access::Mode::Read, Access::Mode::Write,
                                                       Access::Mode::AtomicRead, Access::Mode::AtomicWrite};
  for (size_t access = 0; access < footprint.size(); ++access) {
    std::shared_ptr<std::vector<Range>> pieces;
    for (const kernel::Range& touched : footprint[access]) {
      for (Range rest{touched.begin, touched.end}; rest.begin < rest.end;) {
        Allocation* allocation = machine_.memory.near(rest.begin);
        if (!pieces || command_.footprint.back().allocation.get() != allocation) {
          pieces = std::make_shared<std::vector<Range>>();
          command_.footprint.push_back(
              {allocation ? allocation->shared_from_this() : nullptr, modes[access], rest, pieces});
        }
        const bool endsEarlier =
            allocation && allocation->range.contains(rest.begin) && allocation->range.end < rest.end;
        pieces->push_back({rest.begin, endsEarlier ? allocation->range.end : rest.end});
        rest.begin = command_.footprint.back().bounds.end = pieces->back().end;
      }
    }
  }
  for (Access& touch : command_.footprint)
    if (touch.pieces && touch.pieces->size() == 1)
      touch.pieces = nullptr;
}

void KernelMemory::finish(const kernel::KernelInfo& info, const kernel::Outcome& outcome) {
  recordFootprint(outcome.footprint);
  if (foreign_)
    machine_.report(
        {.rule = Rule::WrongContext,
         .message = fmt::format("{} belongs to {} but kernel {} uses it in {}", foreign_->name(),
                                foreign_->context->name(), readableName(info), command_.stream->context->name()),
         .memory = foreign_.get(),
         .at = command_.step.site});
  for (const kernel::Fault& fault : outcome.faults) {
    Misuse misuse = explain(fault);
    misuse.message = fmt::format("kernel {} on {} {}", readableName(info), device_.name(), misuse.message);
    misuse.at = command_.step.site;
    machine_.report(misuse);
  }
}

} // namespace zesim::model
