// Enumeration, properties, peer queries and what they lead to.

#include "support/text.h"
#include "tests/simulator/gpu.h"

#include <cstring>

namespace zesim::test {
namespace {

using report::Hierarchy;

ze_device_properties_t propertiesOf(ze_device_handle_t device) {
  ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  EXPECT_OK(zeDeviceGetProperties(device, &properties));
  return properties;
}

uint32_t subDeviceCount(ze_device_handle_t device) {
  uint32_t count = 0;
  EXPECT_OK(zeDeviceGetSubDevices(device, &count, nullptr));
  return count;
}

ze_device_handle_t rootOf(ze_device_handle_t device) {
  ze_device_handle_t root = device;
  EXPECT_OK(zeDeviceGetRootDevice(device, &root));
  return root;
}

bool canAccess(ze_device_handle_t accessor, ze_device_handle_t owner) {
  ze_bool_t value = 2;
  EXPECT_OK(zeDeviceCanAccessPeer(accessor, owner, &value));
  return value == 1;
}

ze_device_p2p_property_flags_t peerFlags(ze_device_handle_t accessor, ze_device_handle_t owner) {
  ze_device_p2p_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES};
  EXPECT_OK(zeDeviceGetP2PProperties(accessor, owner, &properties));
  return properties.flags;
}

/// The visible devices as "card.subdeviceId/number of sub-devices".
std::string visible(const std::string& topology, Hierarchy hierarchy, const std::string& mask) {
  Gpu gpu(topology, {.grace = {}, .affinityMask = mask, .hierarchy = hierarchy});
  std::string list;
  for (ze_driver_handle_t driver : gpu.drivers)
    for (ze_device_handle_t device : gpu.devicesOf(driver))
      list += std::to_string(gpu.cardOf(device)) + "." + std::to_string(propertiesOf(device).subdeviceId) + "/" +
              std::to_string(subDeviceCount(device)) + " ";
  return std::string(trim(list));
}

TEST(Enumeration, MaxGpusAreFlatByDefault) {
  const Gpu gpu("aurora");
  ASSERT_EQ(gpu.devices.size(), 12);
  EXPECT_EQ(propertiesOf(gpu.devices[3]).subdeviceId, 1);
  EXPECT_EQ(propertiesOf(gpu.devices[3]).flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE, 0);
  EXPECT_EQ(rootOf(gpu.devices[3]), nullptr);
}

TEST(Enumeration, CombinedListsTilesThatKnowTheirCard) {
  const Gpu gpu("aurora", {.hierarchy = Hierarchy::Combined});
  ASSERT_EQ(gpu.devices.size(), 12);
  EXPECT_NE(propertiesOf(gpu.devices[0]).flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE, 0);
  EXPECT_EQ(rootOf(gpu.devices[0]), rootOf(gpu.devices[1]));
  EXPECT_NE(rootOf(gpu.devices[1]), rootOf(gpu.devices[2]));
  EXPECT_EQ(propertiesOf(rootOf(gpu.devices[0])).numSlices, 2 * propertiesOf(gpu.devices[0]).numSlices);
}

TEST(Enumeration, MaskSelectsInMachineOrder) {
  EXPECT_EQ(visible("dual-dgpu", Hierarchy::Default, "1"), "1.0/0");
  EXPECT_EQ(visible("dual-dgpu", Hierarchy::Default, "1, 0,7"), "0.0/0 1.0/0");
  EXPECT_EQ(visible("igpu-dgpu-split", Hierarchy::Default, "1"), "1.0/0");
  EXPECT_EQ(visible("aurora", Hierarchy::Composite, "4,1.1"), "1.1/0 4.0/2");
  EXPECT_EQ(visible("aurora", Hierarchy::Flat, "3,4,0.1"), "1.1/0 2.0/0");
  EXPECT_EQ(visible("aurora", Hierarchy::Combined, "2,3"), "1.0/0 1.1/0");
}

TEST(Enumeration, MaskThatLeavesNothingFailsInit) {
  const Gpu gpu("dual-dgpu", {.affinityMask = "2,x"});
  EXPECT_RESULT(zeInit(ZE_INIT_FLAG_GPU_ONLY), UNINITIALIZED);
}

TEST(Enumeration, CountProtocolClampsAndTruncates) {
  const Gpu gpu("one-way-ring");
  ze_device_handle_t found[8] = {};
  uint32_t count = 2;
  EXPECT_OK(zeDeviceGet(gpu.drivers[0], &count, found));
  EXPECT_EQ(count, 2);
  EXPECT_EQ(found[2], nullptr);
  count = 8;
  EXPECT_OK(zeDeviceGet(gpu.drivers[0], &count, found));
  EXPECT_EQ(count, 3);
}

TEST(Properties, FollowTheModelAndItsExtensionChain) {
  const Gpu gpu("igpu-dgpu");
  ze_eu_count_ext_t eus{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
  ze_base_desc_t unknown{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC, .pNext = &eus};
  ze_device_ip_version_ext_t ip{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT, .pNext = &unknown};
  ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};
  EXPECT_OK(zeDeviceGetProperties(gpu.devices[1], &properties));
  EXPECT_STREQ(properties.name, "Intel(R) Arc(TM) A770 Graphics");
  EXPECT_EQ(properties.deviceId, 0x56a0);
  EXPECT_EQ(properties.pNext, &ip);
  EXPECT_EQ(ip.ipVersion, 0x030dc008);
  EXPECT_EQ(eus.numTotalEUs, 512);
  EXPECT_NE(propertiesOf(gpu.devices[0]).flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 0);
}

TEST(Properties, ChainOfAStructureWithAWrongTypeIsNotFollowed) {
  const Gpu gpu("single");
  ze_device_properties_t properties;
  std::memset(&properties, 0xab, sizeof properties);
  EXPECT_OK(zeDeviceGetProperties(gpu.devices[0], &properties));
  EXPECT_EQ(properties.vendorId, 0x8086);
}

TEST(PeerQueries, FirstArgumentAccessesTheSecond) {
  const Gpu gpu("igpu-dgpu");
  EXPECT_TRUE(canAccess(gpu.devices[1], gpu.devices[0]));
  EXPECT_FALSE(canAccess(gpu.devices[0], gpu.devices[1]));
  EXPECT_EQ(peerFlags(gpu.devices[1], gpu.devices[0]), ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS);
  EXPECT_EQ(peerFlags(gpu.devices[0], gpu.devices[1]), 0);
  EXPECT_EQ(peerFlags(gpu.devices[0], gpu.devices[0]), 3);
  EXPECT_EQ(gpu.rules(), "");
}

TEST(PeerQueries, UninitialisedFlagsAreSuspicious) {
  const Gpu gpu("dual-dgpu-no-p2p");
  ze_device_p2p_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, .flags = 1};
  EXPECT_OK(zeDeviceGetP2PProperties(gpu.devices[0], gpu.devices[1], &properties));
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST(PeerUnreachable, SwappedQueryIsNamed) {
  Gpu gpu("igpu-dgpu");
  char* onDgpu = gpu.deviceMemory(1);
  ASSERT_TRUE(canAccess(gpu.devices[1], gpu.devices[0]));
  for (int i = 0; i < 3; ++i)
    EXPECT_RESULT(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], onDgpu, 4096), INVALID_ARGUMENT);
  ASSERT_EQ(gpu.rules(), "peer-unreachable");
  EXPECT_EQ(gpu.findings()[0].count, 3);
  EXPECT_TRUE(contains(gpu.text(), "zeContextMakeMemoryResident(context#1, igpu, memory#1, 4 KiB)"));
  EXPECT_TRUE(contains(gpu.text(), "igpu -> dgpu has no link; dgpu -> igpu has one (igpu-dgpu.yaml:"));
  EXPECT_TRUE(contains(gpu.text(), "are the arguments swapped?"));
  EXPECT_FALSE(gpu.isResident(onDgpu, gpu.devices[0]));
}

