// The life of IPC handles and of exported descriptors. Two machines on one ledger stand for two ranks.

#include "mockdriver/api/vendor.h"
#include "support/temporary_folder.h"
#include "tests/simulator/views.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace zesim::test {
namespace {

void fillNow(Gpu& gpu, void* memory, char value, size_t size) {
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, memory, value, size));
  EXPECT_OK(finish(list));
}

/// Null if it is refused.
char* open(Gpu& gpu, const ze_ipc_mem_handle_t& handle, size_t device = 0) {
  void* opened = nullptr;
  zeMemOpenIpcHandle(gpu.context, gpu.devices[device], handle, 0, &opened);
  return static_cast<char*>(opened);
}

/// -1 if it is refused.
int descriptorOf(Gpu& gpu, void* memory) {
  ze_external_memory_export_fd_t query{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, .fd = -1};
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, &query};
  zeMemGetAllocProperties(gpu.context, memory, &properties, nullptr);
  return query.fd;
}

TEST(IpcHandle, OfAMappingLeadsToItsOffset) {
  Gpu gpu("single");
  Reserved pages(gpu);
  ze_physical_mem_handle_t physical = pages.physical(3);
  char* mapped = pages.map(0, 2, physical, 1);
  fillNow(gpu, mapped, 'm', 2);
  pages.setAccess(1, 1, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY);
  EXPECT_EQ(gpu.read(aliasOf(gpu, mapped + page), 3), std::string("mm\0", 3));
  char* whole = aliasOf(gpu, physical);
  EXPECT_EQ(gpu.read(whole + page - 1, 2), std::string("\0m", 2));

  const ze_ipc_mem_handle_t handle = exported(gpu, physical);
  pages.unmap(0, 2);
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, physical));
  EXPECT_EQ(gpu.read(whole + page, 1), "m");
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_EQ(open(gpu, handle), nullptr);
  EXPECT_EQ(gpu.rules(), "invalid-handle");
}

TEST(IpcHandle, IsStaleAfterTheLastPutUnlessItsDescriptorWasSent) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  const ze_ipc_mem_handle_t handle = exported(gpu, memory);
  EXPECT_OK(zeMemPutIpcHandle(gpu.context, exported(gpu, memory)));
  EXPECT_NE(open(gpu, handle), nullptr);

  ze_ipc_mem_handle_t sent = handle;
  uint64_t own = 0;
  EXPECT_OK(zeMemGetFileDescriptorFromIpcHandleExp(gpu.context, handle, &own));
  const int received = dup(static_cast<int>(own));
  std::memcpy(sent.data, &received, sizeof received);
  EXPECT_OK(zeMemPutIpcHandle(gpu.context, handle));
  EXPECT_NE(open(gpu, sent), nullptr);
  close(received);
  EXPECT_EQ(gpu.rules(), "");

  EXPECT_EQ(open(gpu, handle), nullptr);
  EXPECT_TRUE(contains(gpu.text(), "after its exporter has put it back"));
  EXPECT_RESULT(zeMemGetFileDescriptorFromIpcHandleExp(gpu.context, handle, &own), INVALID_ARGUMENT);
  EXPECT_NE(open(gpu, exported(gpu, memory)), nullptr);
  EXPECT_EQ(gpu.rules(), "invalid-handle, invalid-handle");
}

TEST(IpcHandle, ClosesThroughAnInteriorPointerWithAWarning) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  EXPECT_OK(zeMemCloseIpcHandle(gpu.context, aliasOf(gpu, memory) + 8));
  EXPECT_EQ(gpu.allocations().size(), 1);
  EXPECT_OK(zeMemFree(gpu.context, memory + 8));
  EXPECT_EQ(gpu.rules(), "suspicious, invalid-free");
}

