// What Intel's driver asks of the memory that a fill, a prefetch, a copy or a mapping names.

#include "mockdriver/api/vendor.h"
#include "tests/simulator/views.h"

namespace zesim::test {
namespace {

TEST(MallocMemory, NeedsSharedSystemMemoryInAFillOrAPrefetch) {
  for (const bool shared : {false, true}) {
    Gpu gpu(std::string("devices: [{name: a, model: arc-b580, shared_system_memory: ") +
            (shared ? "true}]" : "false}]"));
    std::string plain(8, 'a');
    ze_command_list_handle_t list = gpu.inOrderList();
    const ze_result_t expected = shared ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
    EXPECT_EQ(fill(list, plain.data(), 'b', 4), expected);
    EXPECT_EQ(zeCommandListAppendMemoryPrefetch(list, plain.data(), 4), expected);
    EXPECT_OK(finish(list));
    EXPECT_EQ(plain, shared ? "bbbbaaaa" : "aaaaaaaa");
    EXPECT_EQ(gpu.rules(), shared ? "" : "invalid-argument, invalid-argument");
  }
}

TEST(MallocMemory, CanBeFilledOnceItIsImported) {
  Gpu gpu("single");
  std::string plain(64, 'a');
  const auto import =
      reinterpret_cast<decltype(&zexDriverImportExternalPointer)>(entryPoint(Function::zexDriverImportExternalPointer));
  EXPECT_OK(import(gpu.drivers[0], plain.data(), plain.size()));
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, plain.data(), 'b', plain.size()));
  EXPECT_OK(finish(list));
  EXPECT_EQ(plain, std::string(64, 'b'));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Prefetch, NeedsLiveMemory) {
  Gpu gpu("single");
  char* memory = gpu.sharedMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeCommandListAppendMemoryPrefetch(list, memory + 8, 8));
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(zeCommandListAppendMemoryPrefetch(list, memory, 8), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "use-after-free");
}

TEST(AtomicAttribute, IsRefusedWhereTheDeviceLacksIt) {
  for (const bool hostAtomics : {false, true}) {
    Gpu gpu(hostAtomics ? "b60x8" : "max1100x4");
    char* memory = gpu.sharedMemory(0);
    const auto takes = [&](ze_memory_atomic_attr_exp_flags_t attribute) {
      return zeMemSetAtomicAccessAttributeExp(gpu.context, gpu.devices[0], memory, 4, attribute) == ZE_RESULT_SUCCESS;
    };
    EXPECT_TRUE(takes(ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_DEVICE_ATOMICS));
    EXPECT_EQ(takes(ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_HOST_ATOMICS), hostAtomics);
    EXPECT_FALSE(takes(ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS));
    EXPECT_EQ(gpu.rules(), "");
  }
}

TEST(Overlap, IsJudgedByBytesWhateverTheAddresses) {
  for (const bool throughAlias : {false, true})
    for (const auto& [to, overlaps] : {std::pair{0, false}, {1, true}, {63, true}, {64, false}, {-63, true}}) {
      Gpu gpu("single");
      char* memory = gpu.deviceMemory(0);
      char* other = throughAlias ? aliasOf(gpu, memory) : memory;
      ze_command_list_handle_t list = gpu.inOrderList();
      EXPECT_OK(copy(list, other + 100 + to, memory + 100, 64));
      EXPECT_OK(finish(list));
      EXPECT_EQ(gpu.rules(), overlaps ? "invalid-argument" : "") << to;
    }
}

TEST(Overlap, RegionsMayInterleave) {
  const struct {
    uint32_t toX, toPitch;
    bool overlaps;
  } cases[] = {{8, 16, false}, {7, 16, true}, {9, 16, true}, {0, 16, false}, {0, 32, true}, {8, 32, false}};
  for (const auto& [toX, toPitch, overlaps] : cases) {
    Gpu gpu("single");
    char* image = gpu.deviceMemory(0);
    const ze_copy_region_t from{.width = 8, .height = 4}, to{.originX = toX, .width = 8, .height = 4};
    ze_command_list_handle_t list = gpu.inOrderList();
    EXPECT_OK(
        zeCommandListAppendMemoryCopyRegion(list, image, &to, toPitch, 0, image, &from, 16, 0, nullptr, 0, nullptr));
    EXPECT_OK(finish(list));
    EXPECT_EQ(gpu.rules(), overlaps ? "invalid-argument" : "") << toX << ' ' << toPitch;
  }
}

class Mappings : public testing::TestWithParam<bool> {
protected:
  static constexpr size_t large = 2 * MiB / page;

  ze_result_t map(size_t at, size_t count, ze_physical_mem_handle_t memory) const {
    return zeVirtualMemMap(gpu.context, pages.base + at * page, count * page, memory, 0,
                           ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  }
  /// For what only the newer release refuses.
  void expectVerdict(ze_result_t result, ze_result_t refusal, const std::string& rule) const {
    EXPECT_EQ(result, GetParam() ? refusal : ZE_RESULT_SUCCESS);
    EXPECT_EQ(gpu.rules(), GetParam() ? rule : "suspicious");
  }

  Gpu gpu{std::string("devices: [{name: a, model: arc-a770}]\ndriver_release: ") + (GetParam() ? "26.31" : "25.18")};
  Reserved pages{gpu, 4 * large};
};
INSTANTIATE_TEST_SUITE_P(OnANewerRelease, Mappings, testing::Bool());

TEST_P(Mappings, DeviceMemoryHasOneAtATimeAndHostMemoryAnyNumber) {
  ze_physical_mem_handle_t onHost = pages.physical(1, std::nullopt), onDevice = pages.physical(1);
  EXPECT_OK(map(0, 1, onHost));
  EXPECT_OK(map(1, 1, onHost));
  EXPECT_OK(map(2, 1, onDevice));
  pages.unmap(2, 1);
  EXPECT_OK(map(3, 1, onDevice));
  EXPECT_EQ(gpu.rules(), "");
  expectVerdict(map(4, 1, onDevice), ZE_RESULT_ERROR_INVALID_ARGUMENT, "invalid-state");
}

TEST_P(Mappings, ALargeOneHasWholeLargePages) {
  EXPECT_OK(map(0, large - 1, pages.physical(large)));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(map(large, large + 1, pages.physical(2 * large)), UNSUPPORTED_SIZE);
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

TEST_P(Mappings, ALargeOneStartsAtALargePage) {
  expectVerdict(map(1, large, pages.physical(large)), ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "invalid-argument");
}

TEST_P(Mappings, AnUnmapHasWholePages) {
  EXPECT_OK(map(0, large, pages.physical(large)));
  expectVerdict(zeVirtualMemUnmap(gpu.context, pages.base, (large + 1) * page), ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                "invalid-argument");
}

TEST_P(Mappings, AnUnmapOfAPartWarns) {
  EXPECT_OK(map(0, 2, pages.physical(2)));
  pages.unmap(0, 1);
  EXPECT_EQ(gpu.rules(), "suspicious");
  EXPECT_EQ(zeMemGetAddressRange(gpu.context, pages.base, nullptr, nullptr) == ZE_RESULT_SUCCESS, GetParam());
}

} // namespace
} // namespace zesim::test
