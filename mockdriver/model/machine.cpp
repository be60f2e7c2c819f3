#include "mockdriver/model/machine.h"

#include <fmt/core.h>

namespace zesim::model {

Machine::Machine(topology::Topology topology, base::Options options, uint32_t number)
    : topology(std::move(topology)), options(std::move(options)), cards(makeCards(this->topology)), handles(number),
      drivers(enumerate(this->topology, this->options, cards, handles)), links(*this), memory(*this), residency(*this),
      ipc(*this), scheduler(*this) {}

void Machine::refuse(ze_result_t result, const Misuse& misuse) const {
  report(misuse);
  throw Refusal{result};
}

void Machine::refuseHandle(uintptr_t handle, const Kind& wanted) const {
  Misuse misuse{.rule = Rule::InvalidHandle};
  if (handle == 0) {
    misuse.message = fmt::format("the {} handle is null", wanted.name);
    refuse(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, misuse);
  }
  if (const Object* object = handles.find(handle)) {
    misuse.message = fmt::format("{} is passed as the {} handle", object->name(), wanted.name);
    misuse.object = object;
  } else if (const HandleTable::Tombstone* tombstone = handles.findTombstone(handle)) {
    misuse.message = fmt::format("{} is used after it was destroyed", handles.nameOf(handle));
    misuse.sites = {{"destroyed", tombstone->destroyedAt}};
  } else {
    misuse.message = fmt::format("the {} handle is stale, or is not a handle", wanted.name);
  }
  refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, misuse);
}

bool Machine::checkMembership(const Context& context, const Device& device) const {
  if (context.holds(device))
    return true;
  report({.rule = Rule::WrongContext,
          .message = fmt::format("{} is not in {}{}", device.name(), context.name(),
                                 &device.driver == &context.driver ? "" : ", which belongs to another driver handle"),
          .object = &context});
  return false;
}

bool Machine::checkMembership(const Context& context, const ContextObject& object) const {
  if (object.context.get() == &context)
    return true;
  report({.rule = Rule::WrongContext,
          .message =
              fmt::format("{} belongs to {} but is used in {}", object.name(), object.context->name(), context.name()),
          .object = &object});
  return false;
}

void Machine::checkIdle(const Object& object, std::string_view action) const {
  if (const Command* user = scheduler.findUser(object))
    report({.rule = Rule::InUse,
            .message = fmt::format("{} is {} while pending work needs it", object.name(), action),
            .object = &object,
            .pending = user});
}

void Machine::destroyContext(Context& context) {
  for (const std::shared_ptr<Stream>& stream : std::vector(scheduler.graph.busyStreams()))
    if (stream->context.get() == &context)
      scheduler.runTrailingMarkers(*stream);
  // The work of a destroyed queue was reported with the queue.
  if (const Command* user = scheduler.findPending([&](const Command& command) {
        return command.stream->context.get() == &context && !command.stream->closed &&
               !command.stream->device.card.lost;
      })) {
    report({.rule = Rule::InUse,
            .message = fmt::format("{} is destroyed before its work has finished", context.name()),
            .object = &context,
            .pending = user});
  } else {
    for (const Object* object : handles.liveObjects())
      if (const auto* child = dynamic_cast<const ContextObject*>(object); child && child->context.get() == &context) {
        report({.rule = Rule::Suspicious,
                .message = fmt::format("{} is destroyed before objects that were made in it", context.name()),
                .object = child});
        break;
      }
  }
  handles.remove(context);
}

void Machine::forked() {
  scheduler.forked();
  for (Object* object : handles.liveObjects())
    object->inherited = true;
  for (Allocation* allocation : memory.liveAllocations())
    allocation->inherited = true;
  for (Ipc::Export& entry : ipc.exports)
    entry.inherited = true;
  ipc.neverPut.clear();
}

} // namespace zesim::model
