#pragma once

#include "mockdriver/model/work/command_list.h"

namespace zesim::model {

class Queue : public ContextObject {
public:
  static constexpr Kind kind{"queue"};

  explicit Queue(std::shared_ptr<Stream> stream) : ContextObject(*stream->context), stream(std::move(stream)) {}

  std::shared_ptr<Stream> stream;
};

class Fence : public ContextObject {
public:
  static constexpr Kind kind{"fence"};

  explicit Fence(Queue& queue) : ContextObject(*queue.context), queue(share(queue)) {}

  std::shared_ptr<Queue> queue;
  std::shared_ptr<Signal> signal = std::make_shared<Signal>();
};

/// Submits all of the lists or, if it refuses, none. They start after earlier submissions have finished.
ze_result_t execute(Scheduler& scheduler, Queue& queue, std::span<CommandList* const> lists, Fence* fence);

/// Gives NOT_READY at once, whatever the time-out, if the fence has not been submitted since it was made or reset.
ze_result_t waitFor(Scheduler& scheduler, Fence& fence, uint64_t timeoutNs);

/// Reports `in-use` if a submission has yet to signal the fence.
void checkFenceIdle(Scheduler& scheduler, Fence& fence, std::string_view action);

} // namespace zesim::model
