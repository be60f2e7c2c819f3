// The same bytes under two addresses, and the same addresses over time.

#include "tests/simulator/views.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace zesim::test {
namespace {

constexpr auto readWrite = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE, readOnly = ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY;

class Views : public testing::Test {
protected:
  void finishBoth() {
    EXPECT_OK(finish(one));
    EXPECT_OK(finish(other));
  }

  /// Executes a closed list, and waits.
  ze_result_t run(ze_command_list_handle_t list) {
    const ze_result_t result = execute(queue, list);
    EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
    return result;
  }

  ze_command_list_handle_t recordedFill(char* to, size_t size) {
    ze_command_list_handle_t list = gpu.regularList();
    EXPECT_OK(fill(list, to, 'r', size));
    EXPECT_OK(zeCommandListClose(list));
    return list;
  }

  Gpu gpu{"igpu-dgpu"};
  Reserved pages{gpu};
  ze_command_list_handle_t one = gpu.inOrderList(), other = gpu.inOrderList();
  ze_command_queue_handle_t queue = gpu.queue();
};

TEST_F(Views, RacesGoByBytesThroughAnIpcAlias) {
  char* memory = gpu.deviceMemory(0);
  char* alias = aliasOf(gpu, memory);
  EXPECT_OK(fill(one, memory, 'a', 10));
  EXPECT_OK(fill(other, alias + 10, 'b', 10));
  finishBoth();
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(fill(one, memory, 'a', 10));
  EXPECT_OK(fill(other, alias + 9, 'b', 10));
  EXPECT_OK(finish(other));
  EXPECT_OK(finish(one));
  EXPECT_EQ(gpu.read(memory + 8, 2), "ab"); // in the order of submission
  EXPECT_EQ(gpu.rules(), "race");
  EXPECT_TRUE(contains(gpu.text(), "from offset 9"));
  EXPECT_TRUE(contains(gpu.text(), "through different addresses"));
}

TEST_F(Views, AnExportKeepsWhatIsKnownOfEarlierAccesses) {
  char* memory = gpu.deviceMemory(0);
  ze_event_handle_t later = gpu.event();
  EXPECT_OK(fill(one, memory, 'a', 1, nullptr, {later}));
  EXPECT_OK(fill(other, aliasOf(gpu, memory), 'b', 1));
  EXPECT_OK(zeEventHostSignal(later));
  finishBoth();
  EXPECT_EQ(gpu.rules(), "race");
}

TEST_F(Views, RacesGoByPhysicalOffsets) {
  ze_physical_mem_handle_t memory = pages.physical(2);
  char *both = pages.map(0, 2, memory), *second = pages.map(4, 1, memory, 1);
  EXPECT_OK(fill(one, both, 'a', page));
  EXPECT_OK(fill(other, second, 'b', page));
  finishBoth();
  EXPECT_EQ(errorsOf(gpu), "");
  EXPECT_OK(fill(one, both, 'a', page + 1));
  EXPECT_OK(fill(other, second, 'b', 1));
  finishBoth();
  EXPECT_EQ(errorsOf(gpu), "race");
}

TEST_F(Views, RowsRaceOnlyWhereTheyMeetAcrossMappings) {
  ze_physical_mem_handle_t low = pages.physical(1), high = pages.physical(1);
  char* rows = pages.map(0, 1, low) + page - 32;
  pages.map(1, 1, high);
  char *alias = pages.map(4, 1, high), *source = gpu.deviceMemory(0);
  const ze_copy_region_t region{.width = 8, .height = 4}; // the last two rows start `high`
  for (const size_t size : {8U, 9U}) {
    EXPECT_EQ(errorsOf(gpu), "");
    EXPECT_OK(
        zeCommandListAppendMemoryCopyRegion(one, rows, &region, 16, 0, source, &region, 8, 0, nullptr, 0, nullptr));
    EXPECT_OK(fill(other, alias + 8, 'b', size));
    finishBoth();
  }
  EXPECT_EQ(errorsOf(gpu), "race");
  EXPECT_TRUE(contains(gpu.text(), "from offset 16"));
}

TEST_F(Views, ACommandsWriteThroughAnotherAddressIsNotTheHosts) {
  char* memory = gpu.hostMemory();
  ze_physical_mem_handle_t physical = pages.physical(1, std::nullopt);
  char* onDevice = gpu.deviceMemory(0);
  uint64_t fd = 0;
  EXPECT_OK(zeMemGetFileDescriptorFromIpcHandleExp(gpu.context, exported(gpu, onDevice), &fd));
  void* ownMapping = mmap(nullptr, 4096, PROT_READ, MAP_SHARED, static_cast<int>(fd), 0);
  const std::pair<char*, void*> pairs[] = {
      {aliasOf(gpu, memory), memory}, {pages.map(0, 1, physical), pages.map(1, 1, physical)}, {onDevice, ownMapping}};
  for (const auto& [written, read] : pairs) {
    char result[2] = {};
    EXPECT_OK(fill(one, written, 'w', 1));
    EXPECT_OK(copy(one, result, read, 1));
    EXPECT_OK(finish(one));
    EXPECT_STREQ(result, "w");
  }
  munmap(ownMapping, 4096);
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(Views, TheHostsWriteThroughAnAliasChangesTheSource) {
  char* memory = gpu.hostMemory();
  char* alias = aliasOf(gpu, memory);
  EXPECT_OK(fill(one, alias + 1, 'w', 1));
  EXPECT_OK(copy(one, gpu.deviceMemory(0), memory, 1));
  ++alias[0];
  EXPECT_OK(finish(one));
  EXPECT_EQ(gpu.rules(), "race");
}

TEST_F(Views, AWriteToExportedMemoryDoesNotExcuseAChangeToPrivateMemory) {
  char source = 'a';
  EXPECT_OK(fill(one, aliasOf(gpu, gpu.hostMemory()), 'w', 1));
  EXPECT_OK(copy(one, gpu.deviceMemory(0), &source, 1));
  source = 'b';
  EXPECT_OK(finish(one));
  EXPECT_EQ(gpu.rules(), "race");
}

TEST_F(Views, ASourceMayChangeBeforeASubmissionThatTheCopyWaitsFor) {
  char* memory = gpu.hostMemory();
  ze_event_handle_t ready = gpu.event();
  EXPECT_OK(copy(one, gpu.deviceMemory(0), memory, 1, nullptr, {ready}));
  ++memory[0];
  EXPECT_OK(barrier(gpu.inOrderList(1), ready));
  finishBoth();
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Views, AnAliasIsInUseOnlyThroughItselfAndItsOwnerThroughAny) {
  char* memory = gpu.deviceMemory(0);
  char *busy = aliasOf(gpu, memory), *idle = aliasOf(gpu, memory);
  EXPECT_OK(fill(one, busy, 'a', 1));
  EXPECT_OK(zeMemCloseIpcHandle(gpu.context, idle));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_EQ(gpu.rules(), "in-use");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
}

TEST_F(Views, ABlockingFreeWaitsForWorkThroughAnAlias) {
  char* memory = gpu.hostMemory();
  char* alias = aliasOf(gpu, memory);
  EXPECT_OK(fill(one, alias, 'a', 1));
  EXPECT_OK(freeWith(gpu, memory, blockingFree));
  EXPECT_EQ(alias[0], 'a');
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Views, OneOfTwoMappingsCanGoWhileTheOtherIsInUse) {
  ze_physical_mem_handle_t memory = pages.physical(1);
  EXPECT_OK(fill(one, pages.map(0, 1, memory), 'a', 1));
  pages.map(1, 1, memory);
  pages.unmap(1, 1);
  EXPECT_EQ(errorsOf(gpu), "");
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, memory));
  EXPECT_EQ(errorsOf(gpu), "in-use");
  EXPECT_OK(finish(one));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), page);
  pages.unmap(0, 1);
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
}

