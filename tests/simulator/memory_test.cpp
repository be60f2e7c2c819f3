// Allocation, residency, and the rules about pointers.

#include "support/text.h"
#include "tests/simulator/views.h"

#include <sys/mman.h>

#include <map>
#include <random>

namespace zesim::test {
namespace {

const std::string small = "devices: [{name: a, model: arc-a770, memory: 1 MiB}, {name: b, model: arc-a770}]\n"
                          "links: [{between: [a, b]}]\n";

ze_result_t allocate(Gpu& gpu, size_t size, size_t alignment = 0, const void* extension = nullptr,
                     void** out = nullptr) {
  const ze_device_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, .pNext = extension};
  void* pointer = nullptr;
  return zeMemAllocDevice(gpu.context, &desc, size, alignment, gpu.devices[0], out ? out : &pointer);
}

ze_memory_type_t typeOf(Gpu& gpu, const void* pointer) {
  ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  EXPECT_OK(zeMemGetAllocProperties(gpu.context, pointer, &properties, nullptr));
  return properties.type;
}

TEST(Allocation, GetsAFreedAddressAtOnceOnlyUnderTheQuirk) {
  for (const bool reuses : {false, true}) {
    Gpu gpu(small + (reuses ? "quirks: {reuse_addresses: true}" : ""));
    char* first = gpu.deviceMemory(0);
    EXPECT_OK(zeMemFree(gpu.context, first));
    EXPECT_EQ(gpu.deviceMemory(0) == first, reuses);
  }
}

TEST(Allocation, FillsTheDeviceExactly) {
  Gpu gpu(small);
  char* most = gpu.deviceMemory(0, MiB - 10);
  gpu.sharedMemory(0, 10);
  gpu.hostMemory(MiB);
  EXPECT_RESULT(allocate(gpu, 1), OUT_OF_DEVICE_MEMORY);
  EXPECT_OK(zeMemFree(gpu.context, most));
  EXPECT_OK(allocate(gpu, MiB - 10));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Allocation, SizeAndAlignmentAreJudged) {
  Gpu gpu("single");
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{.stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
                                                        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  void* aligned = nullptr;
  EXPECT_OK(allocate(gpu, 5, 8 * MiB, nullptr, &aligned));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(aligned) % (8 * MiB), 0);
  EXPECT_OK(allocate(gpu, 5 * GiB, 0, &relaxed));
  EXPECT_RESULT(allocate(gpu, SIZE_MAX, 0, &relaxed), UNSUPPORTED_SIZE);
  EXPECT_EQ(gpu.rules(), "");

  EXPECT_RESULT(allocate(gpu, 0), UNSUPPORTED_SIZE);
  EXPECT_RESULT(allocate(gpu, 5 * GiB), UNSUPPORTED_SIZE);
  EXPECT_OK(allocate(gpu, 64, 24));
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-argument, suspicious");
}

TEST(Allocation, WithoutADeviceSharedMemoryIsLimitedByItsContext) {
  Gpu gpu("devices: [{name: small, model: uhd-770}, {name: large, model: arc-b580}]");
  const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t context = nullptr;
  EXPECT_OK(zeContextCreateEx(gpu.drivers[0], &contextDesc, 1, &gpu.devices[1], &context));
  const ze_device_mem_alloc_desc_t onDevice{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_host_mem_alloc_desc_t onHost{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  EXPECT_OK(zeMemAllocShared(context, &onDevice, &onHost, 6 * GiB, 0, nullptr, &memory));
  EXPECT_RESULT(zeMemAllocHost(context, &onHost, 6 * GiB, 0, &memory), UNSUPPORTED_SIZE);

  const struct {
    uint32_t stype = 0x20037;
    const void* next = nullptr;
  } ownPages;
  onHost.pNext = &ownPages;
  EXPECT_RESULT(zeMemAllocHost(context, &onHost, 4096, 0, &memory), UNSUPPORTED_FEATURE);
  EXPECT_EQ(gpu.rules(), "invalid-argument, unsupported");
}

TEST(Allocation, AnyPointerCanBeClassified) {
  Gpu gpu("single");
  char *device = gpu.deviceMemory(0, 100), *freed = gpu.hostMemory();
  EXPECT_OK(zeMemFree(gpu.context, freed));
  EXPECT_EQ(typeOf(gpu, device + 99), ZE_MEMORY_TYPE_DEVICE);
  EXPECT_EQ(typeOf(gpu, device + 100), ZE_MEMORY_TYPE_UNKNOWN);
  EXPECT_EQ(typeOf(gpu, gpu.sharedMemory(0)), ZE_MEMORY_TYPE_SHARED);
  EXPECT_EQ(typeOf(gpu, freed), ZE_MEMORY_TYPE_UNKNOWN);
  EXPECT_EQ(typeOf(gpu, &gpu), ZE_MEMORY_TYPE_UNKNOWN);
  void* base = nullptr;
  size_t size = 0;
  EXPECT_OK(zeMemGetAddressRange(gpu.context, device + 7, &base, &size));
  EXPECT_EQ(base, static_cast<void*>(device));
  EXPECT_EQ(size, 100);
  EXPECT_EQ(gpu.rules(), "");
}

/// Long enough for released addresses to leave the quarantine and be used again.
TEST(Allocation, AccountsAndAddressesHoldOverRandomSequences) {
  Gpu gpu(small);
  std::mt19937_64 random(7);
  std::map<char*, size_t> live;
  size_t used = 0, refusals = 0;
  for (int step = 0; step < 12000; ++step) {
    if (live.empty() || random() % 2 == 0) {
      const size_t size = 1 + random() % (size_t{1} << random() % 19);
      void* pointer = nullptr;
      const ze_result_t result = allocate(gpu, size, 0, nullptr, &pointer);
      ASSERT_EQ(result == ZE_RESULT_SUCCESS, used + size <= MiB) << "step " << step;
      refusals += result != ZE_RESULT_SUCCESS;
      if (result != ZE_RESULT_SUCCESS)
        continue;
      const auto [entry, isNew] = live.emplace(static_cast<char*>(pointer), size);
      ASSERT_TRUE(isNew);
      ASSERT_TRUE(std::next(entry) == live.end() || entry->first + size < std::next(entry)->first);
      ASSERT_TRUE(entry == live.begin() || std::prev(entry)->first + std::prev(entry)->second < entry->first);
      used += size;
    } else {
      const auto entry = std::next(live.begin(), static_cast<ptrdiff_t>(random() % live.size()));
      ASSERT_EQ(zeMemFree(gpu.context, entry->first), ZE_RESULT_SUCCESS);
      used -= entry->second;
      live.erase(entry);
    }
    ASSERT_EQ(gpu.bytesInUse(gpu.devices[0]), used);
  }
  EXPECT_GT(refusals, 0);
  EXPECT_EQ(gpu.allocations().size(), live.size());
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Residency, IsAFlagOnTheWholeAllocation) {
  Gpu gpu("dual-dgpu");
  char* memory = gpu.deviceMemory(0);
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[1], memory + 10, 10));
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[1], memory, 4096));
  EXPECT_TRUE(gpu.isResident(memory + 4095, gpu.devices[1]));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[1]), 0);
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[1], memory, 4096));
  EXPECT_FALSE(gpu.isResident(memory, gpu.devices[1]));
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[0], memory, 4096));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(Residency, BadRangesAreRefused) {
  Gpu gpu("dual-dgpu");
  char* memory = gpu.deviceMemory(0);
  EXPECT_RESULT(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], &gpu, 8), INVALID_ARGUMENT);
  EXPECT_RESULT(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], memory, 4097), INVALID_ARGUMENT);
  EXPECT_RESULT(zeContextEvictMemory(gpu.context, gpu.devices[1], memory, 4096), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument, out-of-bounds, suspicious");
}

