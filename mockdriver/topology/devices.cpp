#include "mockdriver/topology/devices.h"

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/properties.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

namespace zesim::topology {
namespace {

constexpr size_t longestName = 64;

/// Where the ".0" of a tile's name starts, or npos.
size_t tileSuffix(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && last + 1 < name.size() && name[last] == '.' ? last : std::string_view::npos;
}

void checkName(const Value& where, const std::string& name) {
  if (name.empty() || name.size() > longestName)
    where.fail(fmt::format("a device name has 1 to {} bytes", longestName));
  if (printable(name) != name || name.find('\n') != std::string::npos)
    where.fail(fmt::format("device name {} holds a control character", quote(name)));
  if (tileSuffix(name) != std::string_view::npos)
    where.fail(fmt::format("device name {} would read as a tile of another device", quote(name)));
}

} // namespace

Devices::Devices(const Value& section, const DriverRelease& release) {
  for (const Value& entry : section.items())
    readEntry(entry, release);
  if (cards_.empty())
    section.fail("a machine needs at least one device");
}

void Devices::readEntry(const Value& entry, const DriverRelease& release) {
  const Names ownKeys = {"name", "model", "count", "driver"};
  Names keys = ownKeys;
  for (const PropertyKey& key : propertyKeys())
    keys.push_back(key.name);
  entry.allowKeys(keys);

  const Value name = entry.require("name");
  const Names models = modelNames();
  Card card = makeCard(name.text(), models[entry.require("model").choice("model", models)], release);
  // Twice, since what the entry leaves out depends on what it says.
  const Properties stated = readProperties(entry, card.properties, ownKeys);
  card.properties = readProperties(entry, impliedProperties(card.properties, stated, release), ownKeys);
  if (const auto driver = entry.find("driver"))
    card.driver = static_cast<uint32_t>(driver->number(0, maxDevices - 1));

  const auto counted = entry.find("count");
  const uint64_t count = counted ? counted->number(1, maxDevices) : 1;
  if (count > maxDevices - cards_.size())
    counted.value_or(entry).fail(fmt::format("more than the limit of {} devices", maxDevices));
  if (counted)
    addName(name, card.name, {static_cast<CardIndex>(cards_.size()), static_cast<uint32_t>(count), name.line()});
  for (uint64_t i = 0; i < count; ++i) {
    if (counted)
      card.name = name.text() + std::to_string(i);
    addName(name, card.name, {static_cast<CardIndex>(cards_.size()), std::nullopt, name.line()});
    cards_.push_back(card);
  }
}

void Devices::addName(const Value& where, const std::string& name, Named named) {
  checkName(where, name);
  if (const auto [first, isNew] = names_.emplace(lowerCase(name), named); !isNew)
    where.fail(fmt::format("duplicate device name {}, first on line {}", quote(name), first->second.line));
}

Endpoint Devices::endpoint(const Value& name) const {
  const std::string text = name.text();
  const size_t suffix = tileSuffix(text);
  const std::string cardName = text.substr(0, suffix);
  const auto found = names_.find(lowerCase(cardName));
  if (found == names_.end()) {
    Names known;
    for (const Card& candidate : cards_)
      known.push_back(candidate.name);
    name.fail(unknownName("device", cardName, known));
  }
  const auto& [first, count, line] = found->second;
  if (count)
    name.fail(fmt::format("{} is a group of devices; name one of them, such as {}", quote(cardName),
                          quote(cards_[first].name)));
  if (suffix == std::string::npos)
    return {first};

  const uint32_t tiles = cards_[first].properties.tiles;
  for (uint32_t tile = 0; tile < tiles && tiles > 1; ++tile)
    if (text.substr(suffix + 1) == std::to_string(tile))
      return {first, tile};
  name.fail(tiles == 1 ? fmt::format("there is no {}: {} is not divided into tiles", quote(text), quote(cardName))
                       : fmt::format("there is no {}: {} has tiles 0 to {}", quote(text), quote(cardName), tiles - 1));
}

CardIndex Devices::card(const Value& name) const {
  const Endpoint found = endpoint(name);
  if (found.tile)
    name.fail(fmt::format("{} is a tile; name its card, {}", quote(name.text()), quote(cards_[found.card].name)));
  return found.card;
}

std::vector<Endpoint> Devices::endpoints(const Value& names) const {
  std::vector<Endpoint> all;
  for (const Value& name : names.oneOrMore()) {
    const auto found = names_.find(lowerCase(name.text()));
    if (found == names_.end() || !found->second.count)
      all.push_back(endpoint(name));
    else
      for (uint32_t i = 0; i < *found->second.count; ++i)
        all.push_back({found->second.first + i});
    if (all.size() > maxTiles * maxDevices)
      name.fail("the list names more devices than a machine can have");
  }
  return all;
}

} // namespace zesim::topology
