#include "mockdriver/model/objects/fabric.h"

#include <algorithm>

namespace zesim::model {
namespace {

bool holds(const Device& device, uint32_t tile) {
  return std::ranges::find(device.tiles, tile) != device.tiles.end();
}

bool joins(const topology::Link& link, const Device& accessor, const Device& owner) {
  return link.kind == topology::LinkKind::XeLink && link.accessor.card == accessor.card.index &&
         link.owner.card == owner.card.index;
}

} // namespace

std::optional<FabricPath> findFabricPath(const topology::Topology& topology, Accessor<const Device*> from,
                                         Owner<const Device*> to) {
  const Device& accessor = *from.device;
  const Device& owner = *to.device;
  if (&accessor.card == &owner.card) {
    const bool overlap = std::ranges::any_of(accessor.tiles, [&](uint32_t tile) { return holds(owner, tile); });
    return overlap ? std::nullopt : std::optional(FabricPath{.model = "MDFI"});
  }

  // Direct links add up. Otherwise traffic takes the one link with the fewest steps between tiles around it.
  std::optional<FabricPath> best;
  int fewestDetours = 0;
  for (const topology::Link& link : topology.links) {
    if (!joins(link, accessor, owner))
      continue;
    const bool before = !holds(accessor, tileOf(link.accessor));
    const bool after = !holds(owner, tileOf(link.owner));
    const int detours = int{before} + int{after};
    if (best && best->direct && detours == 0) {
      best->bandwidth += link.bandwidth;
    } else if (!best || detours < fewestDetours || (detours == fewestDetours && link.bandwidth > best->bandwidth)) {
      best = {.model = std::string(before ? "MDFI-" : "") + "XeLink" + (after ? "-MDFI" : ""),
              .bandwidth = link.bandwidth,
              .direct = detours == 0};
      fewestDetours = detours;
    }
  }
  if (best)
    best->bothWays =
        std::ranges::any_of(topology.links, [&](const auto& link) { return joins(link, owner, accessor); });
  return best;
}

FabricVertex& Fabric::vertexOf(Device& device) {
  FabricVertex*& vertex = vertices_[&device];
  if (!vertex)
    vertex = &handles_.add(std::make_shared<FabricVertex>(device));
  return *vertex;
}

FabricEdge* Fabric::edgeBetween(FabricVertex& a, FabricVertex& b) {
  FabricEdge*& edge = edges_[{&a, &b}];
  if (edge)
    return edge;
  const Device* first = &a.device;
  const Device* second = &b.device;
  if (auto path = findFabricPath(topology_, Accessor(first), Owner(second)))
    edge = &handles_.add(std::make_shared<FabricEdge>(a, b, std::move(*path)));
  else if (auto back = findFabricPath(topology_, Accessor(second), Owner(first)))
    edge = &handles_.add(std::make_shared<FabricEdge>(b, a, std::move(*back)));
  return edge;
}

} // namespace zesim::model