TEST(PeerUnreachable, CopyNeedsALinkButNoResidency) {
  Gpu gpu("igpu-dgpu");
  char *onIgpu = gpu.deviceMemory(0), *onDgpu = gpu.deviceMemory(1);
  ze_command_list_handle_t list = gpu.inOrderList(1);
  EXPECT_OK(fill(list, onIgpu, 'a', 4));
  EXPECT_OK(copy(list, onDgpu, onIgpu, 4));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.read(onDgpu, 4, 1), "aaaa");
  EXPECT_FALSE(gpu.isResident(onIgpu, gpu.devices[1]));
  EXPECT_EQ(gpu.rules(), "");

  EXPECT_RESULT(copy(gpu.inOrderList(0), onIgpu, onDgpu, 4), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(gpu.rules(), "peer-unreachable");
}

TEST(PeerUnreachable, OnlyCounterBasedEventsThatTheHostHasNotSeenNeedALink) {
  for (const report::Schedule schedule : {report::Schedule::Late, report::Schedule::Eager}) {
    Gpu gpu("dual-dgpu-no-p2p", {.schedule = schedule, .grace = {}});
    ze_command_list_handle_t first = gpu.inOrderList(0), second = gpu.inOrderList(1);
    ze_event_handle_t pooled = gpu.event(), seen = gpu.counterEvent(), unseen = gpu.counterEvent();
    EXPECT_OK(barrier(first, seen));
    EXPECT_OK(finish(first));
    EXPECT_OK(barrier(first, pooled));
    EXPECT_OK(barrier(first, unseen));
    EXPECT_OK(barrier(second, nullptr, {pooled, seen}));
    EXPECT_EQ(gpu.rules(), "");
    EXPECT_RESULT(barrier(second, nullptr, {unseen}), OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(gpu.rules(), "peer-unreachable");
  }
}

TEST(PeerUnreachable, TilesOfACardNeedNoLink) {
  Gpu gpu("devices: [{name: card, model: max-1550}]", {.grace = {}, .hierarchy = Hierarchy::Composite});
  uint32_t count = 2;
  gpu.devices.resize(3);
  EXPECT_OK(zeDeviceGetSubDevices(gpu.devices[0], &count, &gpu.devices[1]));
  gpu.context = gpu.newContext(gpu.drivers[0], gpu.devices);
  ze_command_list_handle_t list = gpu.inOrderList(1);
  EXPECT_OK(copy(list, gpu.deviceMemory(0), gpu.deviceMemory(2), 64));
  EXPECT_OK(finish(list));
  EXPECT_EQ(peerFlags(gpu.devices[1], gpu.devices[2]), 3);
  EXPECT_EQ(gpu.rules(), "");
}

const std::string twoCards = "devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}]\n";

TEST(LyingLinks, OneThatRefusesIsAWarning) {
  Gpu gpu(twoCards + "faults: {links: [{accessor: a, owner: b, effect: refuses}]}");
  EXPECT_TRUE(canAccess(gpu.devices[0], gpu.devices[1]));
  EXPECT_RESULT(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], gpu.deviceMemory(1), 1), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(gpu.rules(), "link-refused");
}