TEST(IpcHandle, ComesOneForEachTileFromTheVendorsFunction) {
  Gpu gpu("aurora", {.grace = {}, .hierarchy = report::Hierarchy::Composite});
  const auto get = reinterpret_cast<decltype(&zexMemGetIpcHandles)>(entryPoint(Function::zexMemGetIpcHandles));
  const auto openAll = reinterpret_cast<decltype(&zexMemOpenIpcHandles)>(entryPoint(Function::zexMemOpenIpcHandles));
  char* memory = gpu.deviceMemory(0);
  fillNow(gpu, memory, 't', 2);
  uint32_t count = 0;
  EXPECT_OK(get(gpu.context, memory, &count, nullptr));
  ASSERT_EQ(count, 2);
  ze_ipc_mem_handle_t handles[2];
  EXPECT_OK(get(gpu.context, memory, &count, handles));
  void* opened = nullptr;
  EXPECT_OK(openAll(gpu.context, gpu.devices[1], count, handles, 0, &opened));
  EXPECT_EQ(gpu.read(opened, 2, 1), "tt");
  EXPECT_EQ(gpu.rules(), "");
  handles[1] = exported(gpu, gpu.deviceMemory(0));
  EXPECT_RESULT(openAll(gpu.context, gpu.devices[1], count, handles, 0, &opened), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

TEST(ExportQuery, GivesOneDescriptorThatEndsWithTheAllocation) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  const ze_ipc_mem_handle_t handle = exported(gpu, memory);
  const int descriptor = descriptorOf(gpu, memory);
  EXPECT_EQ(descriptorOf(gpu, memory + 1), descriptor);
  EXPECT_EQ(std::memcmp(handle.data, &descriptor, sizeof descriptor), 0);
  EXPECT_OK(zeMemPutIpcHandle(gpu.context, handle));
  ze_ipc_mem_handle_t converted{};
  EXPECT_OK(zeMemGetIpcHandleFromFileDescriptorExp(gpu.context, static_cast<uint64_t>(descriptor), &converted));
  EXPECT_OK(zeMemCloseIpcHandle(gpu.context, open(gpu, converted)));

  EXPECT_EQ(descriptorOf(gpu, gpu.sharedMemory(0)), -1);
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_EQ(fcntl(descriptor, F_GETFD), -1);
  EXPECT_EQ(gpu.rules(), "");
}

TEST(ExportQuery, SurvivesAProgramThatClosesTheDescriptor) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  fillNow(gpu, memory, 'c', 1);
  const int first = descriptorOf(gpu, memory);
  ASSERT_EQ(dup2(STDERR_FILENO, first), first);
  EXPECT_EQ(gpu.read(aliasOf(gpu, memory), 1), "c");
  EXPECT_NE(descriptorOf(gpu, memory), first);
  EXPECT_EQ(gpu.rules(), "");
  char* other = gpu.deviceMemory(0);
  ASSERT_EQ(close(first), 0);
  const int second = descriptorOf(gpu, other);
  ASSERT_EQ(dup2(STDERR_FILENO, second), second);
  EXPECT_OK(zeMemFree(gpu.context, other));
  EXPECT_EQ(close(second), 0); // the free left the program's file open
}

TEST(OwnersFree, SparesOnlyTheWorkThatADeferredFreeWaitsFor) {
  Gpu gpu("single");
  char *memory = gpu.deviceMemory(0), *alias = aliasOf(gpu, memory);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, alias, 'a', 1));
  EXPECT_OK(freeWith(gpu, memory, deferredFree));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
  fillNow(gpu, alias, 'b', 1);
  EXPECT_EQ(gpu.rules(), "use-after-free");
}

class Ranks : public testing::Test {
protected:
  report::Options seeing(const std::string& mask = "", bool isolated = false) const {
    return {.grace = {}, .affinityMask = mask, .isolated = isolated, .ledgerFile = folder.path() + "/ledger"};
  }

  TemporaryFolder folder;
};

