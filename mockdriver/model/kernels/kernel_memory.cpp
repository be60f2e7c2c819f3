#include "mockdriver/model/kernels/kernel_memory.h"

#include "mockdriver/host/page_guards.h"
#include "mockdriver/model/kernels/image.h"
#include "mockdriver/model/memory/ipc.h"
#include "mockdriver/model/schedule/pending_work.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace zesim::model {
namespace {

using host::pageSize;

/// How much malloc memory on each side of an access one answer covers.
constexpr uint64_t hostWindowReach = 64 * MiB;

ze_kernel_indirect_access_flags_t flagFor(ze_memory_type_t type) {
  if (type == ZE_MEMORY_TYPE_DEVICE)
    return ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
  return type == ZE_MEMORY_TYPE_SHARED ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED : ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
}

Permission permissionFor(kernel::Access access) {
  return writes(access) ? Permission::ReadWrite : Permission::Read;
}

} // namespace

std::optional<Pin::Use> admissionOf(const Command& command, ze_kernel_indirect_access_flags_t indirectAccess,
                                    const Allocation& allocation) {
  const Device& device = command.stream->device;
  if (&allocation.context->driver != &command.stream->context->driver)
    return std::nullopt;
  if (allocation.resident.test(device.card.index))
    return Pin::Use::MayReach;
  if (allocation.isRemoteFrom(device.card)) // neither flags nor paging cover another card's memory
    return std::nullopt;
  if (allocation.origin.alwaysResident || (indirectAccess & flagFor(allocation.type)) != 0)
    return Pin::Use::MayReach;
  return device.properties().onDemandPaging ? std::optional(Pin::Use::MayPageIn) : std::nullopt;
}

/// An argument that points into one mapping brings the others of its reservation.
bool KernelMemory::isArgument(const Allocation& allocation) const {
  return std::ranges::any_of(command_.recorded.operation->operands, [&](const Operand& operand) {
    return operand.mode == AccessMode::Argument && operand.holder.get() == allocation.holder;
  });
}

/// A possible user's pin stands for the possible users before it on its stream.
bool KernelMemory::hasPinned(const Allocation& allocation) const {
  const bool isPossibleUser =
      allocation.serial <= command_.lastAllocation && admissionOf(command_, settings_.indirectAccess, allocation);
  return allocation.holder->findPin([isPossibleUser, stream = command_.stream, id = command_.id](const Pin& pin) {
    return pin.user.id == id || (isPossibleUser && !pin.isCertain() && pin.user.stream == stream && pin.user.id > id);
  });
}

bool KernelMemory::lacksHostAtomics(kernel::Access access) const {
  return isAtomic(access) && !device_.properties().hostAtomics;
}

Verdict KernelMemory::judge(const Allocation& allocation, uint64_t address, kernel::Access access) const {
  if (!allocation.range.contains(address) || (allocation.isReservation() && !allocation.freed))
    return Verdict::Outside;
  // A pin keeps freed memory for this command: the free was deferred or blocking, or was reported as `in-use`.
  if (allocation.freed && (allocation.isReservation() || !hasPinned(allocation)))
    return Verdict::Freed;
  if (&allocation.context->driver != &command_.stream->context->driver)
    return Verdict::OtherDriver;
  if (!reaches(core_, device_, allocation))
    return Verdict::Unreachable;
  if (!admissionOf(command_, settings_.indirectAccess, allocation) && !isArgument(allocation))
    return Verdict::NotResident;
  if (isAtomic(access) && allocation.isRemoteFrom(device_.card) &&
      !core_.links.route(from(device_.card).to(*allocation.owner())).atomics)
    return Verdict::NoAtomics;
  if (allocation.type == ZE_MEMORY_TYPE_HOST && lacksHostAtomics(access) && device_.properties().checksAtomics)
    return Verdict::NoHostAtomics;
  return allocation.permission < permissionFor(access) ? Verdict::NotPermitted : Verdict::Allowed;
}

