// IPC handles, virtual memory and imported host pointers. Sharing between real processes is in process_test.cpp.

#include "mockdriver/api/vendor.h"
#include "tests/simulator/views.h"

#include <unistd.h>

#include <cstring>

namespace zesim::test {
namespace {

void write(Gpu& gpu, void* to, const std::string& text, size_t device = 0) {
  ze_command_list_handle_t list = gpu.immediateList(device, {.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS});
  EXPECT_OK(copy(list, to, text.data(), text.size()));
  EXPECT_OK(zeCommandListDestroy(list));
}

TEST(Ipc, SharesBytesBothWaysAndMayBeClosedAfterTheFree) {
  Gpu gpu("dual-dgpu");
  char* memory = gpu.deviceMemory(0);
  write(gpu, memory, "old");
  ze_ipc_mem_handle_t handle = exported(gpu, memory);
  int descriptor = 0; // as if it had come over a socket
  std::memcpy(&descriptor, handle.data, sizeof descriptor);
  descriptor = dup(descriptor);
  std::memcpy(handle.data, &descriptor, sizeof descriptor);

  void* opened = nullptr;
  EXPECT_OK(zeMemOpenIpcHandle(gpu.context, gpu.devices[1], handle, 0, &opened));
  close(descriptor);
  EXPECT_NE(opened, static_cast<void*>(memory));
  EXPECT_EQ(gpu.read(opened, 3, 1), "old");
  write(gpu, opened, "new", 1);
  EXPECT_EQ(gpu.read(memory, 3), "new");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 4096);
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_OK(zeMemCloseIpcHandle(gpu.context, opened));
  EXPECT_OK(zeContextDestroy(gpu.context));
  gpu.checkLeaks();
  EXPECT_EQ(gpu.text(), "");
}

TEST(Ipc, OpeningNeedsALinkAndALiveExport) {
  Gpu gpu("igpu-dgpu");
  char* onDgpu = gpu.deviceMemory(1);
  const ze_ipc_mem_handle_t handle = exported(gpu, onDgpu);
  void* opened = nullptr;
  EXPECT_RESULT(zeMemOpenIpcHandle(gpu.context, gpu.devices[0], handle, 0, &opened), INVALID_ARGUMENT);
  EXPECT_OK(zeMemOpenIpcHandle(gpu.context, gpu.devices[1], handle, 0, &opened));
  EXPECT_OK(zeMemFree(gpu.context, opened));
  EXPECT_OK(zeMemFree(gpu.context, onDgpu));
  EXPECT_RESULT(zeMemOpenIpcHandle(gpu.context, gpu.devices[1], handle, 0, &opened), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "peer-unreachable, invalid-free, invalid-handle");
}

TEST(Ipc, ARefusedOpenLeavesNothingBehind) {
  Gpu gpu("devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}]\n"
          "links: [{between: [a, b]}]\nquirks: {peer_residency_budget: 1 KiB}");
  const ze_ipc_mem_handle_t handle = exported(gpu, gpu.deviceMemory(0));
  void* opened = nullptr;
  EXPECT_RESULT(zeMemOpenIpcHandle(gpu.context, gpu.devices[1], handle, 0, &opened), OUT_OF_HOST_MEMORY);
  EXPECT_EQ(gpu.allocations().size(), 1);
}

TEST(Ipc, HandlesGotInALoopMustBePutBack) {
  for (const bool putBack : {true, false}) {
    Gpu gpu("single");
    char* memory = gpu.deviceMemory(0);
    for (int i = 0; i < 3; ++i)
      if (const ze_ipc_mem_handle_t handle = exported(gpu, memory); putBack) {
        EXPECT_OK(zeMemPutIpcHandle(gpu.context, handle));
      }
    EXPECT_OK(zeMemFree(gpu.context, memory));
    EXPECT_OK(zeContextDestroy(gpu.context));
    gpu.checkLeaks();
    EXPECT_EQ(gpu.rules(), putBack ? "" : "leak");
  }
}

class VirtualMemory : public testing::Test {
protected:
  ze_physical_mem_handle_t physical(size_t device, size_t size = page) { return pages.physical(size / page, device); }
  ze_result_t map(char* at, ze_physical_mem_handle_t memory) {
    return zeVirtualMemMap(gpu.context, at, page, memory, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  }

  Gpu gpu{"igpu-dgpu"};
  Reserved pages{gpu, 3};
  char* base = pages.base;
};

TEST_F(VirtualMemory, BytesStayWithThePhysicalMemory) {
  ze_physical_mem_handle_t low = physical(0), high = physical(0);
  EXPECT_OK(map(base, low));
  EXPECT_OK(map(base + page, high));
  write(gpu, base + page - 2, "span");
  EXPECT_OK(zeVirtualMemUnmap(gpu.context, base, 2 * page));
  EXPECT_OK(map(base + 2 * page, high));
  EXPECT_EQ(gpu.read(base + 2 * page, 2), "an");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 2 * page);
  EXPECT_OK(zeVirtualMemFree(gpu.context, base, 3 * page));
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, low));
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, high));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(VirtualMemory, EachMappingIsJudgedByItself) {
  EXPECT_OK(map(base, physical(0)));
  EXPECT_OK(map(base + page, physical(1)));
  EXPECT_RESULT(map(base, physical(0)), INVALID_ARGUMENT);
  EXPECT_RESULT(fill(gpu.inOrderList(0), base, 0, 2 * page), OUT_OF_DEVICE_MEMORY);
  ze_command_list_handle_t list = gpu.inOrderList(1);
  EXPECT_RESULT(fill(list, base, 0, 2 * page + 1), INVALID_ARGUMENT);
  EXPECT_OK(fill(list, base, 0, 2 * page));
  EXPECT_OK(zeVirtualMemUnmap(gpu.context, base + page, page));
  EXPECT_OK(finish(list));
  EXPECT_RESULT(zeVirtualMemFree(gpu.context, base, page), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-state, peer-unreachable, out-of-bounds, in-use, invalid-free");
}

TEST_F(VirtualMemory, AccessAttributesAreKeptAndEnforced) {
  EXPECT_OK(map(base, physical(0)));
  EXPECT_OK(map(base + page, physical(0)));
  EXPECT_OK(zeVirtualMemSetAccessAttribute(gpu.context, base, page, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
  ze_memory_access_attribute_t access{};
  size_t size = 0;
  EXPECT_OK(zeVirtualMemGetAccessAttribute(gpu.context, base, 3 * page, &access, &size));
  EXPECT_EQ(access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY);
  EXPECT_EQ(size, page);
  EXPECT_EQ(gpu.read(base, 1), std::string(1, '\0'));
  EXPECT_RESULT(fill(gpu.inOrderList(), base, 0, 1), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

TEST_F(VirtualMemory, AccessToPartOfAMappingLeavesTheRestAlone) {
  ze_physical_mem_handle_t memory = physical(0, 3 * page);
  EXPECT_OK(zeVirtualMemMap(gpu.context, base, 3 * page, memory, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  write(gpu, base + page, "b");
  EXPECT_OK(zeVirtualMemSetAccessAttribute(gpu.context, base + page, page, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
  write(gpu, base + page - 1, "a");
  write(gpu, base + 2 * page, "c");
  EXPECT_EQ(gpu.read(base + page - 1, page + 2), "ab" + std::string(page - 1, '\0') + "c");
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(fill(gpu.inOrderList(), base + page, 0, 1), INVALID_ARGUMENT);
  EXPECT_OK(zeVirtualMemUnmap(gpu.context, base, 3 * page));
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, memory));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

template <class Signature>
Signature* lookUp(Gpu& gpu, const char* name) {
  void* address = nullptr;
  EXPECT_OK(zeDriverGetExtensionFunctionAddress(gpu.drivers[0], name, &address));
  return reinterpret_cast<Signature*>(address);
}

TEST(VendorExtensions, ImportedHostMemoryCanBeMadeResident) {
  Gpu gpu("single");
  std::vector<char> plain(100);
  EXPECT_OK(lookUp<decltype(zexDriverImportExternalPointer)>(gpu, "zexDriverImportExternalPointer")(gpu.drivers[0],
                                                                                                    plain.data(), 100));
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], plain.data(), 100));
  EXPECT_OK(lookUp<decltype(zexDriverReleaseImportedPointer)>(gpu, "zexDriverReleaseImportedPointer")(gpu.drivers[0],
                                                                                                      plain.data()));
  EXPECT_RESULT(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], plain.data(), 100), INVALID_ARGUMENT);
}

TEST(VendorExtensions, CounterBasedEventsNeedNoPool) {
  Gpu gpu("single");
  const api::CounterEventDescriptor desc{.flags = ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
  ze_event_handle_t event = nullptr;
  EXPECT_OK(lookUp<decltype(zexCounterBasedEventCreate2)>(gpu, "zexCounterBasedEventCreate2")(
      gpu.context, gpu.devices[0], &desc, &event));
  char* host = gpu.hostMemory();
  EXPECT_OK(fill(gpu.inOrderList(), host, 'c', 1, event));
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_STREQ(host, "c");
  void* address = &gpu;
  EXPECT_RESULT(zeDriverGetExtensionFunctionAddress(gpu.drivers[0], "zexNoSuchThing", &address), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "");
}

} // namespace
} // namespace zesim::test
