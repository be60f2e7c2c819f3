// Sysman's memory modules and fabric ports.

#include "mockdriver/api/sysman.h"

namespace zesim::api {
namespace {

using model::FabricPort;
using model::MemoryModule;

void zesDeviceEnumMemoryModules(Machine& machine, zes_device_handle_t device, uint32_t* count,
                                zes_mem_handle_t* modules) {
  enumerateComponents(machine, device, &model::SysmanDevice::memory, count, modules);
}

void zesMemoryGetProperties(Machine& machine, zes_mem_handle_t handle, zes_mem_properties_t* properties) {
  const MemoryModule& module = machine.get<MemoryModule>(handle);
  const topology::Properties& card = *module.card.properties;
  answer(required(machine, properties, "pProperties"),
         {.type = card.memoryType == topology::MemoryType::Hbm2 ? ZES_MEM_TYPE_HBM : ZES_MEM_TYPE_DDR,
          .onSubdevice = card.tiles > 1,
          .subdeviceId = module.tile,
          .location = card.integrated ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE,
          .physicalSize = card.memory,
          .busWidth = -1,
          .numChannels = -1});
}

void zesMemoryGetState(Machine& machine, zes_mem_handle_t handle, zes_mem_state_t* state) {
  const MemoryModule& module = machine.get<MemoryModule>(handle);
  const uint64_t size = module.card.properties->memory;
  answer(
      required(machine, state, "pState"),
      {.health = ZES_MEM_HEALTH_OK, .free = size - std::min(size, module.card.bytesInUse(module.tile)), .size = size});
}

void zesMemoryGetBandwidth(Machine& machine, zes_mem_handle_t handle, zes_mem_bandwidth_t* out) {
  const MemoryModule& module = machine.get<MemoryModule>(handle);
  required(machine, out, "pBandwidth") = {.readCounter = module.bytesRead,
                                          .writeCounter = module.bytesWritten,
                                          .maxBandwidth = module.card.properties->memoryBandwidth,
                                          .timestamp = counterTimestamp()};
}

void zesDeviceEnumFabricPorts(Machine& machine, zes_device_handle_t device, uint32_t* count,
                              zes_fabric_port_handle_t* ports) {
  enumerateComponents(machine, device, &model::SysmanDevice::ports, count, ports);
}

zes_fabric_port_id_t idOf(const FabricPort& port) {
  // The port number has eight bits. In a mesh too large for that, the rest go above the tile.
  return {.fabricId = port.card.index + 1,
          .attachId = (port.number & ~0xffU) | port.tile,
          .portNumber = static_cast<uint8_t>(port.number)};
}

/// Intel's driver gives the rate of one lane.
zes_fabric_port_speed_t speedOf(uint64_t bytesPerSecond) {
  return {.bitRate = static_cast<int64_t>(bytesPerSecond / FabricPort::lanes * 8), .width = FabricPort::lanes};
}

void zesFabricPortGetProperties(Machine& machine, zes_fabric_port_handle_t handle, zes_fabric_port_properties_t* out) {
  const FabricPort& port = machine.get<FabricPort>(handle);
  zes_fabric_port_properties_t& properties = required(machine, out, "pProperties");
  answer(properties, {.onSubdevice = port.card.properties->tiles > 1,
                      .subdeviceId = port.tile,
                      .portId = idOf(port),
                      .maxRxSpeed = speedOf(port.remote->outbound),
                      .maxTxSpeed = speedOf(port.outbound)});
  copyText(properties.model, "XeLink");
}

void zesFabricPortGetLinkType(Machine& machine, zes_fabric_port_handle_t port, zes_fabric_link_type_t* type) {
  machine.get<FabricPort>(port);
  copyText(required(machine, type, "pLinkType").desc, "XeLink");
}

void zesFabricPortGetConfig(Machine& machine, zes_fabric_port_handle_t handle, zes_fabric_port_config_t* config) {
  const FabricPort& port = machine.get<FabricPort>(handle);
  answer(required(machine, config, "pConfig"), {.enabled = port.enabled, .beaconing = port.beaconing});
}

void zesFabricPortSetConfig(Machine& machine, zes_fabric_port_handle_t handle, const zes_fabric_port_config_t* config) {
  FabricPort& port = machine.get<FabricPort>(handle);
  port.enabled = required(machine, config, "pConfig").enabled != 0;
  port.beaconing = config->beaconing != 0;
}

void zesFabricPortGetThroughput(Machine& machine, zes_fabric_port_handle_t handle, zes_fabric_port_throughput_t* out) {
  const FabricPort& port = machine.get<FabricPort>(handle);
  required(machine, out, "pThroughput") = {
      .timestamp = counterTimestamp(), .rxCounter = port.remote->bytesSent, .txCounter = port.bytesSent};
}

void zesFabricPortGetState(Machine& machine, zes_fabric_port_handle_t handle, zes_fabric_port_state_t* out) {
  const FabricPort& port = machine.get<FabricPort>(handle);
  zes_fabric_port_state_t& state = required(machine, out, "pState");
  answer(state, {.status = ZES_FABRIC_PORT_STATUS_HEALTHY,
                 .remotePortId = idOf(*port.remote),
                 .rxSpeed = speedOf(port.remote->outbound),
                 .txSpeed = speedOf(port.outbound)});
  if (!port.enabled) {
    state.status = ZES_FABRIC_PORT_STATUS_DISABLED;
  } else if (!port.remote->enabled || port.card.isLost() || port.remote->card.isLost()) {
    state.status = ZES_FABRIC_PORT_STATUS_FAILED;
    state.failureReasons = ZES_FABRIC_PORT_FAILURE_FLAG_FAILED;
  }
}

} // namespace

void addSysmanComponentEntries(EntryTable& table) {
  ZESIM_ENTRY(zesDeviceEnumMemoryModules);
  ZESIM_ENTRY(zesMemoryGetProperties);
  ZESIM_ENTRY(zesMemoryGetState);
  ZESIM_ENTRY(zesMemoryGetBandwidth);
  ZESIM_ENTRY(zesDeviceEnumFabricPorts);
  ZESIM_ENTRY(zesFabricPortGetProperties);
  ZESIM_ENTRY(zesFabricPortGetLinkType);
  ZESIM_ENTRY(zesFabricPortGetConfig);
  ZESIM_ENTRY(zesFabricPortSetConfig);
  ZESIM_ENTRY(zesFabricPortGetState);
  ZESIM_ENTRY(zesFabricPortGetThroughput);
}

} // namespace zesim::api
