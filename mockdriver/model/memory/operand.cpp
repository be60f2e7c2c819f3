#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

[[noreturn]] void refuseOutOfBounds(Core& core, Range range, std::string_view role, const Allocation* nearest) {
  Misuse misuse{.rule = Rule::OutOfBounds, .memory = nearest};
  if (!nearest) {
    misuse.message = fmt::format("{} is not in any allocation or mapped host memory", role);
    misuse.notes = {{"access", fmt::format("{} at {:#x}", formatBytes(range.size()), range.begin)}};
  } else {
    misuse.message = nearest->isReservation()
                         ? fmt::format("{} covers virtual addresses of {} that are not mapped", role, nearest->name())
                         : fmt::format("{} does not lie within {}", role, nearest->name());
    misuse.notes = {{"access", fmt::format("{} at offset {}", formatBytes(range.size()),
                                           static_cast<int64_t>(range.begin - nearest->range.begin))}};
  }
  core.refuse(invalid, misuse);
}

Permission permissionFor(AccessMode mode) {
  return writes(mode) ? Permission::ReadWrite : Permission::Read;
}

Misuse forbidden(const Operand& operand, const Allocation* view) {
  return {.rule = Rule::InvalidArgument,
          .message =
              fmt::format("{} is mapped without {} access", operand.role, writes(operand.mode) ? "write" : "read"),
          .memory = view};
}

/// What lies in the gaps between pieces does not matter.
host::PageState stateOfPlain(const Operand& operand) {
  const Permission needed = permissionFor(operand.mode);
  const host::PageState ofBounds = host::checkPages(operand.bounds, needed);
  if (ofBounds == host::PageState::Usable || !operand.pieces)
    return ofBounds;
  for (const Range& piece : *operand.pieces)
    if (const host::PageState state = host::checkPages(piece, needed); state != host::PageState::Usable)
      return state;
  return host::PageState::Usable;
}

/// Refuses unless the device can reach the view, and the view allows the access.
void requireUsable(Core& core, const Operand& operand, const Allocation& view, const Device& device) {
  const std::string_view action = writes(operand.mode) ? "was asked to write memory" : "was asked to read memory";
  if (checkReach(core, view, device, action) != Reach::Works)
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  if (view.permission < permissionFor(operand.mode))
    core.refuse(invalid, forbidden(operand, &view));
}

/// Calls `visit(view, addresses)` for each part of an operand that has a holder. An unmapped part is the last.
template <class Visit>
void forEachView(const Operand& operand, const Visit& visit) {
  for (Range rest = operand.bounds; rest.begin < rest.end;) {
    Allocation& view = viewAt(*operand.holder, rest.begin);
    visit(view, rest.within(view.range));
    rest.begin = view.range.end;
  }
}

} // namespace

Allocation& requireAllocation(Memory& memory, Range range, std::string_view role) {
  Core& core = memory.core;
  Allocation* allocation = memory.near(range.begin);
  if (!allocation || !allocation->range.contains(range.begin))
    refuseOutOfBounds(core, range, role, allocation && !allocation->freed ? allocation : nullptr);
  if (allocation->freed)
    core.refuse(invalid, {.rule = Rule::UseAfterFree,
                          .message = fmt::format("{} is {}, which has been freed", role, allocation->name()),
                          .memory = allocation});
  if (allocation->isReservation() || !allocation->holder->range.covers(range))
    refuseOutOfBounds(core, range, role, allocation);
  return *allocation;
}

bool checkContext(Core& core, const Allocation& allocation, const Context& context) {
  return allocation.context.get() == &context ||
         core.reportMixing(allocation.name(), *allocation.context, context, {.memory = &allocation});
}

bool reaches(const Core& core, const Device& device, const Allocation& allocation) {
  return !allocation.owner() || core.links.route(from(device.card).to(*allocation.owner())).works;
}

Reach checkReach(Core& core, const Allocation& allocation, const Device& device, std::string_view action) {
  if (!allocation.owner())
    return Reach::Works;
  const Direction direction = from(device.card).to(*allocation.owner());
  const Route& route = core.links.route(direction);
  if (route.works)
    return Reach::Works;
  core.report({.rule = ruleForUsing(route),
               .message = fmt::format("{} {} {}", device.name(), action,
                                      route.claimed ? "over a link that the driver claims and then refuses"
                                                    : "that it cannot reach"),
               .memory = &allocation,
               .direction = direction});
  return route.claimed ? Reach::Refused : Reach::Missing;
}

