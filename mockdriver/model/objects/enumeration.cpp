// Which devices a program sees: ZE_FLAT_DEVICE_HIERARCHY, ZE_AFFINITY_MASK and ZEX_NUMBER_OF_CCS, as Intel's driver
// applies them.

#include "mockdriver/model/objects/device.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace zesim::model {
namespace {

using base::Hierarchy;

std::optional<uint32_t> parseIndex(std::string_view text) {
  text = trim(text);
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  return error == std::errc() && end == text.end() ? std::optional(index) : std::nullopt;
}

/// A number, and the number after a separator if there is one.
using Entry = std::pair<uint32_t, std::optional<uint32_t>>;

/// The entries between commas, without those that are malformed.
std::vector<Entry> parseEntries(std::string_view text, char separator) {
  std::vector<Entry> entries;
  while (!text.empty()) {
    const std::string_view entry = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), entry.size() + 1));
    const size_t middle = entry.find(separator);
    const auto first = parseIndex(entry.substr(0, middle));
    const auto second = middle == std::string_view::npos ? std::nullopt : parseIndex(entry.substr(middle + 1));
    if (first && (second || middle == std::string_view::npos))
      entries.emplace_back(*first, second);
  }
  return entries;
}

/// `position` counts the cards that the affinity mask leaves. A setting in the other form changes nothing.
uint32_t computeEnginesOf(const topology::Properties& card, uint32_t position, std::string_view setting) {
  std::optional<uint32_t> asked = card.ccsByCard ? std::nullopt : parseIndex(setting);
  for (const auto& [named, count] : parseEntries(setting, ':'))
    if (card.ccsByCard && named == position && !asked)
      asked = count;
  return asked > 0U ? std::min(*asked, std::max(card.maxComputeEngines, card.computeEngines)) : card.computeEngines;
}

class AffinityMask {
public:
  /// Entries that are not X or X.Y select nothing.
  explicit AffinityMask(std::string_view text)
      : selectsAll_(trim(text).empty() || text == "default"), entries_(parseEntries(text, '.')) {}

  bool selects(uint32_t device, std::optional<uint32_t> tile = std::nullopt) const {
    return selectsAll_ || std::ranges::find(entries_, std::pair(device, tile)) != entries_.end();
  }

private:
  bool selectsAll_;
  std::vector<Entry> entries_;
};

void addDevices(Driver& driver, Card& card, const std::vector<uint32_t>& tiles, Hierarchy hierarchy,
                uint32_t computeEngines, HandleTable& handles) {
  const auto add = [&](std::vector<uint32_t> covered) {
    return &handles.add(std::make_shared<Device>(driver, card, std::move(covered), computeEngines));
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

Hierarchy effectiveHierarchy(Hierarchy requested, std::span<const Card> cards) {
  if (requested != Hierarchy::Default)
    return requested;
  const bool flat = std::ranges::any_of(cards, [](const Card& card) { return card.properties->flatHierarchy; });
  return flat ? Hierarchy::Flat : Hierarchy::Composite;
}

std::vector<Driver*> enumerate(const topology::Topology& topology, const base::Options& options, std::span<Card> cards,
                               HandleTable& handles) {
  const Hierarchy hierarchy = effectiveHierarchy(options.hierarchy, cards);
  const AffinityMask mask(options.affinityMask);
  std::map<uint32_t, std::shared_ptr<Driver>> byNumber;
  uint32_t flatIndex = 0, visibleCards = 0;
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
    addDevices(*driver, card, tiles, hierarchy,
               computeEnginesOf(*card.properties, visibleCards++, options.computeEngines), handles);
  }

  std::vector<Driver*> drivers;
  for (auto& [number, driver] : byNumber) {
    driver->number = number;
    drivers.push_back(&handles.add(driver));
  }
  return drivers;
}

} // namespace zesim::model
