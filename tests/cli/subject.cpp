// A Level Zero program for the command's tests. Each argument is an action; they are done in order.

#include <level_zero/ze_api.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

constexpr size_t size = 1 << 20;
constexpr ze_device_mem_alloc_desc_t deviceMemory{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};

ze_context_handle_t context = nullptr;
std::vector<ze_device_handle_t> devices;

void start() {
  uint32_t count = 1;
  ze_driver_handle_t driver = nullptr;
  if (zeInit(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS || zeDriverGet(&count, &driver) != ZE_RESULT_SUCCESS)
    std::exit(2);
  count = 0;
  zeDeviceGet(driver, &count, nullptr);
  devices.resize(count);
  zeDeviceGet(driver, &count, devices.data());
  const ze_context_desc_t description{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  zeContextCreate(driver, &description, &context);
}

[[noreturn]] void finish(int status) {
  zeContextDestroy(context);
  std::exit(status);
}

void* allocate(ze_device_handle_t device) {
  void* memory = nullptr;
  if (zeMemAllocDevice(context, &deviceMemory, size, 0, device, &memory) != ZE_RESULT_SUCCESS)
    finish(1);
  return memory;
}

[[gnu::noinline]] void freeStackMemory() {
  int local = 0;
  zeMemFree(context, &local);
}

void oldCaller() {
  freeStackMemory();
}

[[gnu::noinline]] void* allocateOrNull() {
  void* memory = nullptr;
  return zeMemAllocDevice(context, &deviceMemory, size, 0, devices[0], &memory) == ZE_RESULT_SUCCESS ? memory : nullptr;
}

/// Only the path for a failed second allocation is faulty: it frees the first twice, or never.
void allocatePair(bool freesTwice) {
  void* first = allocateOrNull();
  if (!first)
    return;
  if (void* second = allocateOrNull())
    zeMemFree(context, second);
  else if (freesTwice)
    zeMemFree(context, first);
  else
    return;
  zeMemFree(context, first);
}

/// An event, and the pool that holds it.
struct Event {
  Event() {
    const ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                               ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    zeEventPoolCreate(context, &poolDescription, 0, nullptr, &pool);
    const ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC};
    zeEventCreate(pool, &description, &handle);
  }
  ~Event() {
    zeEventDestroy(handle);
    zeEventPoolDestroy(pool);
  }
  ze_event_pool_handle_t pool = nullptr;
  ze_event_handle_t handle = nullptr;
};

ze_command_list_handle_t immediateList(ze_device_handle_t device) {
  const ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_list_handle_t list = nullptr;
  zeCommandListCreateImmediate(context, device, &description, &list);
  return list;
}

/// A fill on the first device, then a copy on the last that waits for it.
void fillThenCopy() {
  void *source = allocate(devices.front()), *target = allocate(devices.back());
  ze_command_list_handle_t first = immediateList(devices.front()), second = immediateList(devices.back());
  Event filled, copied;
  const char pattern = 1;
  zeCommandListAppendMemoryFill(first, source, &pattern, 1, size, filled.handle, 0, nullptr);
  zeCommandListAppendMemoryCopy(second, target, source, size, copied.handle, 1, &filled.handle);
  zeEventHostSynchronize(copied.handle, UINT64_MAX);
  zeCommandListDestroy(first);
  zeCommandListDestroy(second);
  zeMemFree(context, source);
  zeMemFree(context, target);
}

/// Two fills of one range, for which nothing waits.
void race() {
  void* memory = allocate(devices[0]);
  const char pattern = 1;
  for (ze_command_list_handle_t list : {immediateList(devices[0]), immediateList(devices[0])})
    zeCommandListAppendMemoryFill(list, memory, &pattern, 1, size, nullptr, 0, nullptr);
}

/// A copy writes the first 64 bytes of a page. Meanwhile the host reads the byte at an offset.
void readBesideCopy(size_t offset) {
  const ze_host_mem_alloc_desc_t hostMemory{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* target = nullptr;
  zeMemAllocHost(context, &hostMemory, size, 0, &target);
  ze_command_list_handle_t list = immediateList(devices[0]);
  static const char source[64] = {7};
  const Event copied;
  zeCommandListAppendMemoryCopy(list, target, source, sizeof source, copied.handle, 0, nullptr);
  const char early = static_cast<volatile char*>(target)[offset];
  zeEventHostSynchronize(copied.handle, UINT64_MAX);
  std::printf("%d, then %d\n", early, *static_cast<char*>(target));
  zeCommandListDestroy(list);
  zeMemFree(context, target);
}

/// Takes a lost device for one that is not ready.
void pollUntilSuccess() {
  ze_command_list_handle_t list = immediateList(devices[0]);
  const Event done;
  zeCommandListAppendSignalEvent(list, done.handle);
  while (zeEventQueryStatus(done.handle) != ZE_RESULT_SUCCESS) {
  }
  zeCommandListDestroy(list);
}

/// Says that it has come this far, and goes on once the file is there.
void await(const char* path) {
  std::puts("waiting");
  std::fflush(stdout);
  while (access(path, F_OK) != 0)
    usleep(1000);
}

void require(int result) {
  if (result != 0)
    std::abort();
}

/// No deadlock, as the other thread might yet signal the event.
void waitForEver() {
  std::thread([] {
    while (true)
      usleep(1000);
  }).detach();
  zeEventHostSynchronize(Event().handle, UINT64_MAX);
}

void shareWithPeers(bool swapped) {
  for (ze_device_handle_t owner : devices) {
    void* memory = allocate(owner);
    for (ze_device_handle_t peer : devices) {
      ze_bool_t reaches = 0;
      zeDeviceCanAccessPeer(swapped ? owner : peer, swapped ? peer : owner, &reaches);
      if (reaches != 0 && peer != owner)
        zeContextMakeMemoryResident(context, peer, memory, size);
    }
    zeMemFree(context, memory);
  }
}

/// Five calls, and a different way to mishandle or handle the failure of each.
void handleErrorsFiveWays() {
  void* memory = allocate(devices[0]);
  zeContextMakeMemoryResident(context, devices[0], memory, size);

  const ze_host_mem_alloc_desc_t hostMemory{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *host = nullptr, *shared = nullptr;
  if (zeMemAllocHost(context, &hostMemory, size, 0, &host) != ZE_RESULT_SUCCESS)
    std::exit(1);
  if (zeMemAllocShared(context, &deviceMemory, &hostMemory, size, 0, devices[0], &shared) != ZE_RESULT_SUCCESS)
    std::abort();

  ze_command_list_handle_t list = immediateList(devices[0]);
  const Event done;
  zeCommandListAppendSignalEvent(list, done.handle);
  while (zeEventHostSynchronize(done.handle, UINT64_MAX) != ZE_RESULT_SUCCESS) {
  }
  zeCommandListDestroy(list);
  for (void* pointer : {memory, host, shared})
    zeMemFree(context, pointer);
}

/// Both processes go on with the actions that follow, the child first.
void forkAndWait() {
  if (const pid_t child = fork(); child != 0)
    waitpid(child, nullptr, 0);
}

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> actions = {
      {"count", [] { std::printf("%zu devices\n", devices.size()); }},
      {"allocate", [] { zeMemFree(context, allocate(devices[0])); }},
      {"leak", [] { allocate(devices[0]); }},
      {"bad-free", freeStackMemory},
      {"old-bad-free", oldCaller},
      {"pair-leaks", [] { allocatePair(false); }},
      {"pair-frees-twice", [] { allocatePair(true); }},
      {"copy", fillThenCopy},
      {"share", [] { shareWithPeers(false); }},
      {"share-swapped", [] { shareWithPeers(true); }},
      {"five-ways", handleErrorsFiveWays},
      {"hang", waitForEver},
      {"fork", forkAndWait},
      {"race", race},
      {"read-early", [] { readBesideCopy(0); }},
      {"read-beside", [] { readBesideCopy(64); }},
      {"poll", pollUntilSuccess},
      {"pause", [] { usleep(500'000); }},
      {"no-test", [] { unsetenv("PYTEST_CURRENT_TEST"); }},
      {"setuid", [] { require(setuid(65534)); }},
      {"chroot", [] { require(chroot(".")); }},
      {"close-all", [] { require(close_range(0, ~0U, 0)); }},
      {"die", [] { raise(SIGKILL); }},
      {"exit-3", [] { finish(3); }},
      {"exit-3-with-three", [] { finish(devices.size() >= 3 ? 3 : 0); }},
  };
  start();
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i], value = word.substr(word.find('=') + 1);
    if (word.starts_with("test="))
      setenv("PYTEST_CURRENT_TEST", (value + " (call)").c_str(), 1);
    else if (word.starts_with("await="))
      await(value.c_str());
    else if (const auto action = actions.find(word); action != actions.end())
      action->second();
  }
  finish(0);
}
