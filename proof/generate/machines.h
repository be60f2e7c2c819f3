#pragma once

#include "mockdriver/topology/topology.h"
#include "proof/generate/dice.h"

/// Random machines, and simpler ones to shrink towards.
namespace zesim::proof {

struct MachineLimits {
  uint32_t leastCards = 1, mostCards = 16;
  bool lyingLinks = true;
  bool allLinks = false;
};

/// Integrated and discrete cards, tiles, several driver handles, and links in any direction. Most are small.
topology::Topology generateMachine(Dice& dice, const MachineLimits& limits = {});

/// Gives each card its model's behaviour under that release. The quirks stay.
void setRelease(topology::Topology& machine, const topology::DriverRelease& release);

struct SimplerMachine {
  topology::Topology machine;
  /// If set, later cards have moved down by one.
  std::optional<topology::CardIndex> removedCard;
};

/// Machines that each lack one thing that this one has, the largest changes first.
std::vector<SimplerMachine> simplerMachines(const topology::Topology& machine);

} // namespace zesim::proof
