#include "mockdriver/model/objects/sysman.h"

#include "mockdriver/model/objects/fabric.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace zesim::model {
namespace {

/// Four lanes at 53.125 Gb/s, in bytes per second.
constexpr uint64_t portBandwidth = 26'562'500'000;
constexpr uint64_t maxPortsPerLink = 8;

using Plug = std::pair<topology::CardIndex, uint32_t>; ///< a card and its tile
/// The bandwidth from the lower of two plugs to the higher, and back.
using Cables = std::map<std::pair<Plug, Plug>, std::array<uint64_t, 2>>;

Cables cablesOf(const topology::Topology& topology) {
  Cables cables;
  for (const topology::Link& link : topology.links) {
    if (link.kind != topology::LinkKind::XeLink || link.accessor.card == link.owner.card)
      continue;
    const Plug from{link.accessor.card, tileOf(link.accessor)};
    const Plug to{link.owner.card, tileOf(link.owner)};
    cables[std::minmax(from, to)][from < to ? 0 : 1] += link.bandwidth;
  }
  return cables;
}

std::vector<uint32_t> allTiles(const Card& card) {
  std::vector<uint32_t> tiles(card.properties->tiles);
  std::iota(tiles.begin(), tiles.end(), 0);
  return tiles;
}

} // namespace

SysmanDevice::SysmanDevice(Driver& driver, Card& card)
    : whole(driver, card, allTiles(card), card.properties->computeEngines) {}

SysmanDriver& makeSysman(const topology::Topology& topology, std::span<Card> cards, HandleTable& handles) {
  SysmanDriver& driver = handles.add(std::make_shared<SysmanDriver>());
  for (Card& card : cards) {
    SysmanDevice& device = handles.add(std::make_shared<SysmanDevice>(driver.core, card));
    const bool correctsErrors = card.properties->ecc || card.properties->memoryType == topology::MemoryType::Hbm2;
    for (const uint32_t tile : device.whole.tiles) {
      device.memory.push_back(&handles.add(std::make_shared<MemoryModule>(card, tile)));
      if (correctsErrors)
        for (const bool correctable : {true, false})
          device.errorSets.push_back(&handles.add(std::make_shared<ErrorSet>(card, tile, correctable)));
    }
    driver.devices.push_back(&device);
  }

  const auto addPort = [&](Plug plug, uint64_t outbound) -> FabricPort& {
    SysmanDevice& device = *driver.devices[plug.first];
    const auto number = static_cast<uint32_t>(device.ports.size() + 1);
    FabricPort& port = handles.add(std::make_shared<FabricPort>(device.whole.card, plug.second, number));
    port.outbound = outbound;
    device.ports.push_back(&port);
    return port;
  };
  for (const auto& [plugs, bandwidths] : cablesOf(topology)) {
    const uint64_t needed = (std::ranges::max(bandwidths) + portBandwidth - 1) / portBandwidth;
    const uint64_t count = std::clamp<uint64_t>(needed, 1, maxPortsPerLink);
    for (uint64_t i = 0; i < count; ++i) {
      FabricPort& near = addPort(plugs.first, bandwidths[0] / count);
      FabricPort& far = addPort(plugs.second, bandwidths[1] / count);
      near.remote = &far;
      far.remote = &near;
    }
  }
  return driver;
}

} // namespace zesim::model
