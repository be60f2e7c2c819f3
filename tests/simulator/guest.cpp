// A Level Zero program for process_test.cpp, on the stock loader. Its argument names what it does.

#include <zesim/zesim.h>

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <thread>

namespace {

void require(bool condition, int line) {
  if (!condition) {
    std::fprintf(stderr, "guest.cpp:%d failed\n", line);
    std::exit(1);
  }
}
#define REQUIRE(condition) require(condition, __LINE__)
#define OK(call) REQUIRE((call) == ZE_RESULT_SUCCESS)

constexpr size_t size = 64;

/// The first two devices, with a list and device memory on one of them.
struct Session {
  explicit Session(size_t index = 0) {
    OK(zeInit(0));
    uint32_t count = 1;
    OK(zeDriverGet(&count, &driver));
    count = 2;
    OK(zeDeviceGet(driver, &count, devices));
    const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    OK(zeContextCreate(driver, &contextDesc, &context));
    const ze_command_queue_desc_t queueDesc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    OK(zeCommandListCreateImmediate(context, devices[index], &queueDesc, &list));
    const ze_device_mem_alloc_desc_t memoryDesc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    OK(zeMemAllocDevice(context, &memoryDesc, size, 0, devices[index], &memory));
    const ze_event_pool_desc_t poolDesc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC,
                                        .count = 1};
    OK(zeEventPoolCreate(context, &poolDesc, 0, nullptr, &pool));
  }
  ~Session() {
    OK(zeEventPoolDestroy(pool));
    OK(zeMemFree(context, memory));
    OK(zeCommandListDestroy(list));
    OK(zeContextDestroy(context));
  }

  static ze_event_handle_t eventIn(ze_event_pool_handle_t pool) {
    const ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC};
    ze_event_handle_t event = nullptr;
    OK(zeEventCreate(pool, &desc, &event));
    return event;
  }

  /// The first byte of device memory, once everything earlier has finished.
  char read(void* from) const {
    char byte = 0;
    ze_event_handle_t done = eventIn(pool);
    OK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    OK(zeCommandListAppendMemoryCopy(list, &byte, from, 1, done, 0, nullptr));
    OK(zeEventHostSynchronize(done, UINT64_MAX));
    OK(zeEventDestroy(done));
    return byte;
  }

  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t devices[2] = {};
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  void* memory = nullptr;
};

void requireSuccessOf(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void useHeader() {
  REQUIRE(!zesimIsSimulated() && zesimCallCount("zeInit") == -1);
  const Session session;
  REQUIRE(zesimIsSimulated());
  OK(zeCommandListAppendMemoryFill(session.list, session.memory, "h", 1, size, nullptr, 0, nullptr));
  REQUIRE(session.read(session.memory) == 'h');
  REQUIRE(zesimBytesInUse(session.devices[0]) == size && zesimBytesInUse(session.devices[1]) == 0);
  REQUIRE(zesimIsResident(session.memory, session.devices[1]) == 0);
  OK(zeContextMakeMemoryResident(session.context, session.devices[1], session.memory, size));
  REQUIRE(zesimIsResident(session.memory, session.devices[1]) == 1);
  REQUIRE(zesimCallCount("zeContextMakeMemoryResident") == 1 && zesimCallCount("zeNonsense") == -1);
  REQUIRE(zesimFindingCount(nullptr) == 0 && zesimFindingCount("nonsense") == -1);

  REQUIRE(zeDeviceReserveCacheExt(session.devices[0], 3, 0) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  REQUIRE(zesimFindingCount("unsupported") == 1 && zesimFindingCount("warning") == 1 &&
          zesimFindingCount("error") == 0);

  const pid_t child = fork();
  if (child == 0)
    _exit(zesimFindingCount(nullptr) == 0 && zesimCallCount("zeDeviceReserveCacheExt") == 0 ? 0 : 1);
  requireSuccessOf(child);
}

void touchDeviceMemory() {
  const Session session;
  static_cast<volatile char*>(session.memory)[5] = 1;
}

void copyIntoProtectedPages() {
  const Session session;
  const ze_host_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* onHost = nullptr;
  OK(zeMemAllocHost(session.context, &desc, size, 0, &onHost));
  REQUIRE(mprotect(onHost, size, PROT_READ) == 0);
  OK(zeCommandListAppendMemoryCopy(session.list, onHost, session.memory, size, nullptr, 0, nullptr));
  session.read(session.memory);
}

void faultElsewhere() {
  std::signal(SIGSEGV, [](int) { _exit(7); });
  const Session session;
  char* volatile nowhere = nullptr;
  *nowhere = 1;
}

void releaseAfterMain() {
  static std::optional<Session> session; // destroyed after everything that the libraries register from here on
  session.emplace();
}

void spinOnMemory(const Session& session) {
  const ze_host_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  OK(zeMemAllocHost(session.context, &desc, 1, 0, &memory));
  char* flag = static_cast<char*>(memory);
  *flag = 0;
  OK(zeCommandListAppendMemoryFill(session.list, flag, "s", 1, 1, nullptr, 0, nullptr));
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0)
    usleep(1000);
  session.read(session.memory);
  OK(zeMemFree(session.context, flag));
}

void spinAcrossAFork() {
  const Session session;
  spinOnMemory(session);
  const pid_t child = fork();
  if (child == 0) {
    spinOnMemory(Session());
    std::exit(0); // leaving the parent's objects, which are no leak of the child's
  }
  requireSuccessOf(child);
}

/// The child must neither run the pending fill, nor hang on it, nor signal the parent's event.
void forkWithWorkPending() {
  const Session session;
  ze_ipc_mem_handle_t handle{};
  OK(zeMemGetIpcHandle(session.context, session.memory, &handle)); // so that both processes see the same bytes
  const ze_event_pool_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 2};
  const ze_event_desc_t second{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 1};
  ze_event_pool_handle_t pool = nullptr;
  OK(zeEventPoolCreate(session.context, &desc, 0, nullptr, &pool));
  ze_event_handle_t gate = Session::eventIn(pool), shared = Session::eventIn(session.pool), filled = nullptr;
  OK(zeEventCreate(pool, &second, &filled));
  OK(zeCommandListAppendMemoryFill(session.list, session.memory, "p", 1, 1, filled, 1, &gate));
  OK(zeCommandListAppendSignalEvent(session.list, shared));

  const pid_t child = fork();
  if (child == 0) {
    OK(zeEventHostSignal(gate));
    OK(zeEventHostSynchronize(filled, UINT64_MAX));
    char byte = 1;
    OK(zeEventHostReset(filled));
    OK(zeCommandListAppendMemoryCopy(session.list, &byte, session.memory, 1, filled, 0, nullptr));
    OK(zeEventHostSynchronize(filled, UINT64_MAX));
    _exit(byte);
  }
  requireSuccessOf(child);
  REQUIRE(zeEventQueryStatus(shared) == ZE_RESULT_NOT_READY);
  OK(zeEventHostSignal(gate));
  OK(zeEventHostSynchronize(shared, UINT64_MAX));
  OK(zeEventHostSynchronize(filled, UINT64_MAX));
  for (ze_event_handle_t event : {gate, shared, filled})
    OK(zeEventDestroy(event));
  OK(zeEventPoolDestroy(pool));
  REQUIRE(session.read(session.memory) == 'p');
}

