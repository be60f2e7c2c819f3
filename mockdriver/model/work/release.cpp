#include "mockdriver/model/work/release.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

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
  // MPI libraries close a window at its offset, and an opened handle is never pooled, so that works.
  if (address != allocation.range.begin)
    core.report(&allocation.origin == &origins::opened
                    ? misuseOf(allocation, Rule::Suspicious, "is closed through a pointer into its middle")
                    : misuseOf(allocation, Rule::InvalidFree, "is freed through a pointer into its middle"));
  return allocation;
}

/// Keeps the memory for the stream's launches that might follow a pointer into it. The pin of a follower stands for the
/// launches before it too, or a free after each launch would take as many pins as the square of their number.
void pinForPossibleUsers(Stream& stream, Allocation& allocation) {
  bool pagingIsCovered = false;
  for (auto command = stream.pending.rbegin();
       command != stream.pending.rend() && allocation.serial <= command->lastAllocation; ++command) {
    const Operation* operation = command->recorded.operation.get();
    const std::optional<Pin::Use> use = operation ? operation->possibleUse(*command, allocation) : std::nullopt;
    if (!use || (use == Pin::Use::MayPageIn && pagingIsCovered))
      continue;
    command->pin(allocation, *use);
    if (command->recorded.followsEarlier && use == Pin::Use::MayReach)
      return;
    pagingIsCovered |= command->recorded.followsEarlier;
  }
}

/// The work of a destroyed queue was reported with the queue.
const Command* userOf(Scheduler& scheduler, const Context& context) {
  if (context.busyStreams == 0)
    return nullptr;
  for (const std::shared_ptr<Stream>& stream : std::vector(scheduler.work.busyStreams()))
    if (stream->context.get() == &context)
      scheduler.runTrailingMarkers(*stream);
  for (const std::shared_ptr<Stream>& stream : scheduler.work.busyStreams())
    if (stream->context.get() == &context && !stream->closed && stream->user())
      return stream->user();
  return nullptr;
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
    for (const std::shared_ptr<Stream>& stream : scheduler.work.busyStreams())
      if (stream->lastLaunch >= stream->pending.front().position.number)
        pinForPossibleUsers(*stream, allocation);

  if (policy == FreePolicy::Blocking) {
    const std::shared_ptr<Allocation> alive = allocation.shared_from_this();
    scheduler.waits.finishUsersOf(allocation);
    if (allocation.freed) // by another thread
      memory.core.refuse(invalid, misuseOf(allocation, Rule::InvalidFree, "is freed twice"));
  }
  if (Storage& storage = *allocation.storage; allocation.origin.ownsBytes && !storage.aliases.empty())
    for (const std::shared_ptr<Stream>& stream : scheduler.work.busyStreams())
      storage.lastCommandBeforeFree = std::max(storage.lastCommandBeforeFree, stream->pending.back().id);
  memory.free(allocation);
}

void destroyContext(Scheduler& scheduler, Context& context) {
  Core& core = scheduler.core;
  const Command* user = userOf(scheduler, context);
  core.releasing({.object = &context, .action = "destroyed", .user = user});
  const auto child = std::ranges::find(context.children, false, &Object::destroyed);
  if (!user && child != context.children.end())
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("{} is destroyed before objects that were made in it", context.name()),
                 .object = *child,
                 .isHousekeeping = true});
  core.handles.remove(context);
}

} // namespace zesim::model
