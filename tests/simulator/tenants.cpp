// A launcher and its ranks for one_machine_test.cpp, on the stock loader. The first argument names the job.

#include <level_zero/ze_api.h>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace {

void require(bool condition, int line) {
  if (!condition) {
    std::fprintf(stderr, "tenants.cpp:%d failed\n", line);
    _exit(1);
  }
}
#define REQUIRE(condition) require(condition, __LINE__)
#define OK(call) REQUIRE((call) == ZE_RESULT_SUCCESS)

constexpr size_t MiB = 1 << 20;
constexpr uint32_t mostDevices = 12;

struct Session {
  Session() {
    OK(zeInit(0));
    uint32_t count = 1;
    ze_driver_handle_t driver = nullptr;
    OK(zeDriverGet(&count, &driver));
    count = mostDevices;
    OK(zeDeviceGet(driver, &count, devices));
    const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    OK(zeContextCreate(driver, &desc, &context));
  }

  /// Null if it does not fit.
  void* allocate(size_t size, int device = 0) const {
    const ze_device_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* memory = nullptr;
    zeMemAllocDevice(context, &desc, size, 0, devices[device], &memory);
    return memory;
  }
  bool fits(size_t size) const {
    void* memory = allocate(size);
    return memory && zeMemFree(context, memory) == ZE_RESULT_SUCCESS;
  }
  ze_result_t work(int device) const {
    const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                       .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ze_command_list_handle_t list = nullptr;
    OK(zeCommandListCreateImmediate(context, devices[device], &desc, &list));
    return zeCommandListAppendMemoryFill(list, allocate(64, device), "x", 1, 64, nullptr, 0, nullptr);
  }

  ze_device_handle_t devices[mostDevices] = {};
  ze_context_handle_t context = nullptr;
};

/// Returns once `first` has succeeded in a new process, which then repeats `then` until it is killed.
pid_t start(const std::function<void()>& first, const std::function<void()>& then = pause) {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  char byte = 0;
  const pid_t child = fork();
  if (child == 0) {
    alarm(100);
    first();
    REQUIRE(write(ends[1], &byte, 1) == 1);
    for (;;)
      then();
  }
  close(ends[1]);
  REQUIRE(read(ends[0], &byte, 1) == 1);
  close(ends[0]);
  return child;
}

void stop(pid_t child) {
  int status = 0;
  REQUIRE(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status));
}

/// Each argument is a rank, and each of its digits a device that it works on.
void work(const std::vector<std::string>& ranks, bool atOnce) {
  std::vector<pid_t> children;
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    children.push_back(start([&] {
      setenv("PMI_RANK", std::to_string(rank).c_str(), 1);
      const Session session;
      for (const char digit : ranks[rank])
        OK(session.work(digit - '0'));
    }));
    if (!atOnce)
      stop(children.back());
  }
  for (size_t rank = 0; atOnce && rank < ranks.size(); ++rank)
    stop(children[rank]);
}

/// On a card of 1 GiB.
void killAtRandom() {
  const Session session;
  std::mt19937 dice(1);
  for (int round = 0; round < 300; ++round) {
    const pid_t victim =
        start([&] { REQUIRE(session.allocate(300 * MiB)); }, [&] { REQUIRE(session.fits(300 * MiB)); });
    usleep(static_cast<useconds_t>(dice() % 500));
    REQUIRE(session.fits(400 * MiB));
    stop(victim);
    REQUIRE(session.fits(1024 * MiB));
  }
}

/// On a card of 1 GiB.
void outliveTheOwner() {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  ze_ipc_mem_handle_t handle{};
  const pid_t owner = start([&] {
    const Session session;
    REQUIRE(session.allocate(400 * MiB));
    OK(zeMemGetIpcHandle(session.context, session.allocate(600 * MiB), &handle));
    REQUIRE(write(ends[1], &handle, sizeof handle) == sizeof handle);
  });
  REQUIRE(read(ends[0], &handle, sizeof handle) == sizeof handle);
  const Session session;
  void* opened = nullptr;
  OK(zeMemOpenIpcHandle(session.context, session.devices[0], handle, 0, &opened));
  stop(owner);
  REQUIRE(session.fits(424 * MiB) && !session.fits(425 * MiB));
  OK(zeMemCloseIpcHandle(session.context, opened));
  REQUIRE(session.fits(1024 * MiB));
}

/// Prints whether a child that is forked after zeInit finds room beside another, on a card of 1 GiB.
void forkAfterStarting() {
  const Session session;
  const pid_t holder = start([&] { REQUIRE(session.allocate(600 * MiB)); });
  stop(start([&] { dprintf(STDOUT_FILENO, "%s", session.fits(600 * MiB) ? "fits" : "full"); }));
  stop(holder);
}

/// On a card that is lost after one command.
void loseTheCard() {
  const Session session;
  OK(session.work(0));
  stop(start([&] { REQUIRE(session.work(0) == ZE_RESULT_ERROR_DEVICE_LOST); }));
  REQUIRE(zeDeviceGetStatus(session.devices[0]) == ZE_RESULT_ERROR_DEVICE_LOST);
}

} // namespace

int main(int argc, char** argv) {
  REQUIRE(argc >= 2);
  const std::string job = argv[1];
  if (job == "at-once" || job == "in-turn")
    work({argv + 2, argv + argc}, job == "at-once");
  else if (job == "kills")
    killAtRandom();
  else if (job == "outlive")
    outliveTheOwner();
  else if (job == "fork")
    forkAfterStarting();
  else if (job == "lose")
    loseTheCard();
  else
    return 2;
  _exit(0); // with no reports of leaks
}
