#include "mockdriver/model/memory/operand.h"

#include "mockdriver/model/machine.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

using Origin = Allocation::Origin;
constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;

[[noreturn]] void refuseOutOfBounds(Machine& machine, Range range, std::string_view role, const Allocation* nearest) {
  Misuse misuse{.rule = Rule::OutOfBounds, .memory = nearest};
  if (!nearest) {
    misuse.message = fmt::format("{} is not in any allocation or mapped host memory", role);
    misuse.notes = {{"access", fmt::format("{} at {:#x}", formatBytes(range.size()), range.begin)}};
  } else {
    misuse.message = nearest->origin == Origin::Reservation
                         ? fmt::format("{} covers virtual addresses of {} that are not mapped", role, nearest->name())
                         : fmt::format("{} does not lie within {}", role, nearest->name());
    misuse.notes = {{"access", fmt::format("{} at offset {}", formatBytes(range.size()),
                                           static_cast<int64_t>(range.begin - nearest->range.begin))}};
  }
  machine.refuse(invalid, misuse);
}

void checkPermission(Machine& machine, const Allocation& allocation, Access::Mode mode, std::string_view role) {
  if (mode == Access::Mode::Read ? !allocation.readable : !allocation.writable)
    machine.refuse(invalid, {.rule = Rule::InvalidArgument,
                             .message = fmt::format("{} is mapped without {} access", role,
                                                    mode == Access::Mode::Read ? "read" : "write"),
                             .memory = &allocation});
}

} // namespace

Allocation& requireAllocation(Machine& machine, Range range, std::string_view role) {
  Allocation* allocation = machine.memory.near(range.begin);
  if (!allocation || !allocation->range.contains(range.begin))
    refuseOutOfBounds(machine, range, role, allocation && !allocation->freed ? allocation : nullptr);
  if (allocation->freed)
    machine.refuse(invalid, {.rule = Rule::UseAfterFree,
                             .message = fmt::format("{} is {}, which has been freed", role, allocation->name()),
                             .memory = allocation});
  const bool continues =
      allocation->origin == Origin::Mapping && machine.memory.addresses.near(range.begin)->range.covers(range);
  if (allocation->origin == Origin::Reservation || !(continues || allocation->range.covers(range)))
    refuseOutOfBounds(machine, range, role, allocation);
  return *allocation;
}

bool checkContext(Machine& machine, const Allocation& allocation, const Context& context) {
  if (allocation.context.get() == &context)
    return true;
  const bool sameDriver = &allocation.context->driver == &context.driver;
  machine.report(
      {.rule = Rule::WrongContext,
       .message = fmt::format("{} belongs to {}{} but is used in {}", allocation.name(), allocation.context->name(),
                              sameDriver ? "" : " of another driver handle", context.name()),
       .memory = &allocation});
  return sameDriver;
}

Reach checkReach(Machine& machine, const Allocation& allocation, const Device& device, std::string_view action) {
  if (!allocation.owner())
    return Reach::Works;
  const Direction direction = from(device.card).to(*allocation.owner());
  const Route& route = machine.links.route(direction);
  if (route.works)
    return Reach::Works;
  machine.report({.rule = ruleForUsing(route),
                  .message = fmt::format("{} {} {}", device.name(), action,
                                         route.claimed ? "over a link that the driver claims and then refuses"
                                                       : "that it cannot reach"),
                  .memory = &allocation,
                  .direction = direction});
  return route.claimed ? Reach::Refused : Reach::Missing;
}

Operand resolveOperand(Machine& machine, const Context& context, const Device& device, Access touch,
                       std::string_view role, std::vector<Access>& touches) {
  const Range whole = touch.bounds;
  if (!machine.memory.addresses.isOurs(whole.begin)) {
    if (!isMappedOnHost(whole) || machine.memory.addresses.isOurs(whole.end - 1))
      refuseOutOfBounds(machine, whole, role, nullptr);
    touches.push_back(std::move(touch));
    return {.bytes = reinterpret_cast<std::byte*>(whole.begin)};
  }

  Operand operand;
  for (Range rest = whole; rest.begin < rest.end;) {
    Allocation& allocation = requireAllocation(machine, rest, role);
    // Another driver handle's host memory passes as malloc memory would; its device memory cannot be imported.
    if (!checkContext(machine, allocation, context) && !allocation.hostCanAccess())
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
    const bool sameDriver = &allocation.context->driver == &context.driver;
    const std::string_view action =
        touch.mode == Access::Mode::Read ? "was asked to read memory" : "was asked to write memory";
    if (sameDriver && checkReach(machine, allocation, device, action) != Reach::Works)
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
    checkPermission(machine, allocation, touch.mode, role);

    if (!operand.bytes)
      operand = {.bytes = allocation.translate(whole.begin), .owner = allocation.owner()};
    if (allocation.owner())
      operand.corrupted |= machine.links.route(from(device.card).to(*allocation.owner())).corrupts;
    touches.push_back({.allocation = allocation.shared_from_this(),
                       .mode = touch.mode,
                       .bounds = {rest.begin, std::min(rest.end, allocation.range.end)},
                       .pieces = touch.pieces});
    rest.begin = allocation.range.end;
  }
  return operand;
}

bool checkHostMemory(Machine& machine, const RecordedCommand& step) {
  const bool mapped = std::ranges::all_of(
      step.operation->touches, [](const Access& touch) { return touch.allocation || isMappedOnHost(touch.bounds); });
  if (!mapped)
    machine.report({.rule = Rule::UseAfterFree,
                    .message = fmt::format("host memory was freed before a queued {} used it", step.name()),
                    .at = step.site});
  return mapped;
}

} // namespace zesim::model
