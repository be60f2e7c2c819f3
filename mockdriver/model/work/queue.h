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

/// Submits all of the lists or, if it refuses, none. Each list starts after the one before has finished.
ze_result_t execute(Scheduler& scheduler, Queue& queue, std::span<CommandList* const> lists, Fence* fence);

/// Reports `in-use` if a submission has yet to signal the fence.
void checkFenceIdle(Scheduler& scheduler, Fence& fence, std::string_view action);

} // namespace zesim::model
