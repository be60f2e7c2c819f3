// An export moves live bytes to a file. That must disturb nobody, and fail honestly.

#include "mockdriver/host/shared_file.h"
#include "mockdriver/host/write_hold.h"
#include "tests/simulator/views.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <thread>

namespace zesim::test {
namespace {

using host::WriteHold;

constexpr size_t large = 8 * MiB;

std::atomic_ref<uint64_t> wordAt(void* memory, size_t offset = 0) {
  return std::atomic_ref(static_cast<uint64_t*>(memory)[offset / sizeof(uint64_t)]);
}

/// Counts in the first and last words of some memory while `move` runs. Returns how many increments were lost.
template <class Move>
uint64_t lostWrites(void* memory, size_t size, const Move& move) {
  const std::atomic_ref first = wordAt(memory), last = wordAt(memory, size - 1);
  first = last = 0;
  std::atomic<uint64_t> rounds = 0;
  std::atomic<bool> stop = false;
  std::thread writer([&] {
    for (; !stop; ++rounds) {
      first.fetch_add(1, std::memory_order_relaxed);
      last.fetch_add(1, std::memory_order_relaxed);
    }
  });
  const auto awaitARound = [&] {
    for (const uint64_t seen = rounds; rounds < seen + 2;)
      std::this_thread::yield();
  };
  awaitARound();
  move();
  awaitARound();
  stop = true;
  writer.join();
  return 2 * rounds - first - last;
}

/// Gives the writer its turn between the copy and the mapping; one that is held cannot take it.
uint64_t lostInASlowMove(std::optional<WriteHold::Means> means) {
  constexpr uint64_t size = 4 * host::pageSize;
  std::byte* pages = host::reservePages(size, host::pageSize, host::Permission::ReadWrite);
  const auto file = host::SharedFile::create(host::SharedFile::Holds::Memory, size, size);
  const uint64_t lost = lostWrites(pages, size, [&] {
    std::optional<WriteHold> hold;
    if (means)
      hold.emplace(pages, size, *means);
    EXPECT_EQ(syscall(SYS_pwrite64, file->reference().fd, pages, size, 0L), size);
    if (hold)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    else
      for (const uint64_t copied = wordAt(pages); wordAt(pages) == copied;)
        std::this_thread::yield();
    EXPECT_NE(syscall(SYS_mmap, pages, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED, file->reference().fd, 0L),
              -1);
  });
  host::releasePages(pages, size);
  return lost;
}

TEST(WriteHold, KeepsWritesThatAMoveWouldLose) {
  EXPECT_NE(lostInASlowMove(std::nullopt), 0);
  EXPECT_EQ(lostInASlowMove(WriteHold::Means::Best), 0);
  EXPECT_EQ(lostInASlowMove(WriteHold::Means::FaultHandler), 0);
}

struct sigaction replaced;

TEST(WriteHoldDeathTest, GoesInFrontOfAHandlerThatPassesFaultsBack) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    std::signal(SIGSEGV, [](int) { _exit(7); });
    uint64_t lost = lostInASlowMove(WriteHold::Means::FaultHandler);
    struct sigaction own{};
    own.sa_flags = SA_SIGINFO;
    own.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
      std::ignore = write(STDERR_FILENO, "own;", 4);
      replaced.sa_sigaction(signal, info, context);
    };
    sigaction(SIGSEGV, &own, &replaced);
    lost += lostInASlowMove(WriteHold::Means::FaultHandler);
    if (lost == 0)
      *static_cast<volatile std::byte*>(host::reservePages(1, host::pageSize, host::Permission::Read)) = std::byte{1};
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(7), "^own;$");
}

TEST(Export, KeepsTheHostsWrites) {
  Gpu gpu("single");
  char* memory = gpu.hostMemory(large);
  std::memset(memory, 'h', large);
  EXPECT_EQ(lostWrites(memory, large, [&] { exported(gpu, memory); }), 0);
  EXPECT_EQ(gpu.read(aliasOf(gpu, memory) + large / 2, 2), "hh");
}

TEST(Export, KeepsDataAmongBlankPages) {
  Gpu gpu("single");
  char* memory = gpu.deviceMemory(0, 5 * 4096 + 1);
  std::string expected(5 * 4096 + 1, '\0');
  expected[4095] = expected[2 * 4096] = expected[3 * 4096 + 77] = expected[5 * 4096] = 'd';
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(copy(list, memory, expected.data(), expected.size()));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.read(aliasOf(gpu, memory), expected.size()), expected);
}

TEST(Export, WithNoDescriptorLeftIsOutOfHostMemory) {
  if (dlsym(RTLD_DEFAULT, "__asan_init"))
    GTEST_SKIP() << "the sanitizers need a pipe to check an object's type";
  Gpu gpu("single");
  char *memory = gpu.deviceMemory(0), *unshared = gpu.hostMemory();
  const ze_ipc_mem_handle_t handle = exported(gpu, memory);
  ze_ipc_event_pool_handle_t poolHandle{};
  EXPECT_OK(zeEventPoolGetIpcHandle(gpu.eventPool(1, ZE_EVENT_POOL_FLAG_IPC), &poolHandle));
  ze_external_memory_export_fd_t descriptor{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD};
  ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
                                               .pNext = &descriptor};
  void* opened = nullptr;
  ze_ipc_mem_handle_t another{};
  ze_event_pool_handle_t pool = nullptr;
  ze_command_list_handle_t list = gpu.inOrderList();
  static const char constant = 0;

  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const int lowestFree = open("/dev/null", O_RDONLY);
  close(lowestFree);
  const rlimit none{static_cast<rlim_t>(lowestFree), usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  const ze_result_t results[] = {zeMemGetAllocProperties(gpu.context, memory, &properties, nullptr),
                                 zeMemOpenIpcHandle(gpu.context, gpu.devices[0], handle, 0, &opened),
                                 zeMemGetIpcHandle(gpu.context, unshared, &another),
                                 zeEventPoolOpenIpcHandle(gpu.context, poolHandle, &pool)};
  const ze_result_t copied = copy(list, memory, &constant, 1);
  setrlimit(RLIMIT_NOFILE, &usual);

  for (const ze_result_t result : results)
    EXPECT_RESULT(result, OUT_OF_HOST_MEMORY);
  EXPECT_OK(copied);
  EXPECT_OK(zeMemOpenIpcHandle(gpu.context, gpu.devices[0], handle, 0, &opened));
  EXPECT_EQ(gpu.text(), "");
}

} // namespace
} // namespace zesim::test
