#include "proof/generate/draft.h"

#include <algorithm>

namespace zesim::proof {

const Draft::Entry* Draft::add(Operation operation) {
  const std::optional<topology::CallFault> fault = chooseFault(*this, operation);
  scope.apply(operation);
  steps.push_back({std::move(operation), fault});
  return scope.find(nameMadeBy(steps.back().operation));
}

const Draft::Entry* Draft::any(Scope::Kind kind, std::string_view context) const {
  std::vector<const Entry*> entries = scope.all(kind);
  std::erase_if(entries, [&](const Entry* entry) { return !context.empty() && entry->context != context; });
  return entries.empty() ? nullptr : dice.pick(entries);
}

Device Draft::memberOf(const std::string& context) const {
  const bool stranger = profile.promises && dice.percent(3);
  Device device = dice.pick(stranger ? devices : scope.at(context).devices);
  const uint32_t tiles = machine.cards[device.card].properties.tiles;
  if (tiles > 1 && (profile.promises || !device.tile) && dice.percent(10))
    device.tile = dice.below(tiles);
  return device;
}

bool Draft::areLinked(const Device& a, const Device& b) const {
  const auto reaches = [&](const Device& accessor, const Device& owner) {
    return std::ranges::any_of(machine.links, [&](const topology::Link& link) {
      return link.accessor.card == accessor.card && link.owner.card == owner.card;
    });
  };
  return a.card == b.card || (reaches(a, b) && reaches(b, a));
}

} // namespace zesim::proof
