// What differs between models and between releases of the driver, and the queries that it is strict about.

#include "support/text.h"
#include "tests/simulator/inventory.h"

namespace zesim::test {
namespace {

using testing::ElementsAre;

std::vector<uint32_t> computeEngines(const std::string& machine, const std::string& setting,
                                     const std::string& mask = "") {
  const Gpu gpu(machine, {.affinityMask = mask, .computeEngines = setting});
  std::vector<uint32_t> engines;
  for (auto* device : gpu.devices)
    engines.push_back(
        list<ze_command_queue_group_properties_t>(zeDeviceGetCommandQueueGroupProperties, device).at(0).numQueues);
  return engines;
}

TEST(ComputeEngines, MaxCardsAreNamedOneByOne) {
  EXPECT_THAT(computeEngines("max1100x4", ""), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(computeEngines("max1100x4", "0:4, 2:2,3:9,7:4,1:0"), ElementsAre(4, 1, 2, 4));
  EXPECT_THAT(computeEngines("max1100x4", "4"), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(computeEngines("aurora", "0:2", "2,3,4"), ElementsAre(2, 2, 1));
}

TEST(ComputeEngines, OtherCardsTakeOneCount) {
  EXPECT_THAT(computeEngines("igpu-dgpu", "2"), ElementsAre(1, 2));
  EXPECT_THAT(computeEngines("igpu-dgpu", "1:2"), ElementsAre(1, 1));
}

TEST(Models, ReportTheirOwnLimits) {
  const Gpu gpu("devices: [{name: a, model: uhd-770}, {name: b, model: arc-a770}, {name: c, model: arc-b580}]");
  std::vector<uint32_t> groupSizes, timestampBits;
  std::vector<bool> hostAtomics;
  for (auto* device : gpu.devices) {
    groupSizes.push_back(get(zeDeviceGetComputeProperties, device).maxTotalGroupSize);
    timestampBits.push_back(get(zeDeviceGetProperties, device).kernelTimestampValidBits);
    hostAtomics.push_back(get(zeDeviceGetMemoryAccessProperties, device).hostAllocCapabilities &
                          ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC);
  }
  EXPECT_THAT(groupSizes, ElementsAre(512, 1024, 1024));
  EXPECT_THAT(timestampBits, ElementsAre(32, 32, 64));
  EXPECT_THAT(hostAtomics, ElementsAre(true, false, true));
}

TEST(Models, TheDiscreteCardsDriverHandleComesFirst) {
  const Gpu gpu("igpu-dgpu-split");
  EXPECT_EQ(get(zeDeviceGetProperties, coreDevices().at(0)).flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 0U);
}

TEST(Releases, BattlemageDefersBackingFromItsRelease) {
  const auto secondFits = [](const std::string& release, const std::string& model) {
    const Gpu gpu("driver_release: " + release + "\ndevices: [{name: a, model: " + model + ", memory: 3 MiB}]");
    const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* memory = nullptr;
    EXPECT_OK(zeMemAllocDevice(gpu.context, &desc, 2 * MiB, 0, gpu.devices[0], &memory));
    return zeMemAllocDevice(gpu.context, &desc, 2 * MiB, 0, gpu.devices[0], &memory) == ZE_RESULT_SUCCESS;
  };
  EXPECT_FALSE(secondFits("26.05", "arc-b580"));
  EXPECT_TRUE(secondFits("26.09", "arc-b580"));
  EXPECT_FALSE(secondFits("26.31", "arc-a770"));
}

/// Calls the query with a count of 1 and no array.
template <class Call, class... Parents>
bool failsWithoutArray(const Gpu& gpu, Call query, Parents... parents) {
  uint32_t count = 1;
  const bool failed = query(parents..., &count, nullptr) != ZE_RESULT_SUCCESS;
  EXPECT_EQ(failed, gpu.rules().ends_with("invalid-argument")) << gpu.text();
  return failed;
}

TEST(CountWithoutArray, FailsWhereTheDriverDoes) {
  const Gpu gpu("aurora", {.hierarchy = report::Hierarchy::Composite});
  EXPECT_TRUE(failsWithoutArray(gpu, zeDriverGet));
  EXPECT_TRUE(failsWithoutArray(gpu, zeDeviceGet, gpu.drivers[0]));
  EXPECT_TRUE(failsWithoutArray(gpu, zeDeviceGetSubDevices, gpu.devices[0]));
  EXPECT_TRUE(failsWithoutArray(gpu, zeDeviceGetCommandQueueGroupProperties, gpu.devices[0]));
  EXPECT_TRUE(failsWithoutArray(gpu, zeDeviceGetMemoryProperties, gpu.devices[0]));
  EXPECT_TRUE(failsWithoutArray(gpu, zeDeviceGetCacheProperties, gpu.devices[0]));
  EXPECT_TRUE(failsWithoutArray(gpu, zeFabricVertexGetExp, gpu.drivers[0]));
  EXPECT_TRUE(failsWithoutArray(gpu, zesDeviceGet, list<zes_driver_handle_t>(zesDriverGet).at(0)));
}

TEST(CountWithoutArray, PassesWhereTheDriverTakesIt) {
  const Gpu gpu("aurora");
  EXPECT_FALSE(failsWithoutArray(gpu, zeDeviceGetSubDevices, gpu.devices[0])); // a flat hierarchy has none
  EXPECT_FALSE(failsWithoutArray(gpu, zeDriverGetExtensionProperties, gpu.drivers[0]));
  EXPECT_FALSE(failsWithoutArray(gpu, zesDeviceEnumMemoryModules, gpu.devices[0]));
}

} // namespace
} // namespace zesim::test
