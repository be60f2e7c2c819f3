#include "mockdriver/node/card.h"

namespace zesim::node {

ze_pci_address_ext_t Card::pciAddress() const {
  // Integrated graphics sit at 0000:00:02.0. Buses ascend with the cards, as the real driver's order does.
  if (properties->integrated)
    return {.domain = index / 30, .bus = 0, .device = 2 + index % 30};
  return {.domain = index / 16, .bus = 0x18 + index % 16 * 8};
}

std::vector<Card> makeCards(const topology::Topology& topology, const Ledger& ledger) {
  std::vector<Card> cards;
  cards.reserve(topology.cards.size());
  for (const topology::Card& card : topology.cards)
    cards.push_back({.index = static_cast<topology::CardIndex>(cards.size()),
                     .name = card.name,
                     .properties = &card.properties,
                     .ledger = &ledger});
  for (const topology::DeviceFault& fault : topology.faults.devices)
    cards.at(fault.card).fault = &fault;
  return cards;
}

} // namespace zesim::node