kernel::Window KernelMemory::findInHost(uint64_t address, kernel::Access access) const {
  const auto imported = memory_.findImport(address);
  const bool isImported = imported != memory_.importedHostRanges.end();
  host::liftGuards({address - std::min(address, hostWindowReach), address + hostWindowReach});
  const Range mapped = isImported || device_.properties().sharedSystemMemory
                           ? host::usablePagesAround(address, permissionFor(access))
                           : Range{};
  if (mapped.size() == 0)
    return {};
  if (isImported) {
    const Range usable = mapped.within(*imported);
    return {.begin = usable.begin, .end = usable.end, .hostReads = true};
  }
  // The simulator's own host memory may lie next to it, and must keep its bounds.
  const AddressSpace& addresses = memory_.addresses;
  const auto isPlain = [&](uintptr_t page) { return mapped.contains(page) && !addresses.isOurs(page); };
  kernel::Window window{
      .begin = address / pageSize * pageSize, .end = address / pageSize * pageSize + pageSize, .hostReads = true};
  while (address - window.begin < hostWindowReach && isPlain(window.begin - pageSize))
    window.begin -= pageSize;
  while (window.end - address < hostWindowReach && isPlain(window.end))
    window.end += pageSize;
  return window;
}

kernel::Window KernelMemory::find(uint64_t address, kernel::Access access) {
  const base::Locked locked(core_.lock);
  Allocation* allocation = memory_.near(address);
  if (!allocation) {
    const kernel::Window window = memory_.addresses.isOurs(address) ? kernel::Window{} : findInHost(address, access);
    if (writes(access) && window.end != 0)
      command_.runner->kernelWritesHostMemory(command_);
    return window;
  }
  if (const Verdict verdict = judge(*allocation, address, access); verdict != Verdict::Allowed) {
    denials_[{address, access}] = {verdict, allocation->shared_from_this()};
    return {};
  }

  checkOwnerKeeps(core_, *allocation, command_.id, "kernel", command_.recorded.site);
  // The kernel keeps the window until it ends. An argument has already pinned a whole allocation, but no whole mapping.
  const Range range = allocation->range;
  const Pin::Use use = writes(access) ? Pin::Use::Writes : Pin::Use::Reads;
  if ((allocation->isMapping() || !isArgument(*allocation)) && !allocation->holder->wasJustPinned(command_, use, range))
    command_.pin(*allocation->holder, use, range);
  allocation->storage->mayHoldData = true;
  command_.syncsThroughMemory |= isAtomic(access) && allocation->storage->file;
  if (isAtomic(access) && allocation->storage->isExported)
    command_.runner->kernelTalksToProcesses(command_);
  if (writes(access) && allocation->hostCanAccess())
    command_.runner->kernelWritesHostMemory(command_);
  if (allocation->context != command_.stream->context)
    foreign_ = allocation->shared_from_this();
  if (allocation->type == ZE_MEMORY_TYPE_HOST && lacksHostAtomics(access))
    withoutAtomics_ = allocation->shared_from_this();
  const Range window = kernel_.module->wideOffsets ? range : cutAtLargestOffset(*allocation, address);
  return {window.begin, window.end, reinterpret_cast<uintptr_t>(allocation->backing) - range.begin,
          allocation->storage->definedness.get(), allocation->hostCanAccess()};
}

Range KernelMemory::cutAtLargestOffset(const Allocation& allocation, uint64_t address) {
  constexpr uint64_t reach = 4 * GiB;
  uintptr_t highest = 0; // of the arguments that point into it
  for (const Operand& operand : command_.recorded.operation->operands)
    if (operand.mode == AccessMode::Argument && operand.holder.get() == &allocation)
      highest = std::max(highest, operand.bounds.begin);
  const Range range = allocation.range;
  if (highest == 0 || range.end - highest <= reach)
    return range;
  if (address < highest + reach)
    return {range.begin, highest + reach};
  if (!std::exchange(hasTooLargeOffset_, true))
    core_.report({.rule = Rule::OutOfBounds,
                  .message = fmt::format("kernel {} reaches more than 4 GiB past its argument, but offsets on {} have "
                                         "32 bits unless the module is built for more",
                                         kernel_.info().readableName, device_.name()),
                  .memory = &allocation,
                  .hint = "build it with -ze-opt-greater-than-4GB-buffer-required",
                  .at = command_.recorded.site});
  return range;
}

