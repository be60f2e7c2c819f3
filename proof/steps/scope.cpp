#include "proof/steps/scope.h"

#include <algorithm>

namespace zesim::proof {

void Scope::apply(const Operation& operation) {
  std::visit(Overloaded{[&](const Start& step) {
                          start_ = step;
                          entries_.clear();
                        },
                        [&](const CreateContext& step) { add({Kind::Context, step.name, step.name, step.devices}); },
                        [&](const ReleaseContext& step) {
                          std::erase_if(entries_, [&](const auto& entry) { return entry.second.context == step.name; });
                        },
                        [&](const Allocate& step) {
                          const auto owner =
                              step.kind == MemoryKind::Host ? std::vector<Device>() : std::vector{step.device};
                          add({Kind::Allocation, step.name, step.context, owner, step.size, step.kind});
                        },
                        [&](const CreateBuffer& step) { add({Kind::Buffer, step.name, step.context, {}, step.size}); },
                        [&](const CreateQueue& step) {
                          add({.kind = Kind::Queue,
                               .name = step.name,
                               .context = step.context,
                               .devices = {step.device},
                               .inOrder = step.inOrder});
                        },
                        [&](const Free& step) { entries_.erase(step.name); }, [](const auto&) {}},
             operation);
  if (const Submission* on = submissionOf(operation); on && !on->event.empty())
    add({Kind::Event, on->event, contextOf(operation), {on->device}});
}

void Scope::add(Entry entry) {
  Entry& place = entries_[entry.name];
  place = std::move(entry);
}

Scope Scope::sharedWithThreads() const {
  Scope shared = *this;
  std::erase_if(shared.entries_, [](const auto& entry) {
    return entry.second.kind != Kind::Context && entry.second.kind != Kind::Queue;
  });
  return shared;
}

const Scope::Entry* Scope::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<const Scope::Entry*> Scope::all(Kind kind) const {
  std::vector<const Entry*> found;
  for (const auto& entry : entries_)
    if (entry.second.kind == kind)
      found.push_back(&entry.second);
  return found;
}

std::string Scope::contextOf(const Operation& operation) const {
  return std::visit(
      [&](const auto& step) -> std::string {
        if constexpr (requires { step.context; })
          return step.context;
        else if constexpr (requires { step.devices; })
          return step.name;
        else if constexpr (requires { step.name; })
          return at(step.name).context;
        else if constexpr (requires { step.to; })
          return at(step.to).context;
        const std::vector<std::string_view> used = namesUsedBy(operation);
        return used.empty() ? "" : at(used.front()).context;
      },
      operation);
}

bool Scope::lists(std::string_view context, const Device& device) const {
  const Entry* entry = find(context);
  return entry && std::ranges::count(entry->devices, device) > 0;
}

bool Scope::admits(std::string_view context, const Device& device) const {
  return lists(context, device) || lists(context, {device.card});
}

bool Scope::mixesDevices(const topology::Topology& machine, const Operation& operation) const {
  const auto platformOf = [&](const Device& device) { return machine.cards[device.card].driver; };
  const auto outside = [&](const Device& device) { return !admits(contextOf(operation), device); };
  return std::visit(
      Overloaded{[&](const CreateContext& step) {
                   return std::ranges::count(step.devices, platformOf(step.devices.front()), platformOf) !=
                          std::ssize(step.devices);
                 },
                 [&](const Allocate& step) { return step.kind != MemoryKind::Host && outside(step.device); },
                 [&](const auto& step) {
                   if constexpr (requires { step.accessor; })
                     return platformOf(step.accessor) != platformOf(step.owner);
                   else if constexpr (requires { step.device; })
                     return outside(step.device);
                   else if constexpr (requires { step.on; })
                     return outside(step.on.device);
                   else
                     return false;
                 }},
      operation);
}

} // namespace zesim::proof