TEST(LyingLinks, OneThatCorruptsDamagesOnlyItsOwnDirection) {
  Gpu gpu(twoCards + "links: [{between: [a, b]}]\nfaults: {links: [{accessor: a, owner: b, effect: corrupts}]}");
  char *onA = gpu.deviceMemory(0), *onB = gpu.deviceMemory(1);
  ze_command_list_handle_t list = gpu.inOrderList(1);
  EXPECT_OK(copy(list, onA, "data", 4));
  EXPECT_OK(copy(list, onB, "data", 4));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.read(onA, 4, 1), "data");
  EXPECT_NE(gpu.read(onB, 4, 0), "data");
  EXPECT_EQ(gpu.rules(), "");
}

const std::string echoing = twoCards + "links: [{accessor: a, owner: b}]\nquirks: {symmetric_peer_cache: true}";

TEST(SymmetricPeerCache, YesIsEchoedAndThenRefused) {
  Gpu gpu(echoing);
  EXPECT_TRUE(canAccess(gpu.devices[0], gpu.devices[1]));
  EXPECT_TRUE(canAccess(gpu.devices[1], gpu.devices[0]));
  EXPECT_RESULT(fill(gpu.inOrderList(1), gpu.deviceMemory(0), 0, 4), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(gpu.rules(), "link-refused");
}

TEST(SymmetricPeerCache, NoIsEchoedThoughTheLinkWorks) {
  Gpu gpu(echoing);
  EXPECT_FALSE(canAccess(gpu.devices[1], gpu.devices[0]));
  EXPECT_FALSE(canAccess(gpu.devices[0], gpu.devices[1]));
  EXPECT_OK(fill(gpu.inOrderList(0), gpu.deviceMemory(1), 0, 4));
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST(Machines, TwoInOneProcessAreSeparate) {
  Gpu first("single");
  Gpu second("dual-dgpu");
  first.deviceMemory(0, 100);
  EXPECT_EQ(first.bytesInUse(first.devices[0]), 100);
  EXPECT_EQ(second.calls(Function::zeMemAllocDevice), 0);
  uint32_t count = 0;
  EXPECT_OK(zeDeviceGet(first.drivers[0], &count, nullptr));
  EXPECT_EQ(count, 1);
}

} // namespace
} // namespace zesim::test