TEST_F(Ranks, WorkThatRunsAfterTheOwnersFreeUsesFreedMemory) {
  for (const bool waits : {true, false}) {
    Gpu owner("dual-dgpu", seeing()), reader("dual-dgpu", seeing());
    char* memory = owner.deviceMemory(0);
    char* opened = open(reader, exported(owner, memory), 1);
    ze_command_list_handle_t list = reader.inOrderList(1);
    EXPECT_OK(copy(list, reader.hostMemory(), opened, 8));
    if (waits) {
      EXPECT_OK(finish(list));
    }
    EXPECT_OK(zeMemFree(owner.context, memory));
    EXPECT_OK(finish(list));
    EXPECT_OK(zeMemCloseIpcHandle(reader.context, opened));
    EXPECT_EQ(owner.rules() + reader.rules(), waits ? "" : "use-after-free");
  }
}

TEST_F(Ranks, MemoryStaysOnAnOwnerThatAMaskHides) {
  Gpu owner("one-way-ring", seeing("0")), reader("one-way-ring", seeing("1,2"));
  char* memory = owner.deviceMemory(0);
  fillNow(owner, memory, 'h', 1);
  char* opened = open(reader, exported(owner, memory), 1);
  EXPECT_EQ(reader.read(opened, 1, 1), "h");
  EXPECT_EQ(reader.rules(), "");
  EXPECT_RESULT(copy(reader.inOrderList(0), reader.hostMemory(), opened, 1), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(reader.rules(), "peer-unreachable");
}

TEST_F(Ranks, TrafficCountsOnAnOwnerThatAMaskHides) {
  Gpu owner("dual-dgpu", seeing("0")), reader("dual-dgpu", seeing("1"));
  zes_driver_handle_t sysman = nullptr;
  zes_device_handle_t cards[2]{};
  uint32_t count = 1;
  EXPECT_OK(zesInit(0));
  EXPECT_OK(zesDriverGet(&count, &sysman));
  EXPECT_OK(zesDeviceGet(sysman, &(count = 2), cards));
  const auto bytesRead = [&](zes_device_handle_t card) {
    zes_mem_handle_t module = nullptr;
    zes_mem_bandwidth_t counters{};
    EXPECT_OK(zesDeviceEnumMemoryModules(card, &(count = 1), &module));
    EXPECT_OK(zesMemoryGetBandwidth(module, &counters));
    return counters.readCounter;
  };
  reader.read(open(reader, exported(owner, owner.deviceMemory(0)), 0), 100);
  EXPECT_EQ(bytesRead(cards[0]), 100U);
  EXPECT_EQ(bytesRead(cards[1]), 0U);
}

TEST_F(Ranks, AnAllocationThatFailsOnlyBecauseOfAnotherProcessSaysSo) {
  const std::string small = "devices: [{name: a, model: max-1100, memory: 1 GiB}]";
  Gpu holder(small, seeing()), other(small, seeing()), isolated(small, seeing("", true));
  const auto allocate = [](Gpu& gpu) {
    const ze_device_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* memory = nullptr;
    return zeMemAllocDevice(gpu.context, &desc, 600 * MiB, 0, gpu.devices[0], &memory);
  };
  EXPECT_OK(allocate(holder));
  for (Gpu* gpu : {&holder, &other, &isolated})
    EXPECT_RESULT(allocate(*gpu), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(holder.rules(), "");
  EXPECT_TRUE(contains(other.text(), "--isolate"));
  EXPECT_TRUE(contains(isolated.text(), "600 MiB"));
  EXPECT_FALSE(contains(isolated.text(), "--isolate"));
  EXPECT_EQ(other.bytesInUse(other.devices[0]), 0);

  const auto managed = reinterpret_cast<zes_device_handle_t>(other.devices[0]);
  uint32_t count = 4;
  zes_process_state_t processes[4]{};
  EXPECT_OK(zesDeviceProcessesGetState(managed, &count, processes));
  ASSERT_EQ(count, 3);
  EXPECT_EQ(processes[0].memSize + processes[1].memSize + processes[2].memSize, 600 * MiB);
}

} // namespace
} // namespace zesim::test
