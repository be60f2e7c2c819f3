#pragma once

#include "mockdriver/node/ledger.h"

#include <bitset>

namespace zesim::node {

/// One bit for each card of a machine.
using CardSet = std::bitset<topology::maxDevices>;

/// A physical card: the unit of reachability, residency and failure. It exists even if a mask hides it. What changes
/// about it is in the ledger.
struct Card {
  bool isLost() const { return ledger->isLost(index); }
  /// Of all processes.
  uint64_t bytesInUse(uint32_t tile) const { return ledger->bytesInUse(index, tile); }
  bool faultIsDue(topology::DeviceFault::Behaviour behaviour) const {
    return fault && fault->behaviour == behaviour && ledger->workDone(index) >= fault->after &&
           ledger->resets(index) == 0;
  }
  ze_pci_address_ext_t pciAddress() const;

  topology::CardIndex index = 0;
  std::string name;
  const topology::Properties* properties = nullptr;
  const topology::DeviceFault* fault = nullptr;
  const Ledger* ledger = nullptr;
};

/// The cards point into the topology and the ledger.
std::vector<Card> makeCards(const topology::Topology& topology, const Ledger& ledger);

} // namespace zesim::node
