#pragma once

#include "adapter/core/kernel.h"
#include "adapter/ur/boundary.h"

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

inline std::span<const std::byte> patternOf(const void* pattern, size_t size) {
  return {static_cast<const std::byte*>(notNull(pattern)), size};
}

/// For a fill of `total` bytes in one row.
inline std::span<const std::byte> patternFor(size_t total, const void* pattern, size_t size) {
  demand(size > 0 && total % size == 0, UR_RESULT_ERROR_INVALID_SIZE, "the size is not a multiple of the pattern's");
  return patternOf(pattern, size);
}

std::vector<ze_memory_advice_t> translateAdvice(ur_usm_advice_flags_t flags);

/// Dimensions beyond those given get `rest`.
Size3 widen(const size_t* values, uint32_t dimensions, size_t rest);
/// The offset and the local size may be null.
Launch launchOf(uint32_t dimensions, const size_t* offset, const size_t* global, const size_t* local);
Access accessOf(const ur_kernel_arg_mem_obj_properties_t* properties);

} // namespace zesim::adapter::ur
