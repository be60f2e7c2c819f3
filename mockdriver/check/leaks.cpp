#include "mockdriver/check/leaks.h"

#include <fmt/core.h>

namespace zesim::check {

using namespace model;

namespace {

/// A program that lets go of its context has let go of the runtime's objects in it.
bool outlivesContext(const Object& object) {
  const auto* child = dynamic_cast<const ContextObject*>(&object);
  return child && child->context->destroyed;
}

} // namespace

void reportLeaks(const Machine& machine, Reporter& reporter) {
  for (const Object* object : machine.handles.liveObjects())
    if (object->type->mustBeDestroyed && !object->inherited && !machine.driverOwned.isDefaultContext(*object))
      reporter.report({.rule = Rule::Leak,
                       .message = fmt::format("{} is never destroyed", object->name()),
                       .at = object->created,
                       .isHousekeeping = outlivesContext(*object)});

  for (const Allocation* allocation : machine.memory.liveAllocations())
    if (!allocation->origin.leaksUnless.empty() && !allocation->inherited)
      reporter.report({.rule = Rule::Leak,
                       .message = fmt::format("{} is never {}", allocation->name(), allocation->origin.leaksUnless),
                       .memory = allocation,
                       .at = allocation->created});

  for (const Exports::Entry& entry : machine.memory.exports.outstanding())
    reporter.report({.rule = Rule::Leak,
                     .message = fmt::format("IPC handles for {} are never put back", entry.name),
                     .notes = {{"handles", std::to_string(entry.handles)}},
                     .at = entry.firstGot});
}

} // namespace zesim::check
