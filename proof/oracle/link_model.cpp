#include "proof/oracle/link_model.h"

#include <algorithm>

namespace zesim::proof {

bool PairSet::has(const PeerPair& pair) const {
  return std::ranges::find(pairs_, pair) != pairs_.end();
}

void PairSet::add(const PeerPair& pair) {
  if (!has(pair))
    pairs_.push_back(pair);
}

void PairSet::remove(const PeerPair& pair) {
  std::erase(pairs_, pair);
}

LinkModel::LinkModel(const topology::Topology& machine)
    : machine_(machine), directions_(machine.cards.size() * machine.cards.size()) {
  for (topology::CardIndex card = 0; card < machine.cards.size(); ++card)
    directions_[index(card, card)] = {.claimed = true, .atomics = true};
  for (const topology::Link& link : machine.links) {
    Direction& direction = directions_[index(link.accessor.card, link.owner.card)];
    direction.claimed = true;
    direction.atomics = direction.atomics || link.atomics;
  }
  for (const topology::LinkFault& fault : machine.faults.links) {
    Direction& direction = directions_[index(fault.accessor, fault.owner)];
    direction.claimed = true;
    direction.refuses = fault.behaviour == topology::LinkFault::Behaviour::Refuses;
    direction.corrupts = !direction.refuses;
  }
}

size_t LinkModel::index(topology::CardIndex accessor, topology::CardIndex owner) const {
  return accessor * machine_.cards.size() + owner;
}

const LinkModel::Direction& LinkModel::between(const PeerPair& pair) const {
  return directions_[index(pair.accessor.card, pair.owner.card)];
}

bool LinkModel::samePlatform(const Device& a, const Device& b) const {
  return machine_.cards[a.card].driver == machine_.cards[b.card].driver;
}

bool LinkModel::claimed(const PeerPair& pair) const {
  return samePlatform(pair.accessor, pair.owner) && between(pair).claimed && !unsupported_.has(pair);
}

bool LinkModel::atomics(const PeerPair& pair) const {
  return claimed(pair) && between(pair).atomics;
}

bool LinkModel::anyRefuses() const {
  return std::ranges::any_of(directions_, [](const Direction& each) { return each.claimed && each.refuses; });
}

void LinkModel::suspect(const PeerPair& pair) {
  if (refuses(pair))
    suspected_.add(pair);
}

void LinkModel::condemn(const PeerPair& pair) {
  suspect(pair);
  if (refuses(pair))
    condemned_.add(pair);
}

bool LinkModel::hear(const Question& question) {
  PairSet& asked = question.function == Function::zeDeviceCanAccessPeer ? askedAccess_ : askedProperties_;
  if (asked.has(question.pair))
    return false;
  if (question.result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) {
    unsupported_.add(question.pair);
  } else if (question.result != ZE_RESULT_SUCCESS) {
    failed_.add(question.pair);
    return true;
  } else if (machine_.quirks.symmetricPeerCache) {
    mirror(question.pair);
  }
  failed_.remove(question.pair);
  asked.add(question.pair);
  return true;
}

void LinkModel::mirror(const PeerPair& pair) {
  Direction& back = directions_[index(pair.owner.card, pair.accessor.card)];
  if (back.claimed != between(pair).claimed)
    back = {.claimed = !back.claimed, .refuses = true};
}

} // namespace zesim::proof
