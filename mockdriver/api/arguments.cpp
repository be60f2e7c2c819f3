#include "mockdriver/api/arguments.h"

#include <fmt/core.h>

namespace zesim::api {

void refuseArgument(Machine& machine, ze_result_t result, std::string message) {
  machine.refuse(result, {.rule = Rule::InvalidArgument, .message = std::move(message)});
}

void refuseNull(Machine& machine, std::string_view parameter) {
  refuseArgument(machine, ZE_RESULT_ERROR_INVALID_NULL_POINTER, fmt::format("{} is null", parameter));
}

void requireArray(Machine& machine, const uint32_t* count, const void* items, ze_result_t result) {
  if (count && *count != 0 && !items)
    machine.refuse(result, {.rule = Rule::InvalidArgument,
                            .message = fmt::format("the count is {} but the array is null", *count),
                            .hint = "to ask how many there are, set the count to 0 first"});
}

void requireAtMost(Machine& machine, uint32_t value, uint32_t largest, std::string_view parameter) {
  if (value > largest)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ENUMERATION,
                   fmt::format("{} is {}, which Level Zero does not define", parameter, value));
}

model::Events eventsOf(Machine& machine, ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t* waits) {
  return {machine.getOptional<model::Event>(signal), getAll<model::Event>(machine, waitCount, waits, "phWaitEvents")};
}

std::shared_ptr<model::Stream> streamFor(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                         const ze_command_queue_desc_t* desc) {
  requireAtMost(machine, required(machine, desc, "desc").mode, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, "desc->mode");
  requireAtMost(machine, desc->priority, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH, "desc->priority");
  return openStream(machine.scheduler, machine.get<model::Context>(context), machine.get<model::Device>(device), *desc);
}

void giveString(Machine& machine, const std::string& text, size_t* size, char* out) {
  size_t& room = required(machine, size, "pSize");
  room = !out || room == 0 ? text.size() + 1 : std::min(room, text.size() + 1);
  if (out)
    out[text.copy(out, room - 1)] = '\0';
}

} // namespace zesim::api
