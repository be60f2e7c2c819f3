// Tests a function that shares device memory with every peer that can reach it. The test holds on any machine.

#include <gtest/gtest-spi.h>
#include <level_zero/ze_api.h>
#include <zesim/matchers.h>

#include <vector>

namespace {

using testing::Not;
using namespace zesim;

constexpr size_t size = 2 << 20;

bool reaches(ze_device_handle_t accessor, ze_device_handle_t owner) {
  ze_bool_t answer = 0;
  return zeDeviceCanAccessPeer(accessor, owner, &answer) == ZE_RESULT_SUCCESS && answer != 0;
}

/// The code under test.
void* allocateForAll(ze_context_handle_t context, ze_device_handle_t owner,
                     const std::vector<ze_device_handle_t>& devices) {
  ze_device_mem_alloc_desc_t description{};
  description.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
  void* memory = nullptr;
  if (zeMemAllocDevice(context, &description, size, 0, owner, &memory) != ZE_RESULT_SUCCESS)
    return nullptr;
  for (ze_device_handle_t peer : devices)
    if (peer != owner && reaches(peer, owner))
      zeContextMakeMemoryResident(context, peer, memory, size);
  return memory;
}

class Sharing : public testing::Test {
protected:
  void SetUp() override {
    ze_driver_handle_t driver = nullptr;
    uint32_t count = 1;
    if (zeInit(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS || !zesimIsSimulated())
      GTEST_SKIP() << "needs zesim";
    ASSERT_EQ(zeDriverGet(&count, &driver), ZE_RESULT_SUCCESS);
    count = 0;
    ASSERT_EQ(zeDeviceGet(driver, &count, nullptr), ZE_RESULT_SUCCESS);
    devices.resize(count);
    ASSERT_EQ(zeDeviceGet(driver, &count, devices.data()), ZE_RESULT_SUCCESS);
    ze_context_desc_t description{};
    description.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC;
    ASSERT_EQ(zeContextCreate(driver, &description, &context), ZE_RESULT_SUCCESS);
  }

  void TearDown() override {
    if (context)
      zeContextDestroy(context);
  }

  std::vector<ze_device_handle_t> devices;
  ze_context_handle_t context = nullptr;
};

TEST_F(Sharing, MemoryIsResidentWhereverItCanBeReached) {
  for (ze_device_handle_t owner : devices) {
    void* memory = allocateForAll(context, owner, devices);
    ASSERT_NE(memory, nullptr);
    EXPECT_THAT(owner, HasBytesInUse(testing::Ge(int64_t{size})));
    for (ze_device_handle_t peer : devices) {
      if (peer == owner || reaches(peer, owner))
        EXPECT_THAT(memory, IsResidentOn(peer));
      else
        EXPECT_THAT(memory, Not(IsResidentOn(peer)));
    }
    zeMemFree(context, memory);
    EXPECT_THAT(owner, HasBytesInUse(0));
  }
  EXPECT_THAT("zeMemAllocDevice", WasCalled(static_cast<int64_t>(devices.size())));
  EXPECT_THAT("error", WasFound(0));
}

TEST_F(Sharing, AMisspeltNameCannotPass) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT("zeMemAloc", Not(WasCalled(1))), "zesim does not know zeMemAloc");
}

} // namespace
