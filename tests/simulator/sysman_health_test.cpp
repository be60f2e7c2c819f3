// Resets, counters and the PCI link.

#include "support/text.h"
#include "tests/simulator/inventory.h"

namespace zesim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Gpu faulty(const std::string& effect) {
  return Gpu("devices: [{name: gpu, model: max-1100, count: 2}]\nfaults: {devices: [{device: gpu0, effect: " + effect +
             "}]}");
}

void expectWorks(Gpu& gpu) {
  char* memory = gpu.deviceMemory(0);
  auto* list = gpu.inOrderList();
  EXPECT_OK(fill(list, memory, 'r', 4));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.read(memory, 4), "rrrr");
}

TEST(Reset, BringsALostCardBack) {
  Gpu gpu = faulty("lost");
  auto* before = gpu.inOrderList();
  EXPECT_OK(fill(before, gpu.deviceMemory(0), 1, 64));
  EXPECT_RESULT(finish(before), DEVICE_LOST);
  EXPECT_OK(zesDeviceReset(gpu.devices[1], false));
  EXPECT_EQ(get(zesDeviceGetState, gpu.devices[0], {ZES_STRUCTURE_TYPE_DEVICE_STATE}).reset,
            ZES_RESET_REASON_FLAG_WEDGED);

  EXPECT_OK(zesDeviceReset(gpu.devices[0], false));
  EXPECT_EQ(get(zesDeviceGetState, gpu.devices[0], {ZES_STRUCTURE_TYPE_DEVICE_STATE}).reset, 0U);
  EXPECT_OK(zeDeviceGetStatus(gpu.devices[0]));
  EXPECT_RESULT(finish(before), DEVICE_LOST);
  expectWorks(gpu);
  EXPECT_EQ(gpu.text(), "");
}

TEST(Reset, DropsTheWorkOfAHungCard) {
  Gpu gpu = faulty("hangs");
  auto *hung = gpu.inOrderList(), *other = gpu.inOrderList(1);
  char *lost = gpu.hostMemory(), *kept = gpu.hostMemory();
  *lost = *kept = 0;
  auto* done = gpu.event();
  EXPECT_OK(fill(hung, lost, 1, 64));
  EXPECT_OK(fill(hung, lost, 2, 64, done, {gpu.event()}));
  EXPECT_OK(fill(other, kept, 3, 64));
  EXPECT_RESULT(zeCommandListHostSynchronize(hung, 1000), NOT_READY);

  zes_reset_properties_t warm{.stype = ZES_STRUCTURE_TYPE_RESET_PROPERTIES, .resetType = ZES_RESET_TYPE_WARM};
  EXPECT_OK(zesDeviceResetExt(gpu.devices[0], &warm));
  EXPECT_EQ(*lost, 0);
  EXPECT_OK(zeMemFree(gpu.context, lost));
  EXPECT_RESULT(zeEventHostSynchronize(done, forever), DEVICE_LOST);
  EXPECT_OK(finish(other));
  EXPECT_EQ(*kept, 3);
  expectWorks(gpu);
  EXPECT_EQ(gpu.text(), "");
}

TEST(Reset, OfAHealthyCardWarnsOnlyOfWhatItLoses) {
  Gpu gpu("dual-dgpu");
  gpu.deviceMemory(1);
  EXPECT_OK(zesDeviceReset(gpu.devices[0], false));
  EXPECT_EQ(gpu.text(), "");

  EXPECT_OK(zesDeviceReset(gpu.devices[1], false));
  EXPECT_TRUE(contains(gpu.text(), "gpu1 is reset while this process has memory on it"));
}

TEST(Reset, UnderPendingWorkSaysWhyTheWaitFails) {
  Gpu gpu("single");
  auto* commands = gpu.inOrderList();
  EXPECT_OK(fill(commands, gpu.hostMemory(), 1, 64));
  EXPECT_OK(zesDeviceReset(gpu.devices[0], false));
  EXPECT_TRUE(contains(gpu.text(), "is reset while this process has pending work on it"));
  EXPECT_RESULT(finish(commands), DEVICE_LOST);
}