TEST(Quirks, PeerResidencyTakesHostMemory) {
  Gpu gpu(small + "quirks: {peer_residency_budget: 6 KiB}");
  char *first = gpu.deviceMemory(0), *second = gpu.deviceMemory(0);
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[1], first, 1));
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], second, 1));
  EXPECT_RESULT(zeContextMakeMemoryResident(gpu.context, gpu.devices[1], second, 1), OUT_OF_HOST_MEMORY);
  EXPECT_OK(zeMemFree(gpu.context, first));
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[1], second, 1));
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST(Quirks, DeferredBackingMovesExhaustionToUse) {
  Gpu gpu(small + "quirks: {deferred_backing: true}");
  char *first = gpu.deviceMemory(0, MiB), *second = gpu.deviceMemory(0, MiB);
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], first, MiB));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), MiB);
  EXPECT_RESULT(fill(gpu.inOrderList(), second, 0, 1), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST(InvalidFree, UnknownInteriorAndRepeated) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  EXPECT_RESULT(zeMemFree(gpu.context, &gpu), INVALID_ARGUMENT);
  EXPECT_OK(zeMemFree(gpu.context, memory + 8));
  gpu.deviceMemory(0); // must not take the freed address
  EXPECT_RESULT(zeMemFree(gpu.context, memory), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-free, invalid-free, invalid-free");
  EXPECT_TRUE(contains(gpu.text(), "memory#1 is freed twice"));
}

TEST(UseAfterFree, AtAppendAndAtExecution) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t recorded = gpu.regularList();
  EXPECT_OK(fill(recorded, memory, 1, 8));
  EXPECT_OK(zeCommandListClose(recorded));
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(execute(gpu.queue(), recorded), INVALID_ARGUMENT);
  EXPECT_RESULT(fill(gpu.inOrderList(), memory, 1, 8), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "use-after-free, use-after-free");
}

