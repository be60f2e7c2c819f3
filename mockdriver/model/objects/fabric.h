#pragma once

#include "mockdriver/model/objects/device.h"

#include <map>

namespace zesim::model {

/// How the fabric joins two devices.
struct FabricPath {
  std::string model;      ///< its links in order: "XeLink", "MDFI-XeLink"
  uint64_t bandwidth = 0; ///< bytes per second; 0 between the tiles of a card, where it is not reported
  bool direct = false;    ///< over Xe Link alone
  bool bothWays = true;
};

/// The path on which `accessor` reaches `owner`. PCIe is no part of the fabric, and no path leads through a third card.
std::optional<FabricPath> findFabricPath(const topology::Topology& topology, Accessor<const Device*> accessor,
                                         Owner<const Device*> owner);

/// The fabric's view of a device handle.
class FabricVertex : public Object {
public:
  static constexpr Kind kind{"vertex", false};

  explicit FabricVertex(Device& device) : device(device) {}

  Device& device;
};

class FabricEdge : public Object {
public:
  static constexpr Kind kind{"edge", false};

  FabricEdge(FabricVertex& a, FabricVertex& b, FabricPath path) : a(a), b(b), path(std::move(path)) {}

  FabricVertex& a;
  FabricVertex& b;
  FabricPath path;
};

/// Makes vertex and edge handles when they are first asked for, and gives the same ones from then on.
class Fabric {
public:
  Fabric(const topology::Topology& topology, HandleTable& handles) : topology_(topology), handles_(handles) {}

  FabricVertex& vertexOf(Device& device);
  /// Null where the fabric joins the two in neither direction.
  FabricEdge* edgeBetween(FabricVertex& a, FabricVertex& b);

private:
  const topology::Topology& topology_;
  HandleTable& handles_;
  std::map<const Device*, FabricVertex*> vertices_;
  std::map<std::pair<const FabricVertex*, const FabricVertex*>, FabricEdge*> edges_;
};

/// The tile at which a link arrives. One that names a whole card is plugged into its first tile.
inline uint32_t tileOf(const topology::Endpoint& endpoint) {
  return endpoint.tile.value_or(0);
}

} // namespace zesim::model
