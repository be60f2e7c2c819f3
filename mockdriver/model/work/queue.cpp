#include "mockdriver/model/work/queue.h"

#include <fmt/core.h>

namespace zesim::model {

ze_result_t execute(Scheduler& scheduler, Queue& queue, std::span<CommandList* const> lists, Fence* fence) {
  if (fence && fence->queue.get() != &queue)
    scheduler.core.refuse(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                          {.rule = Rule::WrongContext,
                           .message = fmt::format("{} belongs to {} but is used with {}", fence->name(),
                                                  fence->queue->name(), queue.name()),
                           .object = fence});
  Stream& stream = *queue.stream;
  for (const CommandList* list : lists)
    list->checkExecution(stream);
  for (CommandList* list : lists)
    list->submitTo(stream);
  scheduler.submit(stream, {.label = "end of lists", .site = here(), .followsEarlier = true, .holdsLater = true});
  if (fence) {
    // Intel's driver ties a fence to its latest submission, whether or not the program reset it.
    if (!fence->signal->isUnused())
      fence->signal = std::make_shared<Signal>();
    scheduler.submit(stream, {.label = "fence",
                              .site = here(),
                              .signal = {fence->shared_from_this(), fence->signal},
                              .followsEarlier = true});
  }
  return scheduler.submitted(stream);
}

ze_result_t waitFor(Scheduler& scheduler, Fence& fence, uint64_t timeoutNs) {
  if (!fence.signal->isUnused())
    return scheduler.waits.wait(fence, fence.signal, timeoutNs);
  if (timeoutNs == waitForever)
    scheduler.core.report(
        {.rule = Rule::Suspicious,
         .message = fmt::format("a wait for {} ends at once with NOT_READY, because no submission is to signal it",
                                fence.name()),
         .object = &fence,
         .hint = "for the first round of a loop, create it with ZE_FENCE_FLAG_SIGNALED"});
  return scheduler.waits.ended({.event = {fence.shared_from_this(), fence.signal}}, timeoutNs, ZE_RESULT_NOT_READY);
}

void checkFenceIdle(Scheduler& scheduler, Fence& fence, std::string_view action) {
  if (fence.isPinned())
    scheduler.runTrailingMarkers(*fence.queue->stream);
  scheduler.core.releasing({.object = &fence, .action = action, .user = fence.user()});
}

} // namespace zesim::model
