#include "mockdriver/model/work/release.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;

Misuse misuseOf(const Allocation& allocation, Rule rule, std::string_view what) {
  return {.rule = rule, .message = fmt::format("{} {}", allocation.name(), what), .memory = &allocation};
}

Allocation& requireFreeable(Memory& memory, const Context& context, const void* pointer, const Origin& origin) {
  Core& core = memory.core;
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  Allocation* found = memory.near(address);
  if (!found || !found->range.contains(address))
    core.refuse(invalid, {.rule = Rule::InvalidFree, .message = "the freed pointer is no allocation"});
  Allocation& allocation = *found;
  if (allocation.freed)
    core.refuse(invalid, misuseOf(allocation, Rule::InvalidFree, "is freed twice"));
  if (&allocation.context->driver != &context.driver)
    core.refuse(invalid, misuseOf(allocation, Rule::WrongContext, "is freed through another driver handle"));
  if (&allocation.origin != &origin && allocation.origin.releasedBy != origin.releasedBy) {
    core.report(
        misuseOf(allocation, Rule::InvalidFree, fmt::format("must be released by {}", allocation.origin.releasedBy)));
    if (!allocation.origin.anyFreeWorks)
      throw Refusal{invalid};
  }
  if (allocation.context.get() != &context)
    core.report(
        misuseOf(allocation, Rule::SiblingContext,
                 fmt::format("belongs to {} but is freed through {}", allocation.context->name(), context.name())));
  if (address != allocation.range.begin)
    core.report(misuseOf(allocation, Rule::InvalidFree, "is freed through a pointer into its middle"));
  return allocation;
}

/// Keeps the memory for the pending launches that might follow a pointer into it.
void pinForPossibleUsers(PendingWork& work, Allocation& allocation) {
  for (const std::shared_ptr<Stream>& stream : work.busyStreams())
    for (Command& command : stream->pending)
      if (command.recorded.operation && allocation.serial <= command.lastAllocation)
        if (const std::optional<Pin::Use> use = command.recorded.operation->possibleUse(command, allocation))
          command.pin(allocation, *use);
}

} // namespace

void freeMemory(Memory& memory, Scheduler& scheduler, Context& context, const void* pointer, const Origin& origin,
                FreePolicy policy) {
  Allocation& allocation = requireFreeable(memory, context, pointer, origin);
  if (policy == FreePolicy::Now)
    memory.core.releasing(
        {.memory = &allocation,
         .action = "freed",
         .user = allocation.user(),
         .hint = "wait for the work first, or use zeMemFreeExt with the blocking or deferred policy"});
  else
    pinForPossibleUsers(scheduler.work, allocation);

  if (policy == FreePolicy::Blocking) {
    const std::shared_ptr<Allocation> alive = allocation.shared_from_this();
    scheduler.waits.finishUsersOf(allocation);
    if (allocation.freed) // by another thread
      memory.core.refuse(invalid, misuseOf(allocation, Rule::InvalidFree, "is freed twice"));
  }
  memory.free(allocation);
}

void destroyContext(Scheduler& scheduler, Context& context) {
  Core& core = scheduler.core;
  const Command* user = nullptr;
  for (const std::shared_ptr<Stream>& stream : std::vector(scheduler.work.busyStreams()))
    if (stream->context.get() == &context)
      scheduler.runTrailingMarkers(*stream);
  // The work of a destroyed queue was reported with the queue.
  for (const std::shared_ptr<Stream>& stream : scheduler.work.busyStreams())
    if (!user && stream->context.get() == &context && !stream->closed)
      user = stream->user();
  core.releasing({.object = &context, .action = "destroyed", .user = user});

  // Each child holds a reference, so with none but the handle table's there is nothing to look for.
  const bool mayHaveChildren = !user && context.weak_from_this().use_count() > 1;
  for (const Object* object : mayHaveChildren ? core.handles.liveObjects() : std::vector<Object*>())
    if (const auto* child = dynamic_cast<const ContextObject*>(object); child && child->context.get() == &context) {
      core.report({.rule = Rule::Suspicious,
                   .message = fmt::format("{} is destroyed before objects that were made in it", context.name()),
                   .object = child});
      break;
    }
  core.handles.remove(context);
}

} // namespace zesim::model
