#include "proof/oracle/world.h"

#include "mockdriver/topology/catalogue.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace zesim::proof {

using std::ranges::any_of;

namespace {

bool writesBuffer(const Operation& use) {
  const auto* map = as<Map>(use);
  return map ? map->write : !as<Read>(use);
}

} // namespace

World::World(const topology::Topology& machine, const Start& start) : machine(machine), links(machine) {
  scope.apply(start);
}

void World::attempt(const Operation& operation) {
  if (const auto* allocate = as<Allocate>(operation);
      allocate && allocate->kind == MemoryKind::Device && !restricted()) {
    for (const Device& accessor : scope.at(allocate->context).devices)
      links.suspect({accessor, allocate->device});
  } else if (submissionOf(operation)) {
    for (const PeerPair& link : linksOf(operation))
      links.suspect(link);
  } else if (const auto* use = as<BufferUse>(operation)) {
    BufferHistory& history = buffers_.at(use->name);
    history.conditions = lastingConditionsOf(operation);
    history.written = history.written || writesBuffer(operation);
    history.places.push_back(use->device);
    for (const Device& accessor : scope.at(scope.at(use->name).context).devices)
      links.suspect({accessor, use->device});
    for (const Device& earlier : history.places) {
      links.suspect({use->device, earlier});
      links.suspect({earlier, use->device});
    }
  }
}

void World::apply(const Operation& operation) {
  scope.apply(operation);
  if (const auto* buffer = as<CreateBuffer>(operation)) {
    buffers_[buffer->name] = {};
  } else if (const auto* enable = as<Enable>(operation); enable && links.claimed(*enable)) {
    (restricted() ? enabled : enabledToNoEffect).add(*enable);
  } else if (const auto* disable = as<Disable>(operation)) {
    enabledToNoEffect.remove(*disable);
    enabled.remove(*disable);
  }
}

Conditions World::lastingConditionsOf(const Operation& use) const {
  const BufferUse& step = *as<BufferUse>(use);
  const BufferHistory& history = buffers_.at(step.name);
  const auto* part = as<BufferPart>(use);
  Conditions conditions = history.conditions;
  if (any_of(history.places, [&](const Device& place) { return place != step.device; })) {
    conditions.add(Condition::PartialWrite, writesBuffer(use) && (part ? part->size : 1) < scope.at(step.name).size);
    conditions.add(Condition::ReadElsewhere, !writesBuffer(use));
  }
  return conditions;
}

std::vector<PeerPair> World::linksOf(const Operation& command) const {
  std::vector<PeerPair> needed;
  for (const std::string_view name : {sourceOf(command).name, targetOf(command).name})
    if (!name.empty())
      for (const Device& owner : scope.at(name).devices)
        needed.push_back({submissionOf(command)->device, owner});
  return needed;
}

std::vector<topology::CardIndex> World::peersOf(const std::string& context, const Device& owner) const {
  std::vector<topology::CardIndex> peers;
  if (restricted()) {
    for (const PeerPair& pair : enabled.pairs())
      if (pair.owner == owner && scope.admits(context, pair.accessor))
        peers.push_back(pair.accessor.card);
  } else {
    for (const Device& accessor : scope.at(context).devices)
      if (links.works({accessor, owner}))
        peers.push_back(accessor.card);
  }
  std::erase(peers, owner.card);
  std::ranges::sort(peers);
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  return peers;
}

bool World::allows(const Launch& launch) const {
  const Device& device = launch.on.device;
  const auto reaches = [&](const Scope::Entry& memory) {
    if (memory.devices.empty() || memory.devices.front().card == device.card)
      return true;
    // To reach shared memory of another card is a capability of its own, which a link does not bring.
    const Device& owner = memory.devices.front();
    return memory.memory == MemoryKind::Device && links.works({device, owner}) &&
           std::ranges::count(peersOf(memory.context, owner), device.card) == 1;
  };
  return reaches(scope.at(launch.from)) && reaches(scope.at(launch.to));
}

bool World::isOversized(const Allocate& allocate) const {
  const auto exceeds = [&](const auto& card) { return allocate.size > card.properties.maxAllocation; };
  if (allocate.kind != MemoryKind::Host)
    return exceeds(machine.cards[allocate.device.card]);
  // The limit on host memory may be that of a card outside the context.
  const uint32_t driver = machine.cards[scope.at(allocate.context).devices.front().card].driver;
  return any_of(machine.cards, [&](const auto& card) { return card.driver == driver && exceeds(card); });
}

bool World::mayCorrupt(const Operation& operation) const {
  const auto* use = as<BufferUse>(operation);
  if (!use)
    return any_of(linksOf(operation), [&](const PeerPair& link) { return links.corrupts(link); });
  const std::vector<Device>& places = placesOf(use->name);
  return any_of(places, [&](const Device& accessor) {
    return any_of(places, [&](const Device& owner) { return links.corrupts({accessor, owner}); });
  });
}

std::string World::describe(const PeerPair& pair) const {
  return topology::endpointName(machine, pair.accessor) + " -> " + topology::endpointName(machine, pair.owner);
}

std::string describeCards(const topology::Topology& machine, const std::vector<topology::CardIndex>& cards) {
  std::vector<std::string_view> names;
  names.reserve(cards.size());
  for (const topology::CardIndex card : cards)
    names.emplace_back(machine.cards[card].name);
  return fmt::format("[{}]", fmt::join(names, ", "));
}

} // namespace zesim::proof
