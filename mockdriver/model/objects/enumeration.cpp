// Which devices a program sees: ZE_FLAT_DEVICE_HIERARCHY and ZE_AFFINITY_MASK, as Intel's driver applies them.

#include "mockdriver/model/objects/device.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace zesim::model {
namespace {

using base::Hierarchy;

Hierarchy effectiveHierarchy(Hierarchy requested, std::span<const Card> cards) {
  if (requested != Hierarchy::Default)
    return requested;
  const bool hasMaxGpu = std::ranges::any_of(cards, [](const Card& card) { return card.properties->ip.isMaxGpu(); });
  return hasMaxGpu ? Hierarchy::Flat : Hierarchy::Composite;
}

std::optional<uint32_t> parseIndex(std::string_view text) {
  text = trim(text);
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  return error == std::errc() && end == text.end() ? std::optional(index) : std::nullopt;
}

class AffinityMask {
public:
  /// Entries that are not X or X.Y select nothing.
  explicit AffinityMask(std::string_view text) : selectsAll_(trim(text).empty() || text == "default") {
    while (!text.empty()) {
      const std::string_view entry = text.substr(0, text.find(','));
      text.remove_prefix(std::min(text.size(), entry.size() + 1));
      const size_t dot = entry.find('.');
      const auto device = parseIndex(entry.substr(0, dot));
      const auto tile = dot == std::string_view::npos ? std::nullopt : parseIndex(entry.substr(dot + 1));
      if (device && (tile || dot == std::string_view::npos))
        entries_.emplace_back(*device, tile);
    }
  }

  bool selects(uint32_t device, std::optional<uint32_t> tile = std::nullopt) const {
    return selectsAll_ || std::ranges::find(entries_, std::pair(device, tile)) != entries_.end();
  }

private:
  bool selectsAll_;
  std::vector<std::pair<uint32_t, std::optional<uint32_t>>> entries_;
};

void addDevices(Driver& driver, Card& card, const std::vector<uint32_t>& tiles, Hierarchy hierarchy,
                HandleTable& handles) {
  const auto add = [&](std::vector<uint32_t> covered) {
    return &handles.add(std::make_shared<Device>(driver, card, std::move(covered)));
  };
  Device* root = tiles.size() > 1 && hierarchy != Hierarchy::Flat ? add(tiles) : nullptr;
  const bool rootIsListed = root && hierarchy == Hierarchy::Composite;
  if (rootIsListed)
    driver.devices.push_back(root);
  for (const uint32_t tile : tiles) {
    Device* device = add({tile});
    device->root = root;
    if (root)
      root->subDevices.push_back(device);
    if (!rootIsListed)
      driver.devices.push_back(device);
  }
}

} // namespace

std::vector<Driver*> enumerate(const topology::Topology& topology, const base::Options& options, std::span<Card> cards,
                               HandleTable& handles) {
  const Hierarchy hierarchy = effectiveHierarchy(options.hierarchy, cards);
  const AffinityMask mask(options.affinityMask);
  std::map<uint32_t, std::shared_ptr<Driver>> byNumber;
  uint32_t flatIndex = 0;
  for (Card& card : cards) {
    std::vector<uint32_t> tiles;
    for (uint32_t tile = 0; tile < card.properties->tiles; ++tile, ++flatIndex)
      if (hierarchy == Hierarchy::Composite ? mask.selects(card.index) || mask.selects(card.index, tile)
                                            : mask.selects(flatIndex))
        tiles.push_back(tile);
    if (tiles.empty())
      continue;
    std::shared_ptr<Driver>& driver = byNumber[topology.cards[card.index].driver];
    if (!driver)
      driver = std::make_shared<Driver>();
    addDevices(*driver, card, tiles, hierarchy, handles);
  }

  std::vector<Driver*> drivers;
  for (auto& [number, driver] : byNumber) {
    driver->number = number;
    drivers.push_back(&handles.add(driver));
  }
  return drivers;
}

} // namespace zesim::model