TEST(Reset, IsCountedUntilCleared) {
  const Gpu gpu("max1100x4");
  const auto sets = list<zes_ras_handle_t>(zesDeviceEnumRasErrorSets, gpu.devices[0]);
  const auto resets = [&](bool clear) {
    std::vector<uint64_t> counts;
    for (zes_ras_handle_t set : sets) {
      zes_ras_state_t state{.stype = ZES_STRUCTURE_TYPE_RAS_STATE};
      EXPECT_OK(zesRasGetState(set, clear, &state));
      counts.push_back(state.category[ZES_RAS_ERROR_CAT_RESET]);
    }
    return counts;
  };
  EXPECT_OK(zesDeviceReset(gpu.devices[0], false));
  EXPECT_EQ(get(zesRasGetProperties, sets.at(1)).type, ZES_RAS_ERROR_TYPE_UNCORRECTABLE);
  EXPECT_THAT(resets(true), ElementsAre(0, 1));
  EXPECT_THAT(resets(false), ElementsAre(0, 0));
}

TEST(Counters, FollowCopiesThroughMemoryAndPorts) {
  Gpu gpu("max1100x4");
  const auto ports = list<zes_fabric_port_handle_t>(zesDeviceEnumFabricPorts, gpu.devices[0]);
  const auto memoryOf = [&](size_t device) {
    const auto counters =
        get(zesMemoryGetBandwidth, list<zes_mem_handle_t>(zesDeviceEnumMemoryModules, gpu.devices[device]).at(0));
    return std::pair(counters.readCounter, counters.writeCounter);
  };
  char *own = gpu.deviceMemory(0), *peer = gpu.deviceMemory(1);
  auto* commands = gpu.inOrderList();
  EXPECT_OK(fill(commands, own, 1, 1000));
  EXPECT_OK(copy(commands, peer, own, 201));
  EXPECT_OK(copy(commands, own, peer, 30));
  EXPECT_OK(finish(commands));

  EXPECT_THAT(memoryOf(0), testing::Pair(201, 1030));
  EXPECT_THAT(memoryOf(1), testing::Pair(30, 201));
  std::vector<uint64_t> sent, received;
  for (auto* port : ports) {
    sent.push_back(get(zesFabricPortGetThroughput, port).txCounter);
    received.push_back(get(zesFabricPortGetThroughput, port).rxCounter);
  }
  EXPECT_THAT(sent, ElementsAre(100, 101, 0, 0, 0, 0));
  EXPECT_THAT(received, ElementsAre(15, 15, 0, 0, 0, 0));
}

TEST(Ports, OneThatIsDisabledFailsItsRemoteEnd) {
  const Gpu gpu("max1100x4");
  auto* near = list<zes_fabric_port_handle_t>(zesDeviceEnumFabricPorts, gpu.devices[0]).at(0);
  const auto far = list<zes_fabric_port_handle_t>(zesDeviceEnumFabricPorts, gpu.devices[1]);
  const zes_fabric_port_config_t off{
      .stype = ZES_STRUCTURE_TYPE_FABRIC_PORT_CONFIG, .enabled = false, .beaconing = true};
  EXPECT_OK(zesFabricPortSetConfig(near, &off));
  EXPECT_TRUE(get(zesFabricPortGetConfig, near).beaconing);
  EXPECT_EQ(get(zesFabricPortGetState, near).status, ZES_FABRIC_PORT_STATUS_DISABLED);
  EXPECT_EQ(get(zesFabricPortGetState, far.at(0)).status, ZES_FABRIC_PORT_STATUS_FAILED);
  EXPECT_EQ(get(zesFabricPortGetState, far.at(1)).status, ZES_FABRIC_PORT_STATUS_HEALTHY);
}

TEST(Pci, ADiscreteCardHasALinkAndABarOverItsMemory) {
  const Gpu gpu("igpu-dgpu");
  const zes_pci_speed_t speed = get(zesDevicePciGetProperties, gpu.devices[1]).maxSpeed;
  EXPECT_EQ(std::tuple(speed.gen, speed.width, speed.maxBandwidth / 100'000'000), std::tuple(4, 16, 315));
  EXPECT_EQ(get(zesDevicePciGetStats, gpu.devices[1]).speed.width, 16);
  EXPECT_EQ(get(zeDevicePciGetPropertiesExt, gpu.devices[1]).maxSpeed.genVersion, 4);
  EXPECT_EQ(get(zesDevicePciGetProperties, gpu.devices[0]).maxSpeed.gen, -1);

  const auto bars = list<zes_pci_bar_properties_t>(zesDevicePciGetBars, gpu.devices[1]);
  ASSERT_EQ(bars.size(), 2U);
  EXPECT_EQ(bars[1].size, 16 * GiB);
  EXPECT_GE(bars[0].base, bars[1].base + bars[1].size);
  EXPECT_THAT(list<zes_ras_handle_t>(zesDeviceEnumRasErrorSets, gpu.devices[1]), IsEmpty());
}

} // namespace
} // namespace zesim::test