void spinWithoutThreads() {
  const Session session;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SIZE_MAX / 4);
  REQUIRE(pthread_setattr_default_np(&attributes) == 0);
  spinOnMemory(session);
  std::printf("the fill ran\n");
}

/// It leaves work that can never run, and a thread that outlives the main one and then makes a mistake.
void leaveMainThread() {
  static const Session& session = *new Session;
  ze_event_handle_t gate = Session::eventIn(session.pool);
  OK(zeCommandListAppendWaitOnEvents(session.list, 1, &gate));
  std::atexit([] { std::printf("the exit handlers ran\n"); });
  std::thread([] {
    usleep(300'000);
    zeMemFree(session.context, &errno);
  }).detach();
  pthread_exit(nullptr);
}

void waitForNothing() {
  const Session session;
  const ze_event_pool_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1};
  ze_event_pool_handle_t pool = nullptr;
  OK(zeEventPoolCreate(session.context, &desc, 0, nullptr, &pool));
  std::printf("before the wait\n");
  zeEventHostSynchronize(Session::eventIn(pool), UINT64_MAX);
}

struct Handles {
  ze_ipc_mem_handle_t memory;
  ze_ipc_event_pool_handle_t events;
};

/// Fills the other process's memory, signals its event, and never waits for either.
void importingRank(int socket) {
  Handles handles{};
  REQUIRE(read(socket, &handles, sizeof handles) == sizeof handles);
  const Session session(1);
  void* memory = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  OK(zeMemOpenIpcHandle(session.context, session.devices[1], handles.memory, 0, &memory));
  OK(zeEventPoolOpenIpcHandle(session.context, handles.events, &pool));
  ze_event_handle_t filled = Session::eventIn(pool);
  OK(zeCommandListAppendMemoryFill(session.list, memory, "i", 1, size, filled, 0, nullptr));
  REQUIRE(read(socket, &handles, 1) == 0);
  OK(zeEventDestroy(filled));
  OK(zeEventPoolCloseIpcHandle(pool));
  OK(zeMemCloseIpcHandle(session.context, memory));
}

void shareBetweenProcesses() {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  const pid_t child = fork();
  close(ends[child == 0 ? 1 : 0]);
  if (child == 0)
    return importingRank(ends[0]);

  const Session session;
  ze_event_handle_t filled = Session::eventIn(session.pool);
  Handles handles{};
  OK(zeMemGetIpcHandle(session.context, session.memory, &handles.memory));
  OK(zeEventPoolGetIpcHandle(session.pool, &handles.events));
  REQUIRE(write(ends[1], &handles, sizeof handles) == sizeof handles);
  OK(zeEventHostSynchronize(filled, UINT64_MAX));
  OK(zeEventDestroy(filled));
  REQUIRE(session.read(session.memory) == 'i');
  close(ends[1]);
  requireSuccessOf(child);
}

} // namespace

int main(int argc, char** argv) {
  const std::pair<std::string_view, void (*)()> actions[] = {
      {"header", useHeader},         {"leave", leaveMainThread},          {"touch", touchDeviceMemory},
      {"fault", faultElsewhere},     {"protect", copyIntoProtectedPages}, {"late", releaseAfterMain},
      {"spin", spinAcrossAFork},     {"deadlock", waitForNothing},        {"ipc", shareBetweenProcesses},
      {"fork", forkWithWorkPending}, {"threadless", spinWithoutThreads}};
  for (const auto& [name, action] : actions)
    if (argc == 2 && name == argv[1]) {
      action();
      return 0;
    }
  return 2;
}