TEST_F(Views, ASplitLeavesPendingWorkWithThePagesThatItTouches) {
  char* base = pages.map(0, 4, pages.physical(4));
  EXPECT_OK(fill(one, base + 2 * page - 1, 'a', 2));
  for (const size_t at : {1U, 2U})
    pages.setAccess(at, 1, readWrite);
  EXPECT_OK(fill(other, base + 2 * page, 'b', 1));
  pages.unmap(0, 1);
  pages.unmap(3, 1);
  EXPECT_EQ(errorsOf(gpu), "");
  pages.unmap(1, 1);
  finishBoth();
  EXPECT_EQ(errorsOf(gpu), "in-use, race");
  EXPECT_EQ(gpu.read(base + 2 * page, 1), "b");
}

TEST_F(Views, OnlyAnAccessThatPendingWorkNeedsCannotBeTakenAway) {
  char* base = pages.map(0, 2, pages.physical(2));
  EXPECT_OK(copy(one, base + page, base, 1));
  pages.setAccess(0, 1, readOnly);
  EXPECT_EQ(gpu.rules(), "");
  pages.setAccess(1, 1, readOnly);
  pages.setAccess(0, 1, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
  EXPECT_EQ(gpu.rules(), "in-use, in-use");
}

TEST_F(Views, ARecordedListWritesWhatIsMappedAtEachExecution) {
  ze_physical_mem_handle_t first = pages.physical(2), second = pages.physical(1), third = pages.physical(1);
  ze_command_list_handle_t list = recordedFill(pages.map(0, 2, first) + page - 1, 2);
  pages.unmap(0, 2);
  pages.map(0, 1, second);
  pages.map(1, 1, third);
  EXPECT_OK(run(list));
  EXPECT_EQ(gpu.read(pages.map(4, 1, third), 2), std::string("r\0", 2));
  EXPECT_EQ(gpu.read(pages.map(5, 2, first) + page - 1, 2), std::string(2, '\0'));
  EXPECT_OK(execute(queue, list));
  EXPECT_EQ(errorsOf(gpu), "");
  pages.unmap(1, 1);
  EXPECT_EQ(errorsOf(gpu), "in-use");
}

TEST_F(Views, ARecordedListIsJudgedAtEachExecution) {
  ze_command_list_handle_t list = recordedFill(pages.map(0, 2, pages.physical(2)), 2 * page);
  pages.setAccess(1, 1, readOnly);
  EXPECT_RESULT(run(list), INVALID_ARGUMENT);
  pages.setAccess(1, 1, readWrite);
  EXPECT_OK(run(list));
  pages.unmap(1, 1);
  EXPECT_RESULT(run(list), INVALID_ARGUMENT);
  pages.map(1, 1, pages.physical(1, 1));
  EXPECT_RESULT(run(list), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(errorsOf(gpu), "invalid-argument, use-after-free, peer-unreachable");
}

TEST_F(Views, ARecordedListKeepsNoPhysicalMemory) {
  ze_physical_mem_handle_t memory = pages.physical(1);
  recordedFill(pages.map(0, 1, memory), 1);
  pages.unmap(0, 1);
  EXPECT_OK(zePhysicalMemDestroy(gpu.context, memory));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
}

/// The program's own pages, in two sizes, since large ranges are checked in another way.
class PlainMemory : public testing::TestWithParam<size_t> {
protected:
  ~PlainMemory() override { // something else may have been mapped into a hole
    munmap(plain, size / 2);
    munmap(middle + 4096, size / 2 - 4096);
  }

  Gpu gpu{"single"};
  const size_t size = GetParam();
  char* plain = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* middle = plain + size / 2;
  char* onDevice = gpu.deviceMemory(0, size);
  ze_command_list_handle_t list = gpu.inOrderList();
};
INSTANTIATE_TEST_SUITE_P(Sizes, PlainMemory, testing::Values(16 * KiB, 17 * MiB));

TEST_P(PlainMemory, EveryPageMustAllowTheAccess) {
  ASSERT_EQ(mprotect(middle, 4096, PROT_READ), 0);
  EXPECT_OK(copy(list, onDevice, plain, size));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(fill(list, plain, 0, size), INVALID_ARGUMENT);
  ASSERT_EQ(mprotect(middle, 4096, PROT_NONE), 0);
  EXPECT_RESULT(copy(list, onDevice, plain, size), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-argument");
}

TEST_P(PlainMemory, MayHaveNoHole) {
  ASSERT_EQ(munmap(middle, 4096), 0);
  EXPECT_RESULT(copy(list, onDevice, plain, size), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
}

TEST_P(PlainMemory, MayHaveAHoleBetweenRows) {
  ASSERT_EQ(munmap(middle, 4096), 0);
  const auto copyRows = [&](uint32_t height, size_t pitch) {
    const ze_copy_region_t region{.width = 8, .height = height};
    return zeCommandListAppendMemoryCopyRegion(list, plain, &region, static_cast<uint32_t>(pitch), 0, onDevice, &region,
                                               8, 0, nullptr, 0, nullptr);
  };
  EXPECT_OK(copyRows(2, size - 8));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(copyRows(3, size / 2 - 4), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
}

TEST_P(PlainMemory, IsCheckedAgainBeforeTheCommandRuns) {
  char* source = gpu.hostMemory(size);
  source[0] = 'x';
  EXPECT_OK(copy(list, plain, source, size));
  ASSERT_EQ(mprotect(middle, 4096, PROT_READ), 0);
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "invalid-argument");
  EXPECT_EQ(plain[0], 0);
}

} // namespace
} // namespace zesim::test
