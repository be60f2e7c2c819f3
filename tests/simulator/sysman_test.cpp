#include "tests/simulator/inventory.h"

#include <bit>
#include <map>

#include <unistd.h>

namespace zesim::test {
namespace {

using api::Simulation;
using testing::ElementsAre;
using testing::IsEmpty;

zes_driver_handle_t sysmanDriver() {
  EXPECT_EQ(zesInit(0), ZE_RESULT_SUCCESS);
  const auto drivers = list<zes_driver_handle_t>(zesDriverGet);
  EXPECT_EQ(drivers.size(), 1U);
  return drivers.at(0);
}

std::vector<zes_device_handle_t> cards() {
  return list<zes_device_handle_t>(zesDeviceGet, sysmanDriver());
}

struct Location {
  zes_device_handle_t card = nullptr;
  ze_bool_t onTile = false;
  uint32_t tile = 0;
  bool operator==(const Location&) const = default;
};

Location locate(ze_device_handle_t device) {
  const auto uuid = std::bit_cast<zes_uuid_t>(get(zeDeviceGetProperties, device).uuid);
  Location found;
  EXPECT_EQ(zesDriverGetDeviceByUuidExp(sysmanDriver(), uuid, &found.card, &found.onTile, &found.tile),
            ZE_RESULT_SUCCESS);
  return found;
}

/// For each memory module of the device.
std::vector<uint64_t> bytesUsed(zes_device_handle_t device) {
  std::vector<uint64_t> used;
  for (zes_mem_handle_t module : list<zes_mem_handle_t>(zesDeviceEnumMemoryModules, device)) {
    const zes_mem_state_t state = get(zesMemoryGetState, module, {ZES_STRUCTURE_TYPE_MEM_STATE});
    used.push_back(state.size - state.free);
  }
  return used;
}

/// Device memory in a context of its own.
class HeldMemory {
public:
  HeldMemory(ze_device_handle_t device, size_t size) {
    const ze_context_desc_t contextDesc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    const ze_device_mem_alloc_desc_t memoryDesc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    EXPECT_EQ(zeContextCreateEx(coreDrivers().front(), &contextDesc, 1, &device, &context_), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeMemAllocDevice(context_, &memoryDesc, size, 0, device, &memory_), ZE_RESULT_SUCCESS);
  }
  ~HeldMemory() {
    EXPECT_EQ(zeMemFree(context_, memory_), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeContextDestroy(context_), ZE_RESULT_SUCCESS);
  }

private:
  ze_context_handle_t context_ = nullptr;
  void* memory_ = nullptr;
};

constexpr size_t blockSize = 8 << 20;

TEST(Sysman, ListsWholeCardsWhateverTheMaskAndHierarchy) {
  const Simulation machine(topology::load("aurora"), {.affinityMask = "5"});
  ASSERT_EQ(cards().size(), 6U);
  ASSERT_EQ(coreDevices().size(), 1U);
  EXPECT_EQ(locate(coreDevices()[0]), (Location{cards()[2], true, 1}));
  EXPECT_EQ(get(zesDeviceGetProperties, cards()[0]).numSubdevices, 2U);

  const auto tiles = list<zes_subdevice_exp_properties_t>(zesDeviceGetSubDevicePropertiesExp, cards()[2]);
  ASSERT_EQ(tiles.size(), 2U);
  EXPECT_THAT(tiles[1].uuid.id, testing::ElementsAreArray(get(zeDeviceGetProperties, coreDevices()[0]).uuid.id));
}

TEST(Sysman, OrderDiffersFromTheCoreOrderAcrossDriverHandles) {
  const Simulation machine(topology::parse(R"(
version: 1
devices: [{name: igpu, model: uhd-770, driver: 1}, {name: dgpu, model: arc-a770, driver: 0}]
)",
                                           "discrete-first.yaml"));
  EXPECT_EQ(locate(coreDevices().at(0)), Location{cards().at(1)});
  EXPECT_EQ(locate(coreDevices().at(1)), Location{cards().at(0)});