TEST(UseAfterFree, OfUnmappedHostMemory) {
  Gpu gpu("single");
  char* device = gpu.sharedMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_OK(copy(list, device, page, 4096));
  munmap(page, 4096);
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "use-after-free");
}

TEST(OutOfBounds, ByOneByte) {
  Gpu gpu("single");
  char *memory = gpu.deviceMemory(0, 100), *host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(copy(list, memory + 60, host, 40));
  EXPECT_OK(copy(list, memory + 100, host, 0));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(copy(list, memory + 60, host, 41), INVALID_ARGUMENT);
  EXPECT_RESULT(copy(list, host, memory, SIZE_MAX), INVALID_ARGUMENT);
  EXPECT_RESULT(copy(list, host, reinterpret_cast<void*>(64), 8), INVALID_ARGUMENT);
  EXPECT_TRUE(contains(gpu.text(), "41 bytes at offset 60"));
  EXPECT_TRUE(contains(gpu.text(), "error[out-of-bounds]: the source is not in any allocation"));
}

TEST(OutOfBounds, FromPlainHostMemoryIntoAnAllocation) {
  Gpu gpu("single");
  static char plain; // the program's data lies below all that is mapped later
  const size_t size = reinterpret_cast<uintptr_t>(gpu.hostMemory()) + 1 - reinterpret_cast<uintptr_t>(&plain);
  EXPECT_RESULT(fill(gpu.regularList(), &plain, 0, size), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
}

TEST(InUse, FreeOrEvictionUnderAQueuedCopy) {
  Gpu gpu("dual-dgpu");
  char *memory = gpu.deviceMemory(0), *host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[1], memory, 1));
  EXPECT_OK(copy(list, host, memory, 8));
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[1], memory, 1));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[0], memory, 1));
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "in-use, in-use");
  EXPECT_TRUE(contains(gpu.text(), "copy on list#1 (gpu0)"));
}

TEST(InUse, NotForBlockingOrDeferredFreesOrHints) {
  Gpu gpu("single");
  char *blocking = gpu.deviceMemory(0), *deferred = gpu.deviceMemory(0), *hinted = gpu.sharedMemory(0);
  char* host = gpu.hostMemory();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, blocking, 'b', 1));
  EXPECT_OK(copy(list, host, blocking, 1));
  EXPECT_OK(fill(list, deferred, 'd', 1));
  EXPECT_OK(copy(list, host + 1, deferred, 1));
  EXPECT_OK(zeCommandListAppendMemoryPrefetch(list, hinted, 4096));
  EXPECT_OK(zeMemFree(gpu.context, hinted));
  EXPECT_OK(freeWith(gpu, blocking, ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE));
  EXPECT_OK(freeWith(gpu, deferred, ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE));
  EXPECT_STREQ(host, "b");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 4096);
  EXPECT_OK(finish(list));
  EXPECT_STREQ(host, "bd");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
  EXPECT_EQ(gpu.rules(), "");
}

