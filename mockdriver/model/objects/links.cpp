#include "mockdriver/model/objects/links.h"

#include "mockdriver/model/objects/core.h"

#include <fmt/core.h>

namespace zesim::model {

Links::Links(Core& core) : core_(core), cardCount_(core.cards.size()), routes_(cardCount_ * cardCount_) {
  const auto routeOf = [&](topology::CardIndex accessor, topology::CardIndex owner) -> Route& {
    return routes_[indexOf(from(core.cards.at(accessor)).to(core.cards.at(owner)))];
  };
  for (const topology::Link& link : core.topology.links) {
    Route& route = routeOf(link.accessor.card, link.owner.card);
    route.works = route.claimed = true;
    route.atomics |= link.atomics;
    if (!route.link || link.bandwidth > route.link->bandwidth)
      route.link = &link;
  }
  for (const topology::LinkFault& fault : core.topology.faults.links) {
    Route& route = routeOf(fault.accessor, fault.owner);
    route.claimed = true;
    route.works = route.corrupts = fault.behaviour == topology::LinkFault::Behaviour::Corrupts;
  }
  for (const Card& card : core.cards) {
    Route& route = routeOf(card.index, card.index);
    route.works = route.claimed = route.atomics = true;
  }
}

const Route& Links::ask(Direction direction) {
  Route& route = routes_[indexOf(direction)];
  if (route.asked)
    return route;
  route.asked = true;
  route.firstAsked = here();

  Route& opposite = routes_[indexOf(direction.reversed())];
  if (core_.topology.quirks.symmetricPeerCache && !opposite.asked) {
    opposite.echoed = opposite.claimed != route.claimed;
    opposite.claimed = route.claimed;
  }
  if (route.echoed && route.works && !route.claimed)
    core_.report({.rule = Rule::Suspicious,
                  .message = fmt::format("{} reaches {}, but the driver says no because the opposite direction was "
                                         "asked first",
                                         direction.accessor->name, direction.owner->name),
                  .direction = direction});
  return route;
}

} // namespace zesim::model
