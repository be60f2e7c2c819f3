// What programs have come to expect of Intel's driver, beyond the specification in the headers.

#include "mockdriver/api/vendor.h"
#include "support/text.h"
#include "tests/simulator/gpu.h"

#include <sys/mman.h>
#include <unistd.h>

namespace zesim::test {
namespace {

constexpr size_t page = 64 * KiB;

/// A descriptor for 1 KiB of the first device's memory, filled with 'x'.
int exportFilled(Gpu& gpu) {
  char* memory = gpu.deviceMemory(0, KiB);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, memory, 'x', KiB));
  EXPECT_OK(finish(list));
  ze_external_memory_export_fd_t file{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
                                      .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, &file};
  EXPECT_OK(zeMemGetAllocProperties(gpu.context, memory, &properties, nullptr));
  return file.fd;
}

ze_result_t importPhysical(Gpu& gpu, size_t device, int fd, size_t size, ze_physical_mem_handle_t& memory) {
  const ze_external_memory_import_fd_t file{
      .stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, .fd = fd};
  ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .pNext = &file, .size = size};
  return zePhysicalMemCreate(gpu.context, gpu.devices[device], &desc, &memory);
}

TEST(ApiVersion, IsTheHeadersOrTheNewestThatIsSimulated) {
  Gpu gpu("single");
  ze_api_version_t version{};
  EXPECT_OK(zeDriverGetApiVersion(gpu.drivers[0], &version));
  EXPECT_EQ(version, std::min<int>(ZE_API_VERSION_CURRENT, ZE_MAKE_VERSION(1, 12)));
}

TEST(Compatibility, AnOddAlignmentIsReportedAndRoundedUp) {
  Gpu gpu("single");
  const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  EXPECT_OK(zeMemAllocHost(gpu.context, &desc, 12, 3 * MiB, &memory));
  EXPECT_NE(memory, nullptr);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % (4 * MiB), 0U);
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST(Compatibility, ACommandAppendedToAClosedListIsReportedAndNeverRuns) {
  Gpu gpu("single");
  char* memory = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.regularList();
  ze_command_queue_handle_t queue = gpu.queue();
  EXPECT_OK(fill(list, memory, 'a', 1));
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(fill(list, memory, 'b', 1));
  EXPECT_OK(execute(queue, list));
  EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
  EXPECT_EQ(memory[0], 'a');
  EXPECT_EQ(gpu.rules(), "invalid-state");
}

TEST(Compatibility, AWaitOnNoEventsNeedsNoArray) {
  Gpu gpu("single");
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeCommandListAppendWaitOnEvents(list, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(zeCommandListAppendWaitOnEvents(list, 1, nullptr), INVALID_NULL_POINTER);
}

TEST(Compatibility, AnExportedDescriptorMapsItsContentsAtOffsetZero) {
  Gpu gpu("single");
  const int fd = exportFilled(gpu);
  void* mapped = mmap(nullptr, KiB, PROT_READ, MAP_SHARED, fd, 0);
  ASSERT_NE(mapped, MAP_FAILED);
  EXPECT_EQ(std::string(static_cast<char*>(mapped), KiB), std::string(KiB, 'x'));
  munmap(mapped, KiB);
  close(fd);
}

TEST(Compatibility, PhysicalMemoryImportsADescriptorAtNoCost) {
  Gpu gpu("single");
  const int fd = exportFilled(gpu);
  const uint64_t used = gpu.bytesInUse(gpu.devices[0]);
  ze_physical_mem_handle_t memory = nullptr;
  void* addresses = nullptr;
  EXPECT_OK(importPhysical(gpu, 0, fd, page, memory));
  EXPECT_OK(zeVirtualMemReserve(gpu.context, nullptr, page, &addresses));
  EXPECT_OK(zeVirtualMemMap(gpu.context, addresses, page, memory, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  EXPECT_EQ(gpu.read(addresses, KiB), std::string(KiB, 'x'));
  EXPECT_OK(zeVirtualMemUnmap(gpu.context, addresses, page));
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, memory));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), used);
  EXPECT_EQ(gpu.rules(), "");
  close(fd);
}

TEST(Compatibility, AnImportIntoPhysicalMemoryNeedsALinkAndMustFit) {
  Gpu gpu("dual-dgpu-no-p2p");
  const int fd = exportFilled(gpu);
  ze_physical_mem_handle_t memory = nullptr;
  EXPECT_RESULT(importPhysical(gpu, 1, fd, page, memory), INVALID_ARGUMENT);
  EXPECT_RESULT(importPhysical(gpu, 0, fd, 2 * page, memory), UNSUPPORTED_SIZE);
  EXPECT_EQ(gpu.rules(), "peer-unreachable, invalid-argument");
  close(fd);
}

TEST(Compatibility, BothEndsOfAHugeReservationAreKnown) {
  Gpu gpu("single");
  constexpr size_t size = 256 * GiB;
  void* addresses = nullptr;
  ASSERT_EQ(zeVirtualMemReserve(gpu.context, nullptr, size, &addresses), ZE_RESULT_SUCCESS);
  for (const size_t offset : {size_t{0}, size - page}) {
    ze_memory_access_attribute_t access = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
    size_t same = 0;
    EXPECT_OK(
        zeVirtualMemGetAccessAttribute(gpu.context, static_cast<char*>(addresses) + offset, page, &access, &same));
    EXPECT_EQ(access, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
  }
  EXPECT_OK(zeVirtualMemFree(gpu.context, addresses, size));
}

TEST(Compatibility, ReadOnlyMappingsAreSaidToBeEnforced) {
  Gpu gpu("single");
  api::ReadOnlyMemoryProperties readOnly{.stype = api::ReadOnlyMemoryProperties::type};
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &readOnly};
  EXPECT_OK(zeDeviceGetProperties(gpu.devices[0], &properties));
  EXPECT_EQ(readOnly.capability, api::ReadOnlyMemoryProperties::enforced);
}

TEST(Compatibility, ADeviceWithoutFp64MovesDoublesAtomicallyButDoesNotAddThem) {
  Gpu gpu("single");
  ze_float_atomic_ext_properties_t atomics{ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES};
  ze_device_module_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, &atomics};
  EXPECT_OK(zeDeviceGetModuleProperties(gpu.devices[0], &properties));
  EXPECT_EQ(atomics.fp64Flags,
            ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE);
}

TEST(Compatibility, ASystemBarrierNeedsADeviceOfTheContext) {
  Gpu gpu("dual-dgpu");
  ze_context_handle_t firstOnly = gpu.newContext(gpu.drivers[0], {gpu.devices[0]});
  EXPECT_OK(zeContextSystemBarrier(firstOnly, gpu.devices[0]));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeContextSystemBarrier(firstOnly, gpu.devices[1]));
  EXPECT_EQ(gpu.rules(), "wrong-context");
}

} // namespace
} // namespace zesim::test
