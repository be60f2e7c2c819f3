#include "mockdriver/api/arguments.h"
#include "mockdriver/api/properties.h"

#include <bit>

namespace zesim::api {
namespace {

using model::Device;
using model::FabricEdge;
using model::FabricVertex;

/// A path's figures as Intel's driver gives them: whole bytes a nanosecond, and 0 hops for a direct link.
struct Figures {
  explicit Figures(const model::FabricPath& path)
      : bandwidth(static_cast<uint32_t>(std::min<uint64_t>(path.bandwidth / 1'000'000'000, UINT32_MAX))),
        bandwidthUnit(path.bandwidth != 0 ? ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC : ZE_BANDWIDTH_UNIT_UNKNOWN),
        latencyUnit(path.direct ? ZE_LATENCY_UNIT_HOP : ZE_LATENCY_UNIT_UNKNOWN) {}

  uint32_t bandwidth;
  ze_bandwidth_unit_t bandwidthUnit;
  ze_latency_unit_t latencyUnit;
};

ze_uuid_t uuidOf(const FabricVertex& vertex) {
  return std::bit_cast<ze_uuid_t>(model::uuidOf(vertex.device.card, vertex.device.tile()));
}

void enumerateVertices(Machine& machine, const std::vector<Device*>& devices, uint32_t* count,
                       ze_fabric_vertex_handle_t* vertices) {
  if (!devices.empty())
    requireArray(machine, count, vertices);
  enumerate(machine, count, vertices, devices.size(), [&](ze_fabric_vertex_handle_t& vertex, size_t i) {
    vertex = machine.fabric.vertexOf(*devices[i]).as<ze_fabric_vertex_handle_t>();
  });
}

void zeFabricVertexGetExp(Machine& machine, ze_driver_handle_t driver, uint32_t* count,
                          ze_fabric_vertex_handle_t* vertices) {
  enumerateVertices(machine, machine.get<model::Driver>(driver).devices, count, vertices);
}

void zeFabricVertexGetSubVerticesExp(Machine& machine, ze_fabric_vertex_handle_t vertex, uint32_t* count,
                                     ze_fabric_vertex_handle_t* vertices) {
  enumerateVertices(machine, machine.get<FabricVertex>(vertex).device.subDevices, count, vertices);
}

void zeFabricVertexGetPropertiesExp(Machine& machine, ze_fabric_vertex_handle_t handle,
                                    ze_fabric_vertex_exp_properties_t* out) {
  const FabricVertex& vertex = machine.get<FabricVertex>(handle);
  answer(required(machine, out, "pVertexProperties"),
         {.uuid = uuidOf(vertex),
          .type = vertex.device.root ? ZE_FABRIC_VERTEX_EXP_TYPE_SUBDEVICE : ZE_FABRIC_VERTEX_EXP_TYPE_DEVICE,
          .address = std::bit_cast<ze_fabric_vertex_pci_exp_address_t>(vertex.device.card.pciAddress())});
}

void zeFabricVertexGetDeviceExp(Machine& machine, ze_fabric_vertex_handle_t vertex, ze_device_handle_t* device) {
  required(machine, device, "phDevice") = machine.get<FabricVertex>(vertex).device.as<ze_device_handle_t>();
}

void zeDeviceGetFabricVertexExp(Machine& machine, ze_device_handle_t device, ze_fabric_vertex_handle_t* vertex) {
  required(machine, vertex, "phVertex") =
      machine.fabric.vertexOf(machine.get<Device>(device)).as<ze_fabric_vertex_handle_t>();
}

void zeFabricEdgeGetExp(Machine& machine, ze_fabric_vertex_handle_t a, ze_fabric_vertex_handle_t b, uint32_t* count,
                        ze_fabric_edge_handle_t* edges) {
  const FabricEdge* edge = machine.fabric.edgeBetween(machine.get<FabricVertex>(a), machine.get<FabricVertex>(b));
  enumerateHandles(machine, count, edges, std::span(&edge, edge ? 1 : 0));
}

void zeFabricEdgeGetVerticesExp(Machine& machine, ze_fabric_edge_handle_t handle, ze_fabric_vertex_handle_t* a,
                                ze_fabric_vertex_handle_t* b) {
  const FabricEdge& edge = machine.get<FabricEdge>(handle);
  required(machine, a, "phVertexA") = edge.a.as<ze_fabric_vertex_handle_t>();
  required(machine, b, "phVertexB") = edge.b.as<ze_fabric_vertex_handle_t>();
}

/// Made of the card and tile at each end, so that it is unique and the same in every run.
ze_uuid_t uuidOf(const FabricEdge& edge) {
  const auto half = [](const FabricVertex& vertex) {
    const std::optional<uint32_t> tile = vertex.device.tile();
    return uint64_t{vertex.device.card.index + 1} << 32 | (tile ? *tile + 1 : 0);
  };
  return std::bit_cast<ze_uuid_t>(std::array{half(edge.a), half(edge.b)});
}

void zeFabricEdgeGetPropertiesExp(Machine& machine, ze_fabric_edge_handle_t handle,
                                  ze_fabric_edge_exp_properties_t* out) {
  const FabricEdge& edge = machine.get<FabricEdge>(handle);
  ze_fabric_edge_exp_properties_t& properties = required(machine, out, "pEdgeProperties");
  const Figures figures(edge.path);
  answer(properties, {.uuid = uuidOf(edge),
                      .bandwidth = figures.bandwidth,
                      .bandwidthUnit = figures.bandwidthUnit,
                      .latencyUnit = figures.latencyUnit,
                      .duplexity = edge.path.bothWays ? ZE_FABRIC_EDGE_EXP_DUPLEXITY_FULL_DUPLEX
                                                      : ZE_FABRIC_EDGE_EXP_DUPLEXITY_HALF_DUPLEX});
  copyText(properties.model, edge.path.model);
}

} // namespace

void describePeerBandwidth(const topology::Topology& topology, Accessor<const Device*> accessor,
                           Owner<const Device*> owner, ze_device_p2p_bandwidth_exp_properties_t& properties) {
  const Figures figures(model::findFabricPath(topology, accessor, owner).value_or(model::FabricPath{}));
  answer(properties, {.logicalBandwidth = figures.bandwidth,
                      .physicalBandwidth = figures.bandwidth,
                      .bandwidthUnit = figures.bandwidthUnit,
                      .latencyUnit = figures.latencyUnit});
}

void addFabricEntries(EntryTable& table) {
  ZESIM_ENTRY(zeFabricVertexGetExp);
  ZESIM_ENTRY(zeFabricVertexGetSubVerticesExp);
  ZESIM_ENTRY(zeFabricVertexGetPropertiesExp);
  ZESIM_ENTRY(zeFabricVertexGetDeviceExp);
  ZESIM_ENTRY(zeDeviceGetFabricVertexExp);
  ZESIM_ENTRY(zeFabricEdgeGetExp);
  ZESIM_ENTRY(zeFabricEdgeGetVerticesExp);
  ZESIM_ENTRY(zeFabricEdgeGetPropertiesExp);
}

} // namespace zesim::api
