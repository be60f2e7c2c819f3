#include "tests/simulator/inventory.h"

#include <set>

namespace zesim::test {
namespace {

using api::Simulation;
using testing::IsEmpty;
using Vertex = ze_fabric_vertex_handle_t;

std::vector<Vertex> vertices() {
  return list<Vertex>(zeFabricVertexGetExp, coreDrivers().front());
}

std::vector<ze_fabric_edge_handle_t> edges(Vertex a, Vertex b) {
  return list<ze_fabric_edge_handle_t>(zeFabricEdgeGetExp, a, b);
}

ze_fabric_edge_exp_properties_t edge(Vertex a, Vertex b) {
  return get(zeFabricEdgeGetPropertiesExp, edges(a, b).at(0));
}

ze_device_p2p_bandwidth_exp_properties_t peerBandwidth(ze_device_handle_t accessor, ze_device_handle_t owner) {
  ze_device_p2p_bandwidth_exp_properties_t figures{.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES,
                                                   .logicalBandwidth = 999};
  ze_device_p2p_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, .pNext = &figures};
  EXPECT_EQ(zeDeviceGetP2PProperties(accessor, owner, &properties), ZE_RESULT_SUCCESS);
  return figures;
}

TEST(Fabric, EachDeviceHasOneVertexThatLeadsBackToIt) {
  const Simulation machine(topology::load("aurora"));
  const auto devices = coreDevices();
  const auto all = vertices();
  ASSERT_EQ(all.size(), 12U);
  for (size_t i = 0; i < all.size(); ++i) {
    EXPECT_EQ(get(zeFabricVertexGetDeviceExp, all[i]), devices[i]);
    EXPECT_EQ(get(zeDeviceGetFabricVertexExp, devices[i]), all[i]);
    const auto vertex = get(zeFabricVertexGetPropertiesExp, all[i]);
    EXPECT_EQ(vertex.type, ZE_FABRIC_VERTEX_EXP_TYPE_DEVICE);
    EXPECT_THAT(vertex.uuid.id, testing::ElementsAreArray(get(zeDeviceGetProperties, devices[i]).uuid.id));
    EXPECT_EQ(vertex.address.bus, get(zeDevicePciGetPropertiesExt, devices[i]).address.bus);
  }
}

TEST(Fabric, TilesAreJoinedDirectlyWithinAPlaneAndOverMdfiAcrossPlanes) {
  const Simulation machine(topology::load("aurora"));
  const auto tiles = vertices();
  const auto siblings = edge(tiles[0], tiles[1]);
  EXPECT_STREQ(siblings.model, "MDFI");
  EXPECT_EQ(siblings.bandwidthUnit, ZE_BANDWIDTH_UNIT_UNKNOWN);

  const auto samePlane = edge(tiles[0], tiles[3]); // gpu0.0 and gpu1.1
  EXPECT_STREQ(samePlane.model, "XeLink");
  EXPECT_EQ(samePlane.bandwidth, 26U);
  EXPECT_EQ(samePlane.bandwidthUnit, ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC);
  EXPECT_EQ(samePlane.latencyUnit, ZE_LATENCY_UNIT_HOP);
  EXPECT_EQ(samePlane.duplexity, ZE_FABRIC_EDGE_EXP_DUPLEXITY_FULL_DUPLEX);

  const auto otherPlane = edge(tiles[0], tiles[2]);
  EXPECT_THAT(otherPlane.model, testing::AnyOf(testing::StrEq("XeLink-MDFI"), testing::StrEq("MDFI-XeLink")));
  EXPECT_EQ(otherPlane.bandwidth, 26U);
  EXPECT_EQ(otherPlane.latencyUnit, ZE_LATENCY_UNIT_UNKNOWN);
}

TEST(Fabric, EdgesKeepTheirHandlesAndHaveDistinctIdentifiers) {
  const Simulation machine(topology::load("aurora"));
  std::set<std::vector<uint8_t>> identifiers;
  for (Vertex a : vertices()) {
    for (Vertex b : vertices()) {
      if (a == b) {
        EXPECT_THAT(edges(a, b), IsEmpty());
        continue;
      }
      EXPECT_EQ(edges(a, b), edges(a, b));
      std::pair<Vertex, Vertex> ends;
      EXPECT_EQ(zeFabricEdgeGetVerticesExp(edges(a, b).at(0), &ends.first, &ends.second), ZE_RESULT_SUCCESS);
      EXPECT_EQ(ends, std::pair(a, b));
      const ze_uuid_t uuid = edge(a, b).uuid;
      identifiers.emplace(std::begin(uuid.id), std::end(uuid.id));
    }
  }
  EXPECT_EQ(identifiers.size(), 12U * 11);
}

TEST(Fabric, CompositeCardsHaveSubVerticesAndAddUpTheirLinks) {
  const Simulation machine(topology::load("aurora"), {.hierarchy = report::Hierarchy::Composite});
  const auto cards = vertices();
  ASSERT_EQ(cards.size(), 6U);
  EXPECT_EQ(edge(cards[0], cards[1]).bandwidth, 2 * 26U);
  const auto tiles = list<Vertex>(zeFabricVertexGetSubVerticesExp, cards[0]);
  ASSERT_EQ(tiles.size(), 2U);
  EXPECT_EQ(get(zeFabricVertexGetPropertiesExp, tiles[1]).type, ZE_FABRIC_VERTEX_EXP_TYPE_SUBDEVICE);
  EXPECT_THAT(edges(cards[0], tiles[0]), IsEmpty());
}

TEST(Fabric, PcieHasNoEdgeAndNoBandwidth) {
  const Simulation machine(topology::load("dual-dgpu"));
  EXPECT_THAT(edges(vertices().at(0), vertices().at(1)), IsEmpty());
  const auto figures = peerBandwidth(coreDevices()[0], coreDevices()[1]);
  EXPECT_EQ(figures.logicalBandwidth, 0U);
  EXPECT_EQ(figures.bandwidthUnit, ZE_BANDWIDTH_UNIT_UNKNOWN);
  EXPECT_THAT(machine.findings(), IsEmpty());
}

TEST(Fabric, PeerBandwidthFollowsTheDirectionOfALink) {
  const Simulation machine(topology::parse(R"(
version: 1
devices: [{name: a, model: max-1100}, {name: b, model: max-1100}]
links: [{accessor: b, owner: a, kind: xelink, bandwidth: 40 GB/s}]
)",
                                           "one-way.yaml"));
  const auto devices = coreDevices();
  EXPECT_EQ(peerBandwidth(devices[0], devices[1]).logicalBandwidth, 0U);
  const auto figures = peerBandwidth(devices[1], devices[0]);
  EXPECT_EQ(figures.logicalBandwidth, 40U);
  EXPECT_EQ(figures.physicalBandwidth, 40U);
  EXPECT_EQ(figures.bandwidthUnit, ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC);
  EXPECT_EQ(edge(vertices()[0], vertices()[1]).duplexity, ZE_FABRIC_EDGE_EXP_DUPLEXITY_HALF_DUPLEX);
}

} // namespace
} // namespace zesim::test
