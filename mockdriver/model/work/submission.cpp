#include "mockdriver/model/work/submission.h"

#include "mockdriver/model/work/shared_counter.h"

#include <fmt/core.h>

namespace zesim::model {

void refuseIfLost(const Stream& stream) {
  if (stream.device.card.isLost())
    throw Refusal{ZE_RESULT_ERROR_DEVICE_LOST};
}

void checkTarget(Core& core, const ContextObject& owner, const Device& device, uint32_t ordinal, const Stream& target) {
  const auto refuse = [&](ze_result_t result, Rule rule, std::string_view why) {
    core.refuse(result, {.rule = rule,
                         .message = fmt::format("{} cannot run on {}: {}", owner.name(), target.name, why),
                         .object = &owner});
  };
  if (!core.checkMembership(*target.context, owner))
    throw Refusal{invalid};
  if (&device.card != &target.device.card)
    refuse(invalid, Rule::WrongContext, fmt::format("it was made for {}, not {}", device.name(), target.device.name()));
  if (ordinal != target.ordinal)
    refuse(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, Rule::InvalidArgument,
           fmt::format("it was made for queue group {}, not {}", ordinal, target.ordinal));
  refuseIfLost(target);
}

void checkStillValid(Core& core, const Object& owner, const Device& device, const RecordedCommand& command) {
  if (command.operation)
    for (const Operand& operand : command.operation->operands)
      checkOperandAgain(core, operand, owner, device, {command.name(), command.site});
  command.forEachObject([&](const Object& object) {
    if (object.type != &Event::kind || !static_cast<const Event&>(object).isCounterBased())
      requireLive(core, owner, command, object);
  });
}

void requireLive(Core& core, const Object& owner, const RecordedCommand& command, const Object& object) {
  if (object.destroyed)
    core.refuse(invalid, {.rule = Rule::InvalidHandle,
                          .message = fmt::format("{} uses {}, which has been destroyed", owner.name(), object.name()),
                          .sites = {{"appended", command.site}, {"destroyed", object.destroyedAt}}});
}

void backOperands(const RecordedCommand& command) {
  if (command.operation)
    for (const Operand& operand : command.operation->operands)
      if (operand.holder && operand.holder->storage)
        operand.holder->storage->back();
}

void submitAndPublish(Scheduler& scheduler, Stream& stream, RecordedCommand&& command,
                      const std::shared_ptr<Object>& list) {
  Event* event = command.signal ? &eventOf(command.signal) : nullptr;
  const Site site = command.site;
  scheduler.submit(stream, std::move(command), list);
  if (!event || !event->shared)
    return;
  event->signal = event->shared->next(stream.device.card);
  event->sharedNumber = event->shared->latestNumber();
  scheduler.submit(
      stream,
      {.label = "signal", .site = site, .signal = {event->shared_from_this(), event->signal}, .followsEarlier = true},
      list);
}

} // namespace zesim::model