  zes_device_ext_properties_t more{ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES};
  const auto igpu = get(zesDeviceGetProperties, cards()[0], {ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, &more});
  EXPECT_THAT(igpu.modelName, testing::HasSubstr("UHD Graphics 770"));
  EXPECT_EQ(igpu.numSubdevices, 0U);
  EXPECT_EQ(more.flags, ZES_DEVICE_PROPERTY_FLAG_INTEGRATED);
  EXPECT_EQ(get(zesDevicePciGetProperties, cards()[1]).address.bus,
            get(zeDevicePciGetPropertiesExt, coreDevices()[0]).address.bus);
}

TEST(Sysman, AnUnknownUuidIsRefusedWithoutAFinding) {
  const Simulation machine(topology::load("single"));
  Location found;
  EXPECT_EQ(zesDriverGetDeviceByUuidExp(sysmanDriver(), {}, &found.card, &found.onTile, &found.tile),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_THAT(machine.findings(), IsEmpty());
}

TEST(Sysman, FreeMemoryAndProcessesFollowAllocations) {
  const Simulation machine(topology::load("aurora"));
  const auto processes = [](zes_device_handle_t card) {
    return list<zes_process_state_t>(zesDeviceProcessesGetState, card);
  };
  {
    const HeldMemory memory(coreDevices().at(3), blockSize);
    EXPECT_THAT(bytesUsed(cards()[0]), ElementsAre(0, 0));
    EXPECT_THAT(bytesUsed(cards()[1]), ElementsAre(0, blockSize));
    EXPECT_THAT(processes(cards()[0]), IsEmpty());
    EXPECT_EQ(processes(cards()[1]).at(0).processId, static_cast<uint32_t>(getpid()));
    EXPECT_EQ(processes(cards()[1]).at(0).memSize, blockSize);
  }
  EXPECT_THAT(bytesUsed(cards()[1]), ElementsAre(0, 0));
  EXPECT_THAT(processes(cards()[1]), IsEmpty());
}

TEST(Sysman, CoreHandlesServeWithoutZesInit) {
  Simulation machine(topology::load("aurora"));
  ze_device_handle_t tile = coreDevices().at(3);
  {
    const HeldMemory memory(tile, blockSize);
    EXPECT_THAT(bytesUsed(tile), ElementsAre(blockSize));
  }
  EXPECT_THAT(list<zes_fan_handle_t>(zesDeviceEnumFans, tile), IsEmpty());
  EXPECT_EQ(get(zesDeviceGetState, tile, {ZES_STRUCTURE_TYPE_DEVICE_STATE}).reset, 0U);
  machine.checkLeaks();
  EXPECT_THAT(machine.findings(), IsEmpty());
}

TEST(Sysman, ASysmanHandleIsNoCoreHandle) {
  const Simulation machine(topology::load("single"));
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  EXPECT_NE(zeDeviceGetProperties(cards().at(0), &properties), ZE_RESULT_SUCCESS);
  EXPECT_THAT(machine.findings(), ElementsAre(testing::Field(&report::Finding::rule, report::Rule::InvalidHandle)));
}

using PortId = std::tuple<uint32_t, uint32_t, uint8_t>;

PortId keyOf(zes_fabric_port_id_t id) {
  return {id.fabricId, id.attachId, id.portNumber};
}

/// Follows each port to its remote end. Gives the bytes per second between the tiles, which are counted over all cards.
std::map<std::pair<size_t, size_t>, int64_t> bandwidthByPorts(size_t tilesPerCard) {
  std::map<PortId, std::pair<size_t, zes_fabric_port_state_t>> ports;
  const auto all = cards();
  for (size_t card = 0; card < all.size(); ++card) {
    for (auto* port : list<zes_fabric_port_handle_t>(zesDeviceEnumFabricPorts, all[card])) {
      const auto properties = get(zesFabricPortGetProperties, port);
      const std::pair entry(card * tilesPerCard + properties.subdeviceId, get(zesFabricPortGetState, port));
      EXPECT_TRUE(ports.emplace(keyOf(properties.portId), entry).second);
    }
  }
  std::map<std::pair<size_t, size_t>, int64_t> matrix;
  for (const auto& [id, entry] : ports) {
    const auto& [tile, state] = entry;
    const auto& [remoteTile, remoteState] = ports.at(keyOf(state.remotePortId));
    EXPECT_EQ(state.status, ZES_FABRIC_PORT_STATUS_HEALTHY);
    EXPECT_EQ(keyOf(remoteState.remotePortId), id);
    matrix[{tile, remoteTile}] += state.txSpeed.bitRate * state.txSpeed.width / 8;
  }
  return matrix;
}

TEST(Sysman, PortsRebuildTheTopologysLinks) {
  const topology::Topology aurora = topology::load("aurora");
  std::map<std::pair<size_t, size_t>, int64_t> wanted;
  for (const topology::Link& link : aurora.links)
    if (link.kind == topology::LinkKind::XeLink)
      wanted[{link.accessor.card * 2 + *link.accessor.tile, link.owner.card * 2 + *link.owner.tile}] =
          static_cast<int64_t>(link.bandwidth);
  const Simulation machine(aurora);
  EXPECT_EQ(wanted.size(), 2U * 6 * 5);
  EXPECT_EQ(bandwidthByPorts(2), wanted);
}

TEST(Sysman, AFastLinkTakesSeveralPortsAndPcieNone) {
  {
    const Simulation machine(topology::load("max1100x4"));
    EXPECT_EQ(list<zes_fabric_port_handle_t>(zesDeviceEnumFabricPorts, cards()[0]).size(), 3U * 2);
    EXPECT_EQ(bandwidthByPorts(1).at({0, 3}), 52'000'000'000);
  }
  const Simulation machine(topology::load("dual-dgpu"));
  EXPECT_THAT(bandwidthByPorts(1), IsEmpty());
}

} // namespace
} // namespace zesim::test
