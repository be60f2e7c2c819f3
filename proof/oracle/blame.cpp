// The conditions under which a step runs.

#include "proof/oracle/world.h"

#include <algorithm>
#include <bit>

namespace zesim::proof {
namespace {

void addConditionsOfMemory(MemoryKind kind, Conditions& conditions) {
  conditions.add(Condition::HostMemory, kind == MemoryKind::Host);
  conditions.add(Condition::SharedMemory, kind == MemoryKind::Shared);
}

} // namespace

Blame World::blame(const Operation& operation) const {
  Conditions conditions = lasting;
  conditions.add(Condition::Restricted, restricted());
  conditions.add(Condition::NoPooling, !scope.start().pooling);

  const auto* created = as<CreateContext>(operation);
  const Scope::Entry* context = created ? nullptr : scope.find(scope.contextOf(operation));
  const auto isPart = [&](const Device& device) { return isSubDevice(device); };
  if (created || context)
    conditions.add(Condition::SubDevice, std::ranges::any_of(created ? created->devices : context->devices, isPart));

  if (const auto* pair = as<PeerPair>(operation)) {
    addConditionsOfLink(*pair, conditions);
  } else if (const auto* allocate = as<Allocate>(operation)) {
    addConditionsOfMemory(allocate->kind, conditions);
    conditions.add(Condition::SubDevice, isSubDevice(allocate->device));
  } else if (const auto* queue = as<CreateQueue>(operation)) {
    conditions.add(Condition::OutOfOrder, !queue->inOrder);
    conditions.add(Condition::SubDevice, isSubDevice(queue->device));
  } else if (submissionOf(operation)) {
    addConditionsOfCommand(operation, conditions);
  } else if (as<BufferUse>(operation)) {
    addConditionsOfBuffer(operation, conditions);
  } else if (const auto* threads = as<Threads>(operation)) {
    conditions.add(Condition::Threads);
    World thread = *this;
    for (const Step& step : threads->steps) {
      conditions.add(thread.blame(step.operation).conditions);
      thread.attempt(step.operation);
      thread.apply(step.operation);
    }
  }
  return {operation.index(), conditions};
}

void World::addConditionsOfLink(const PeerPair& pair, Conditions& conditions) const {
  conditions.add(Condition::NoLink, !links.works(pair));
  conditions.add(Condition::NoLinkBack, !links.works({pair.owner, pair.accessor}));
  conditions.add(Condition::SubDevice, isSubDevice(pair.accessor) || isSubDevice(pair.owner));
}

void World::addConditionsOfCommand(const Operation& command, Conditions& conditions) const {
  const Submission& on = *submissionOf(command);
  conditions.add(Condition::SubDevice, isSubDevice(on.device));
  for (const PeerPair& link : linksOf(command))
    addConditionsOfLink(link, conditions);
  for (const std::string_view name : {sourceOf(command).name, targetOf(command).name})
    if (!name.empty())
      addConditionsOfMemory(scope.at(name).memory, conditions);
  conditions.add(Condition::TwoDimensions, targetOf(command).region.rows > 1);
  if (const auto* launch = as<Launch>(command))
    conditions.add(Condition::StoredPointers, launch->stored);

  if (const auto* fill = as<Fill>(command))
    conditions.add(Condition::OddPattern, !std::has_single_bit(fill->pattern));

  conditions.add(Condition::OutOfOrder, !on.queue.empty() && !scope.at(on.queue).inOrder);
  conditions.add(Condition::Barrier, as<Barrier>(command) != nullptr);
  for (const std::string& name : on.after) {
    conditions.add(Condition::Event);
    // When the command's bytes are checked its events may be gone, but what they meant lasts.
    if (const Scope::Entry* event = scope.find(name); event && event->kind == Scope::Kind::Event) {
      conditions.add(Condition::PeerEvent, event->devices.front() != on.device);
      conditions.add(Condition::UnlinkedEvent, !links.works({on.device, event->devices.front()}));
    }
  }
}

void World::addConditionsOfBuffer(const Operation& use, Conditions& conditions) const {
  const BufferUse& step = *as<BufferUse>(use);
  conditions.add(Condition::SubDevice, isSubDevice(step.device));
  conditions.add(lastingConditionsOf(use));
  conditions.add(Condition::Integrated, machine.cards[step.device.card].properties.integrated);
  conditions.add(Condition::Map, as<Map>(use) != nullptr);
  conditions.add(Condition::UnwrittenBuffer, !buffers_.at(step.name).written && (as<Map>(use) || as<Read>(use)));
  for (const Device& place : placesOf(step.name))
    addConditionsOfLink({step.device, place}, conditions);
  const std::vector<Device>& members = scope.at(scope.at(step.name).context).devices;
  for (const Device& accessor : members)
    for (const Device& owner : members)
      conditions.add(Condition::UnlinkedContext, !links.works({accessor, owner}));
}

} // namespace zesim::proof
