#include "mockdriver/model/objects/core.h"

#include <fmt/core.h>

namespace zesim::model {

Core::Core(topology::Topology topology, base::Options options, uint32_t number, base::Lock& lock)
    : topology(std::move(topology)), options(std::move(options)), lock(lock),
      ledger(this->topology, this->options.ledgerFile), cards(node::makeCards(this->topology, ledger)), handles(number),
      drivers(enumerate(this->topology, this->options, cards, handles)), links(*this) {}

void Core::refuse(ze_result_t result, const Misuse& misuse) const {
  report(misuse);
  throw Refusal{result};
}

void Core::refuseHandle(uintptr_t handle, const Kind& wanted) const {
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

bool Core::checkMembership(const Context& context, const Device& device) const {
  if (context.holds(device))
    return true;
  report({.rule = Rule::WrongContext,
          .message = fmt::format("{} is not in {}{}", device.name(), context.name(),
                                 &device.driver == &context.driver ? "" : ", which belongs to another driver handle"),
          .object = &context});
  return false;
}

bool Core::checkMembership(const Context& context, const ContextObject& object) const {
  return object.context.get() == &context || reportMixing(object.name(), *object.context, context, {.object = &object});
}

bool Core::reportMixing(const std::string& name, const Context& own, const Context& user, Misuse misuse) const {
  const bool sameDriver = &own.driver == &user.driver;
  misuse.rule = ruleForMixing(own, user);
  misuse.message = fmt::format("{} belongs to {}{} but is used in {}", name, own.name(),
                               sameDriver ? "" : " of another driver handle", user.name());
  report(misuse);
  return sameDriver;
}

Context& createContext(Core& core, Driver& driver, const std::vector<Device*>& devices) {
  for (const Device* device : devices)
    core.ledger.noteContext(device->place());
  return core.handles.add(std::make_shared<Context>(driver, devices));
}

} // namespace zesim::model
