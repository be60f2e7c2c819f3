// The words for what a launch did wrong. Each message continues "kernel saxpy on gpu0 ...".

#include "mockdriver/check/kernel_faults.h"

#include "mockdriver/model/kernels/image.h"
#include "mockdriver/model/kernels/kernel.h"
#include "mockdriver/model/kernels/kernel_fault.h"
#include "support/text.h"

#include <fmt/core.h>

namespace zesim::check {
namespace {

using namespace model;
using kernel::Fault;

std::string_view verbOf(kernel::Access access) {
  constexpr std::string_view verbs[kernel::accessKinds] = {"reads", "writes", "atomically reads", "atomically updates"};
  return verbs[static_cast<size_t>(access)];
}

std::string format(const kernel::Index& id) {
  return fmt::format("({}, {}, {})", id[0], id[1], id[2]);
}

std::string describe(const kernel::WorkItem& item) {
  return fmt::format("global id {}, local id {}, in work-group {}", format(item.globalId), format(item.localId),
                     format(item.groupId));
}

/// "offset 16 of memory#3"
std::string placeOf(const Machine& machine, uint64_t address) {
  const Allocation* allocation = machine.memory.near(address);
  return allocation ? fmt::format("offset {} of {}", address - allocation->range.begin, allocation->name())
                    : fmt::format("{:#x}", address);
}

Misuse explainRace(const Machine& machine, const Fault& fault) {
  const bool isLocal = !fault.detail.empty();
  return {.rule = Rule::Race,
          .message = fmt::format("has a work-item that {} {} memory which another {}, and nothing orders the two",
                                 verbOf(fault.access), isLocal ? "local" : "global", verbOf(fault.otherAccess)),
          .memory = machine.memory.near(fault.address),
          .notes = {{"bytes", isLocal ? fault.detail : placeOf(machine, fault.address)}},
          .hint = fault.item.groupId == fault.other.groupId
                      ? fmt::format("put a barrier between them that fences {} memory", isLocal ? "local" : "global")
                      : "work-groups are ordered only by atomics with release and acquire, at device scope"};
}

/// Which allocation a stray address was meant for. A slot ends with its gap, so what lies just before `next` is in the
/// slot of `before`. Either may be null.
const Allocation* closerOf(const Allocation* before, const Allocation* next, uintptr_t address) {
  if (!next || next->freed || next->range.begin <= address)
    return before;
  const uint64_t shortBy = next->range.begin - address;
  return !before || address - before->range.begin > before->range.size() + shortBy ? next : before;
}

Misuse explainOutside(const Machine& machine, const Device& device, const Fault& fault, const Allocation* nearest) {
  Misuse misuse{.rule = Rule::OutOfBounds, .memory = nearest};
  if (!nearest) {
    misuse.message = fmt::format("{} memory that is no allocation", verbOf(fault.access));
    if (fault.address < AddressSpace::granule)
      misuse.hint = "this is a null pointer, or an offset from one";
    else if (!machine.memory.addresses.isOurs(fault.address) &&
             host::checkPages({fault.address, fault.address + 1}, Permission::Read) != host::PageState::Unmapped)
      misuse.hint =
          fmt::format("this is plain host memory, which {} cannot use; allocate host or shared memory", device.name());
  } else if (nearest->isReservation()) {
    misuse.message =
        fmt::format("{} virtual addresses of {} that are not mapped", verbOf(fault.access), nearest->name());
  } else {
    misuse.message = fmt::format("{} outside {}", verbOf(fault.access), nearest->name());
  }
  return misuse;
}

Misuse explainNotResident(const Device& device, const Allocation& allocation) {
  Misuse misuse{.rule = Rule::NotResident,
                .message = fmt::format("follows a pointer into {}, which is not resident there", allocation.name())};
  const char* flag = allocation.type == ZE_MEMORY_TYPE_DEVICE
                         ? "DEVICE"
                         : (allocation.type == ZE_MEMORY_TYPE_SHARED ? "SHARED" : "HOST");
  if (&allocation.origin == &origins::image)
    misuse.hint = "call zeContextMakeImageResident for a bindless image";
  else if (allocation.isRemoteFrom(device.card))
    misuse.hint =
        "indirect-access flags do not cover a peer's memory: call zeContextMakeMemoryResident, or enable peer access";
  else
    misuse.hint =
        fmt::format("set ZE_KERNEL_INDIRECT_ACCESS_FLAG_{} on this kernel, or call zeContextMakeMemoryResident", flag);
  return misuse;
}

Misuse explainMissingImage(const Machine& machine, const Fault& fault) {
  const HandleTable::Tombstone* ended = machine.handles.findTombstone(machine.handles.fromShort(fault.address));
  if (!ended || ended->type != &Image::kind)
    return {.rule = Rule::InvalidHandle,
            .message = fmt::format("{} an image through {:#x}, which is none", verbOf(fault.access), fault.address)};
  return {.rule = Rule::UseAfterFree,
          .message = fmt::format("{} image#{}, which has been destroyed", verbOf(fault.access), ended->serial),
          .sites = {{"destroyed", ended->destroyedAt}}};
}

Misuse explainGlobal(const Machine& machine, const KernelFault& denied) {
  const Fault& fault = denied.fault;
  const Device& device = denied.command.stream->device;
  const Verdict verdict = denied.verdict;
  const Allocation* allocation = denied.allocation;
  if (verdict == Verdict::Outside)
    allocation = closerOf(allocation, machine.memory.near(fault.address + host::pageSize), fault.address);

  Misuse misuse;
  const auto say = [&](Rule rule, std::string_view why) {
    misuse = {.rule = rule, .message = fmt::format("{} {}{}", verbOf(fault.access), allocation->name(), why)};
  };
  switch (verdict) {
  case Verdict::Freed:
    say(Rule::UseAfterFree, ", which has been freed");
    break;
  case Verdict::OtherDriver:
    say(Rule::WrongContext, ", which belongs to another driver handle");
    break;
  case Verdict::Unreachable:
    if (machine.links.route(from(device.card).to(*allocation->owner())).claimed)
      say(Rule::LinkRefused, " over a link that the driver claims and then refuses");
    else
      say(Rule::PeerUnreachable, ", which it cannot reach");
    break;
  case Verdict::NoAtomics:
    say(Rule::PeerUnreachable, " over a link that has no atomics");
    misuse.hint = "zeDeviceGetP2PProperties says whether a link has atomics";
    break;
  case Verdict::NoHostAtomics:
    say(Rule::InvalidArgument, ", but the device has no atomics on host memory");
    misuse.hint = "use device or shared memory; zeDeviceGetMemoryAccessProperties says where atomics work";
    break;
  case Verdict::NotResident:
    misuse = explainNotResident(device, *allocation);
    break;
  case Verdict::NotPermitted:
    say(Rule::InvalidArgument, ", which is mapped without that access");
    break;
  default:
    misuse = explainOutside(machine, device, fault, allocation);
  }
  misuse.memory = allocation;
  if (verdict == Verdict::Unreachable || verdict == Verdict::NoAtomics)
    misuse.direction = from(device.card).to(*allocation->owner());
  const std::string place =
      allocation ? fmt::format("offset {}", static_cast<int64_t>(fault.address - allocation->range.begin))
                 : fmt::format("{:#x}", fault.address);
  misuse.notes = {{"access", fmt::format("{} at {}", formatBytes(fault.size), place)}};
  return misuse;
}

} // namespace

Misuse explain(const Machine& machine, const KernelFault& kernelFault) {
  const Fault& fault = kernelFault.fault;
  Misuse misuse{.rule = Rule::OutOfBounds,
                .notes = {{"access", fmt::format("{} at {}", formatBytes(fault.size), fault.detail)}}};
  switch (fault.kind) {
  case Fault::Kind::Global:
    misuse = explainGlobal(machine, kernelFault);
    break;
  case Fault::Kind::Local:
    misuse.message = fmt::format("{} outside its local memory", verbOf(fault.access));
    break;
  case Fault::Kind::Private:
    misuse.message = fmt::format("{} outside its private memory", verbOf(fault.access));
    break;
  case Fault::Kind::Constant:
    misuse.message = writes(fault.access) ? "writes to a constant" : "reads outside a constant";
    break;
  case Fault::Kind::Misaligned:
    misuse.rule = Rule::InvalidArgument;
    misuse.message = "makes an atomic access that is not aligned";
    misuse.memory = machine.memory.near(fault.address);
    break;
  case Fault::Kind::Assertion:
    misuse = {.rule = Rule::InvalidArgument, .message = fmt::format("stops: {}", fault.detail)};
    break;
  case Fault::Kind::Unsupported:
    misuse = {.rule = Rule::KernelUnsupported, .message = fault.detail};
    break;
  case Fault::Kind::StrayShuffle:
    misuse = {.rule = Rule::Suspicious,
              .message = fmt::format("has a shuffle in which every work-item reads from outside its sub-group of {}",
                                     kernelFault.info.subGroupSize),
              .hint = "code written for 32 lanes must require that size, as with [[sycl::reqd_sub_group_size(32)]]"};
    break;
  case Fault::Kind::OutsideImage:
    misuse.message = fmt::format("{} outside an image", verbOf(fault.access));
    misuse.memory = machine.memory.near(fault.address);
    break;
  case Fault::Kind::NoImage:
    misuse = explainMissingImage(machine, fault);
    break;
  case Fault::Kind::Divergence:
    misuse = {.rule = Rule::Divergence,
              .message = "has " + fault.detail,
              .hint = "let every work-item reach it, and guard only the work before and after"};
    break;
  case Fault::Kind::Race:
    misuse = explainRace(machine, fault);
    break;
  case Fault::Kind::Uninitialized:
    misuse = uninitialized(machine.memory, fault.detail, fault.origin);
    if (fault.address != 0)
      misuse.notes.push_back({"bytes", placeOf(machine, fault.address)});
    break;
  }
  misuse.notes.push_back({"work-item", describe(fault.item)});
  misuse.kernel = kernelFault.info.readableName;
  misuse.source = fault.item.sourceLine;
  if (!misuse.source.empty())
    misuse.notes.push_back({"source", std::string(baseName(misuse.source))});
  if (fault.kind == Fault::Kind::Race || fault.kind == Fault::Kind::Divergence)
    misuse.notes.push_back(
        {fault.kind == Fault::Kind::Race ? "other" : "missing",
         describe(fault.other) +
             (fault.other.sourceLine.empty() ? "" : ", at " + std::string(baseName(fault.other.sourceLine)))});
  const std::string launch =
      fmt::format("kernel {} on {}", kernelFault.info.readableName, kernelFault.command.stream->device.name());
  misuse.message = launch + " " + misuse.message;
  if (fault.endsLaunch)
    misuse.abandoned = launch;
  misuse.at = kernelFault.command.recorded.site;
  return misuse;
}

} // namespace zesim::check