std::optional<kernel::Image> KernelMemory::findImage(uint64_t id) {
  for (const auto& [index, argument] : settings_.images)
    if (argument.first == id)
      return argument.second;
  const base::Locked locked(core_.lock);
  const Image* image = core_.find<Image>(reinterpret_cast<void*>(core_.handles.fromShort(id)));
  return image ? std::optional(image->layout()) : std::nullopt;
}

base::Origin KernelMemory::nameOrigin(const std::string& text) {
  const base::Locked locked(core_.lock);
  return memory_.originNames.originFor(text);
}

void KernelMemory::reportNow(const kernel::Fault& fault) {
  const base::Locked locked(core_.lock);
  reportFault(fault);
}

void KernelMemory::addAccess(Allocation* view, AccessMode mode, std::vector<Range> pieces) {
  if (view && !(view->storage && hasPinned(*view))) // it was unmapped under the kernel
    return;
  const Range bounds{pieces.front().begin, pieces.back().end};
  command_.accesses.emplace_back(
      view, mode, bounds, pieces.size() == 1 ? nullptr : std::make_shared<std::vector<Range>>(std::move(pieces)));
}

void KernelMemory::recordFootprint(const kernel::Footprint& footprint) {
  constexpr AccessMode modes[kernel::accessKinds] = {AccessMode::Read, AccessMode::Write, AccessMode::AtomicRead,
                                                     AccessMode::AtomicWrite};
  for (size_t kind = 0; kind < footprint.size(); ++kind) {
    if (footprint[kind].empty())
      continue;
    Allocation* view = nullptr;
    std::vector<Range> pieces; // in `view`
    for (const Range& touched : footprint[kind]) {
      for (Range rest = touched; rest.begin < rest.end; rest.begin = pieces.back().end) {
        Allocation* next = memory_.near(rest.begin);
        if (next != view && !pieces.empty())
          addAccess(view, modes[kind], std::exchange(pieces, {}));
        view = next;
        pieces.push_back(view && view->range.contains(rest.begin) ? rest.within(view->range) : rest);
      }
    }
    addAccess(view, modes[kind], std::move(pieces));
  }
}

void KernelMemory::reportFault(const kernel::Fault& fault) const {
  const kernel::KernelInfo& info = kernel_.info();
  // An access that starts in an allocation and runs over its end was never denied here.
  const auto denial = denials_.find({fault.address, fault.access});
  if (denial == denials_.end())
    core_.observer->kernelFaulted({command_, info, fault, Verdict::Outside, memory_.near(fault.address)});
  else
    core_.observer->kernelFaulted({command_, info, fault, denial->second.verdict, denial->second.allocation.get()});
}

void KernelMemory::finish(const kernel::Outcome& outcome) {
  const kernel::KernelInfo& info = kernel_.info();
  command_.mayHaveHeardFromHost |= outcome.polls;
  recordFootprint(outcome.footprint);
  if (foreign_)
    core_.report(
        {.rule = Rule::SiblingContext,
         .message = fmt::format("{} belongs to {} but kernel {} uses it in {}", foreign_->name(),
                                foreign_->context->name(), info.readableName, command_.stream->context->name()),
         .memory = foreign_.get(),
         .at = command_.recorded.site});
  if (withoutAtomics_)
    core_.report(
        {.rule = Rule::Suspicious,
         .message = fmt::format("kernel {} on {} makes an atomic access to {}, but the device reports no atomics "
                                "on host memory",
                                info.readableName, device_.name(), withoutAtomics_->name()),
         .memory = withoutAtomics_.get(),
         .hint = "use device or shared memory; on a Max this is a fault",
         .at = command_.recorded.site});
  for (const kernel::Fault& fault : outcome.faults)
    reportFault(fault);
}

} // namespace zesim::model