TEST(WrongContext, HostMemoryOfAnotherDriverHandle) {
  Gpu gpu("igpu-dgpu-split");
  char* pinned = gpu.hostMemory();
  gpu.devices = gpu.devicesOf(gpu.drivers[1]);
  gpu.context = gpu.newContext(gpu.drivers[1]);
  char* device = gpu.deviceMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(copy(list, device, "malloc", 6));
  EXPECT_EQ(typeOf(gpu, pinned), ZE_MEMORY_TYPE_UNKNOWN);
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(copy(list, device, pinned, 8));
  EXPECT_EQ(gpu.rules(), "wrong-context");
}

TEST(WrongContext, MemoryEventOrDeviceOfAnotherContext) {
  Gpu gpu("dual-dgpu");
  ze_context_handle_t first = gpu.context;
  char* memory = gpu.deviceMemory(1);
  ze_event_handle_t event = gpu.event();
  gpu.context = gpu.newContext(gpu.drivers[0], {gpu.devices[1]});
  ze_command_list_handle_t list = gpu.inOrderList(1);
  EXPECT_OK(zeCommandListAppendMemoryCopyFromContext(list, gpu.hostMemory(), first, memory, 8, nullptr, 0, nullptr));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(fill(list, memory, 0, 8, event));
  EXPECT_RESULT(allocate(gpu, 8), DEVICE_LOST);
  EXPECT_EQ(gpu.rules(), "wrong-context, wrong-context, wrong-context");
}

TEST(WrongContext, ASiblingContextDrawsWarningsAndTheWorkIsDone) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  ze_event_handle_t event = gpu.event();
  ze_command_list_handle_t recorded = gpu.regularList();
  EXPECT_OK(fill(recorded, memory, 'x', 4));
  EXPECT_OK(zeCommandListClose(recorded));

  gpu.context = gpu.newContext(gpu.drivers[0]);
  ze_command_queue_handle_t queue = gpu.queue();
  EXPECT_OK(execute(queue, recorded));
  EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
  EXPECT_OK(barrier(gpu.inOrderList(), event));
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_EQ(gpu.read(memory, 4), "xxxx");
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_EQ(gpu.rules(), "wrong-context, wrong-context, wrong-context, wrong-context");
  EXPECT_FALSE(contains(gpu.text(), "error["));
}

TEST(WrongContext, AListOfAnotherDriverHandleIsAnErrorAndDoesNotRun) {
  Gpu gpu("igpu-dgpu-split");
  ze_command_list_handle_t recorded = gpu.regularList();
  EXPECT_OK(zeCommandListClose(recorded));
  gpu.devices = gpu.devicesOf(gpu.drivers[1]);
  gpu.context = gpu.newContext(gpu.drivers[1]);
  EXPECT_RESULT(execute(gpu.queue(), recorded), INVALID_ARGUMENT);
  EXPECT_TRUE(contains(gpu.text(), "error[wrong-context]"));
}

TEST(Leak, NamesWhatIsLeftAndOnlyThat) {
  Gpu gpu("single");
  EXPECT_OK(zeMemFree(gpu.context, gpu.hostMemory()));
  for (int i = 0; i < 3; ++i)
    gpu.deviceMemory(0);
  EXPECT_OK(zeContextDestroy(gpu.context));
  gpu.checkLeaks();
  ASSERT_EQ(gpu.rules(), "leak");
  EXPECT_EQ(gpu.findings()[0].count, 3);
  EXPECT_TRUE(contains(gpu.text(), "zeMemAllocDevice at "));
}

TEST(CallFaults, FailTheNthCallAndDoNothing) {
  Gpu gpu(small + "faults: {calls: [{function: zeMemAllocDevice, nth: 2, result: OUT_OF_HOST_MEMORY}]}");
  EXPECT_OK(allocate(gpu, 1));
  EXPECT_RESULT(allocate(gpu, 10), OUT_OF_HOST_MEMORY);
  EXPECT_OK(allocate(gpu, 100));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 101);
  EXPECT_EQ(gpu.rules(), "");
}

} // namespace
} // namespace zesim::test
