#include "proof/run/rig.h"

#include <algorithm>
#include <numeric>

namespace zesim::proof {
namespace {

/// The options are parsed from variables, as a user's are, so that their defaults are under test too.
adapter::Options optionsFor(const Start& start) {
  adapter::Options options = adapter::Options::fromVariables([&](std::string_view name) {
    const bool set = (name == "SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P" && start.mode == Mode::Restricted) ||
                     (name == "UR_L0_DISABLE_USM_ALLOCATOR" && !start.pooling);
    return set ? "1" : nullptr;
  });
  options.stagingChunkBytes = start.stagingBytes.value_or(options.stagingChunkBytes);
  options.warn = [](std::string_view) {};
  return options;
}

void requireSameDevices(bool same) {
  if (!same)
    throw Violation{Invariant::Answer, "the adapter does not list the machine's devices"};
}

} // namespace

Rig::Rig(const topology::Topology& machine, const Driver& driver, const Start& start)
    : tap_(driver), client_(Client::make(Tap::table(), optionsFor(start))) {
  try {
    findDevices(machine, start.flat);
  } catch (const CallFailed& failure) {
    throw Violation{Invariant::Result, "listing the devices gave " + std::string(nameOf(failure.result))};
  }
}

void Rig::findDevices(const topology::Topology& machine, bool flat) {
  std::vector<topology::CardIndex> order(machine.cards.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](topology::CardIndex card) { return std::pair(machine.cards[card].driver, card); });

  const std::vector<Client::Handle> listed = client_->devices();
  size_t taken = 0;
  const auto next = [&] {
    requireSameDevices(taken < listed.size());
    return listed[taken++];
  };
  for (const topology::CardIndex card : order) {
    const uint32_t tiles = machine.cards[card].properties.tiles;
    if (tiles == 1) {
      add({card}, next());
    } else if (flat) {
      for (uint32_t tile = 0; tile < tiles; ++tile)
        add({card, tile}, next());
    } else {
      add({card}, next());
      const std::vector<Client::Handle> handles = client_->tiles(handleOf({card}));
      requireSameDevices(handles.size() == tiles);
      for (uint32_t tile = 0; tile < tiles; ++tile)
        add({card, tile}, handles[tile]);
    }
  }
  requireSameDevices(taken == listed.size());
}

void Rig::add(const Device& device, Client::Handle handle) {
  devices_.emplace_back(device, handle);
  tap_.nameDevice(client_->nativeDevice(handle), device);
}

Client::Handle Rig::handleOf(const Device& device) const {
  return std::ranges::find(devices_, device, &std::pair<Device, Client::Handle>::first)->second;
}

} // namespace zesim::proof
