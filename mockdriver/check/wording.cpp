#include "mockdriver/check/wording.h"

#include "mockdriver/host/symbols.h"

#include <fmt/core.h>

namespace zesim::check {
namespace {

using namespace model;
using host::Argument;
using host::Call;
using host::locateOnce;

std::string describeAddress(const Machine& machine, uintptr_t address) {
  const Allocation* allocation = machine.memory.near(address);
  if (!allocation || address < allocation->range.begin)
    return address ? fmt::format("{:#x}", address) : "null";
  const uint64_t offset = address - allocation->range.begin;
  return offset == 0 ? allocation->name() : fmt::format("{}+{}", allocation->name(), offset);
}

std::string describe(const Machine& machine, Function function, Argument argument) {
  switch (argument.type) {
  case Argument::Type::Handle:
    return machine.handles.nameOf(argument.value);
  case Argument::Type::Address:
    return describeAddress(machine, argument.value);
  case Argument::Type::Wide:
    if (!functionName(function).ends_with("Synchronize"))
      return formatBytes(argument.value);
    return argument.value == waitForever ? "no time-out" : fmt::format("{} ns", argument.value);
  case Argument::Type::Number:
    return std::to_string(argument.value);
  case Argument::Type::Omitted:
    break;
  }
  return {};
}

std::string_view nature(const Allocation& allocation) {
  if (allocation.isReservation())
    return "virtual addresses";
  if (allocation.type == ZE_MEMORY_TYPE_DEVICE)
    return "device memory";
  return allocation.type == ZE_MEMORY_TYPE_HOST ? "host memory" : "shared memory";
}

std::string describeRoute(const Machine& machine, Direction direction) {
  const Route& route = machine.links.route(direction);
  std::string text = fmt::format("{} -> {} ", direction.accessor->name, direction.owner->name);
  if (!route.works && route.claimed)
    return text += route.echoed ? "has no link, but the driver echoes the opposite direction's answer"
                                : "is claimed by the driver but refused (a fault in the topology)";
  if (!route.works)
    return text += "has no link";
  text += "has one";
  if (route.link && route.link->line.number != 0)
    text += fmt::format(" ({}:{})", machine.topology.file, route.link->line.number);
  return text;
}

} // namespace

std::string describe(Site site) {
  const std::string& place = locateOnce(site.stack).place;
  return site.function == Function::Count ? place : fmt::format("{} at {}", functionName(site.function), place);
}

std::string describe(const Machine& machine, const Call& call) {
  std::string arguments;
  for (const Argument& argument : call.arguments())
    if (argument.type != Argument::Type::Omitted)
      arguments += fmt::format("{}{}", arguments.empty() ? "" : ", ", describe(machine, call.function(), argument));
  return fmt::format("{}({})", functionName(call.function()), arguments);
}

std::string describe(const Allocation& allocation) {
  std::string owner;
  if (const Card* card = allocation.owner())
    owner = " of " + (card == &allocation.device->card ? allocation.device->name() : card->name);
  return fmt::format("{}, {} of {}{}, {} at {}", allocation.name(), formatBytes(allocation.range.size()),
                     nature(allocation), owner, allocation.origin.came, locateOnce(allocation.created.stack).place);
}

std::string describe(const Object& object) {
  return object.created.stack ? fmt::format("{}, from {}", object.name(), describe(object.created)) : object.name();
}

std::string describe(const Command& command) {
  return fmt::format("{} on {} ({}), from {}", command.recorded.name(), command.stream->name,
                     command.stream->device.name(), describe(command.recorded.site));
}

std::string describe(const Machine& machine, Direction direction) {
  return fmt::format("{}; {}", describeRoute(machine, direction), describeRoute(machine, direction.reversed()));
}

} // namespace zesim::check
