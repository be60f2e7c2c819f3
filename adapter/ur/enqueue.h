#pragma once

#include "adapter/ur/arguments.h"

namespace zesim::adapter::ur {

/// The three arguments with which an enqueue function ends.
struct Events {
  uint32_t waitCount = 0;
  const ur_event_handle_t* waitList = nullptr;
  ur_event_handle_t* out = nullptr;
};

/// The body of an enqueue function. `submit(Queue&, SubmitOptions&)` returns the command's event.
template <class Submit>
ur_result_t enqueue(ur_queue_handle_t handle, ur_command_t command, bool blocking, Events events, Submit submit) {
  return guard([&] {
    Queue& queue = object(handle);
    demand((events.waitCount == 0) == (events.waitList == nullptr), UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST,
           "the wait list and its length disagree");
    for (ur_event_handle_t event : std::span(events.waitList, events.waitCount))
      demand(event != nullptr, UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST, "the wait list holds a null event");
    const std::vector<Event*> after = objects(events.waitList, events.waitCount);
    SubmitOptions options{.after = after, .wantEvent = events.out != nullptr, .blocking = blocking, .command = command};
    Ref<Event> done = submit(queue, options);
    if (events.out)
      handOut(events.out, std::move(done));
  });
}

} // namespace zesim::adapter::ur
