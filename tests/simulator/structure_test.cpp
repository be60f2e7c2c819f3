// The stype and pNext at the head of each structure.

#include "tests/simulator/gpu.h"

#include <array>
#include <cstring>
#include <sys/mman.h>

namespace zesim::test {
namespace {

ze_result_t allocateWith(Gpu& gpu, const void* chain) {
  const ze_host_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, .pNext = chain};
  void* memory = nullptr;
  return zeMemAllocHost(gpu.context, &desc, 64, 0, &memory);
}

TEST(Structure, AWrongTypeWarnsAndItsChainIsNotFollowed) {
  Gpu gpu("single");
  ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  EXPECT_OK(zeDeviceGetProperties(gpu.devices[0], &properties));
  EXPECT_EQ(gpu.rules(), "");
  properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, .pNext = reinterpret_cast<void*>(8)};
  EXPECT_OK(zeDeviceGetProperties(gpu.devices[0], &properties));
  EXPECT_EQ(properties.vendorId, 0x8086U);
  EXPECT_EQ(gpu.rules(), "suspicious");
  EXPECT_TRUE(contains(gpu.text(), "stype is 0x1, and not "));
}

TEST(Structure, SysmansAreHeldToTheSame) {
  Gpu gpu("devices: [{name: gpu, model: max-1550}]", {.hierarchy = report::Hierarchy::Composite});
  std::array<zes_subdevice_exp_properties_t, 2> tiles{};
  std::memset(tiles.data(), 0xAB, sizeof tiles);
  uint32_t count = 2;
  EXPECT_OK(zesDeviceGetSubDevicePropertiesExp(gpu.devices[0], &count, tiles.data()));
  EXPECT_EQ(gpu.rules(), "suspicious");
  zes_device_properties_t properties{
      .stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
      .core = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = reinterpret_cast<void*>(8)}};
  EXPECT_RESULT(zesDeviceGetProperties(gpu.devices[0], &properties), INVALID_ARGUMENT);
}

TEST(Structure, AWildChainIsRefused) {
  constexpr size_t page = 4096;
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  const ze_base_desc_t leadsAstray{.pNext = pages + page}, endless{.pNext = &endless};
  for (const void* chain : std::initializer_list<const void*>{reinterpret_cast<void*>(8), reinterpret_cast<void*>(-8),
                                                              pages + page - 8, pages + 1, &leadsAstray, &endless}) {
    Gpu gpu("single");
    EXPECT_RESULT(allocateWith(gpu, chain), INVALID_ARGUMENT) << chain;
    EXPECT_EQ(gpu.rules(), "invalid-argument");
  }
  munmap(pages, 2 * page);
}

TEST(Structure, AnUnknownExtensionIsPassedOver) {
  Gpu gpu("single");
  const ze_base_desc_t unknown{.stype = static_cast<ze_structure_type_t>(0x7777)};
  EXPECT_OK(allocateWith(gpu, &unknown));
  EXPECT_EQ(gpu.rules(), "");
}

} // namespace
} // namespace zesim::test