Operand makeOperand(Memory& memory, const Context& context, const Device& device, AccessMode mode, Range bounds,
                    std::string_view role, const std::function<Pieces()>& listPieces) {
  Core& core = memory.core;
  Operand operand{.mode = mode, .bounds = bounds, .role = role};
  if (!memory.addresses.isOurs(bounds.begin)) {
    if (bounds.size() == 0 || memory.addresses.overlaps(bounds))
      refuseOutOfBounds(core, bounds, role, nullptr);
    if (listPieces && host::checkPages({bounds.end - 1, bounds.end}, Permission::Read) == host::PageState::Usable)
      operand.pieces = listPieces();
    const host::PageState state = stateOfPlain(operand);
    if (state == host::PageState::Unmapped)
      refuseOutOfBounds(core, bounds, role, nullptr);
    if (state == host::PageState::Forbidden)
      core.refuse(invalid, forbidden(operand, nullptr));
    return operand;
  }

  for (Range rest = bounds; rest.begin < rest.end;) {
    Allocation& view = requireAllocation(memory, rest, role);
    // Another driver handle's host memory passes as malloc memory would; its device memory cannot be imported.
    if (checkContext(core, view, context))
      requireUsable(core, operand, view, device);
    else if (!view.hostCanAccess())
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
    if (!operand.holder)
      operand.holder = view.holder->shared_from_this();
    rest.begin = view.range.end;
  }
  if (listPieces)
    operand.pieces = listPieces();
  return operand;
}

void addArgument(Memory& memory, const Context& context, const Device& device, uintptr_t pointer,
                 std::vector<Operand>& operands) {
  Allocation* view = memory.near(pointer);
  if (!view || view->freed || !view->range.contains(pointer) || &view->context->driver != &context.driver ||
      !reaches(memory.core, device, *view))
    return;
  Operand& argument = operands.emplace_back();
  argument.mode = AccessMode::Argument;
  argument.bounds = {pointer, pointer + 1};
  argument.holder = view->holder->shared_from_this();
  argument.mayBeUnmapped = view->isReservation();
}

void checkOperandAgain(Core& core, const Operand& operand, const Object& list, const Device& device, Appended command) {
  if (!checkPlainMemory(core, operand, command))
    throw Refusal{invalid};
  if (!operand.holder || operand.mayBeUnmapped)
    return;
  forEachView(operand, [&](const Allocation& view, Range) {
    if (view.freed || view.isReservation())
      core.refuse(invalid,
                  {.rule = Rule::UseAfterFree,
                   .message = fmt::format("{} holds a {} on {}, {}", list.name(), command.name, view.name(),
                                          view.freed ? "which has been freed" : "where it is no longer mapped"),
                   .memory = &view,
                   .sites = {{"appended", command.site}}});
    if (view.isMapping() && operand.mode != AccessMode::Argument)
      requireUsable(core, operand, view, device);
  });
}

bool checkPlainMemory(Core& core, const Operand& operand, Appended command) {
  const host::PageState state = operand.holder ? host::PageState::Usable : stateOfPlain(operand);
  if (state == host::PageState::Usable)
    return true;
  const bool freed = state == host::PageState::Unmapped;
  core.report({.rule = freed ? Rule::UseAfterFree : Rule::InvalidArgument,
               .message = fmt::format("host memory was {} before a queued {} used it", freed ? "freed" : "protected",
                                      command.name),
               .at = command.site});
  return false;
}

void resolve(const Operand& operand, std::vector<Access>& accesses) {
  if (!operand.holder) {
    accesses.emplace_back(nullptr, operand.mode, operand.bounds, operand.pieces);
    return;
  }
  forEachView(operand, [&](Allocation& view, Range addresses) {
    ZESIM_ASSERT(operand.mayBeUnmapped || (view.storage && !view.freed));
    if (view.storage)
      accesses.emplace_back(&view, operand.mode, addresses, operand.pieces);
  });
}

} // namespace zesim::model
