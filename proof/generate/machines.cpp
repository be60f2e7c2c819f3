#include "proof/generate/machines.h"

#include "mockdriver/topology/catalogue.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

namespace zesim::proof {
namespace {

using topology::allModels;
using topology::Card;
using topology::CardIndex;
using topology::Endpoint;
using topology::Link;
using topology::LinkFault;
using topology::Topology;

const Card& catalogued(std::string_view model) {
  return *std::ranges::find(allModels(), model, &Card::model);
}

std::string cardName(size_t index) {
  return "gpu" + std::to_string(index);
}

uint32_t cardCount(Dice& dice, const MachineLimits& limits) {
  const uint32_t most = std::clamp(dice.percent(80) ? 4 : limits.mostCards, limits.leastCards, limits.mostCards);
  const uint32_t least = dice.percent(85) ? std::min(2U, most) : 1;
  return dice.between(std::max(least, limits.leastCards), most);
}

Endpoint endOf(Dice& dice, const Topology& machine, CardIndex card) {
  const uint32_t tiles = machine.cards[card].properties.tiles;
  return tiles > 1 && dice.percent(50) ? Endpoint{card, dice.below(tiles)} : Endpoint{card};
}

Topology withoutCard(Topology machine, CardIndex card) {
  const auto renumber = [&](CardIndex& index) { index -= index > card ? 1 : 0; };
  machine.cards.erase(machine.cards.begin() + card);
  for (size_t index = 0; index < machine.cards.size(); ++index)
    machine.cards[index].name = cardName(index);
  std::erase_if(machine.links, [&](const Link& link) { return link.accessor.card == card || link.owner.card == card; });
  for (Link& link : machine.links) {
    renumber(link.accessor.card);
    renumber(link.owner.card);
  }
  std::erase_if(machine.faults.links, [&](const LinkFault& lie) { return lie.accessor == card || lie.owner == card; });
  for (LinkFault& lie : machine.faults.links) {
    renumber(lie.accessor);
    renumber(lie.owner);
  }
  return machine;
}

void makePlain(Topology& machine, CardIndex card, const Card& plain) {
  machine.cards[card].model = plain.model;
  machine.cards[card].properties = plain.properties;
  for (Link& link : machine.links)
    for (Endpoint* end : {&link.accessor, &link.owner})
      if (end->card == card)
        end->tile.reset();
}

} // namespace

Topology generateMachine(Dice& dice, const MachineLimits& limits) {
  Topology machine{.name = "generated", .file = "generated"};
  const uint32_t cards = cardCount(dice, limits);
  const uint32_t drivers = dice.percent(20) ? dice.between(2U, 3U) : 1;
  const unsigned tiledPercent = dice.pick(std::array{0U, 0U, 60U});
  machine.cards.reserve(cards);
  for (CardIndex index = 0; index < cards; ++index) {
    Card& card = machine.cards.emplace_back(dice.percent(tiledPercent) ? catalogued("max-1550")
                                                                       : allModels()[dice.below(allModels().size())]);
    card.name = cardName(index);
    card.driver = dice.below(drivers);
  }

  const unsigned linkPercent = dice.pick(std::array{0U, 40U, 50U, 60U, 70U, 80U, 100U});
  const unsigned liePercent = limits.lyingLinks && dice.percent(25) ? 25 : 0;
  for (CardIndex accessor = 0; accessor < cards; ++accessor) {
    for (CardIndex owner = 0; owner < cards; ++owner) {
      if (accessor == owner)
        continue;
      if (dice.percent(linkPercent) || limits.allLinks) {
        const Accessor from(endOf(dice, machine, accessor));
        const Owner to(endOf(dice, machine, owner));
        const auto kind = dice.percent(25) ? topology::LinkKind::XeLink : topology::LinkKind::Pcie;
        machine.links.emplace_back(topology::makeLink(from, to, kind)).atomics = dice.percent(40);
      }
      if (dice.percent(liePercent))
        machine.faults.links.push_back(
            {accessor, owner, dice.percent(75) ? LinkFault::Behaviour::Refuses : LinkFault::Behaviour::Corrupts});
    }
  }
  return machine;
}

void setRelease(Topology& machine, const topology::DriverRelease& release) {
  // Reading a model's file takes longer than a case does.
  static std::mutex mutex;
  static std::map<std::pair<std::string, uint32_t>, topology::GenerationProperties> known;
  const std::scoped_lock lock(mutex);
  machine.release = release;
  for (Card& card : machine.cards) {
    const auto [entry, isNew] = known.try_emplace({card.model, release.build});
    if (isNew)
      entry->second = topology::modelProperties(card.model, release);
    static_cast<topology::GenerationProperties&>(card.properties) = entry->second;
  }
}

std::vector<SimplerMachine> simplerMachines(const Topology& machine) {
  std::vector<SimplerMachine> simpler;
  const auto copy = [&]() -> Topology& { return simpler.emplace_back(SimplerMachine{machine}).machine; };
  const auto cards = static_cast<CardIndex>(machine.cards.size());

  for (CardIndex card = cards; cards > 1 && card-- > 0;)
    simpler.push_back({withoutCard(machine, card), card});
  if (std::ranges::any_of(machine.cards, [](const Card& card) { return card.driver != 0; }))
    for (Card& card : copy().cards)
      card.driver = 0;
  if (machine.release != topology::DriverRelease{})
    setRelease(copy(), {});
  if (machine.quirks != topology::Quirks{})
    copy().quirks = {};
  for (std::ptrdiff_t index = 0; index < std::ssize(machine.faults.links); ++index) {
    std::vector<LinkFault>& lies = copy().faults.links;
    lies.erase(lies.begin() + index);
  }
  for (std::ptrdiff_t index = 0; index < std::ssize(machine.links); ++index) {
    std::vector<Link>& links = copy().links;
    links.erase(links.begin() + index);
  }
  const Card& plain = catalogued("arc-a770");
  for (CardIndex card = 0; card < cards; ++card)
    if (machine.cards[card].properties != plain.properties)
      makePlain(copy(), card, plain);
  for (size_t index = 0; index < machine.links.size(); ++index) {
    const Link& link = machine.links[index];
    Link pcie = topology::makeLink(Accessor(Endpoint{link.accessor.card}), Owner(Endpoint{link.owner.card}));
    pcie.atomics = link.atomics;
    if (link != pcie)
      copy().links[index] = pcie;
    if (link.atomics)
      copy().links[index].atomics = false;
  }
  return simpler;
}

} // namespace zesim::proof
