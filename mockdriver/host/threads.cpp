#include "mockdriver/host/threads.h"

#include "mockdriver/base/worker_name.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace zesim::host {
namespace {

namespace fs = std::filesystem;

using Status = std::map<std::string, std::string>;

Status readStatus(const fs::path& task) {
  Status status;
  std::ifstream file(task / "status");
  for (std::string key, value; std::getline(file, key, ':') && std::getline(file >> std::ws, value);)
    status[key] = value;
  return status;
}

bool isLiveThreadOfProgram(Status& status) {
  return status["Name"] != base::workerName(std::atoi(status["Pid"].c_str())).data() &&
         !status["State"].starts_with('Z');
}

/// Whether the program has a handler for any signal that comes from outside a thread.
bool handlesSignals(Status& status) {
  uint64_t caught = std::strtoull(status["SigCgt"].c_str(), nullptr, 16);
  constexpr int cancelSignal = 32, setuidSignal = 33; // glibc's own
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPIPE, cancelSignal, setuidSignal})
    caught &= ~(uint64_t{1} << (own - 1));
  return caught != 0;
}

/// By glibc's layout of a sem_t: an aligned value, then the number of waiters. A condition variable seldom looks so.
bool looksLikeSemaphore(const fs::path& task, uint64_t address) {
  std::ifstream memory(task / "mem", std::ios::binary);
  uint32_t waiters = 1;
  memory.seekg(static_cast<std::streamoff>(address + sizeof waiters));
  memory.read(reinterpret_cast<char*>(&waiters), sizeof waiters);
  return address % sizeof(uint64_t) == 0 && waiters != 0;
}

/// Whether the thread is in a mutex, condition variable or join that has no time-out and is private to the process.
/// A semaphore counts too, unless a signal handler might post it.
bool sleepsUntilWoken(const fs::path& task, Status& status, const std::mutex& held) {
  std::ifstream file(task / "syscall");
  long number = 0;
  uint64_t address = 0, operation = 0, expected = 0, timeout = 0;
  if (!(file >> number >> std::hex >> address >> operation >> expected >> timeout) || number != SYS_futex)
    return false;
  if (address - reinterpret_cast<uintptr_t>(&held) < sizeof held)
    return false;
  const uint64_t command = operation & static_cast<uint32_t>(FUTEX_CMD_MASK);
  if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || timeout != 0)
    return false;
  if (command == FUTEX_WAIT_BITSET && expected == 0 && handlesSignals(status) && looksLikeSemaphore(task, address))
    return false;
  // A join uses a shared futex that holds the other thread's id.
  std::error_code error;
  return (operation & FUTEX_PRIVATE_FLAG) != 0 || fs::exists(task.parent_path() / std::to_string(expected), error);
}

} // namespace

pid_t currentThread() {
  return static_cast<pid_t>(syscall(SYS_gettid)); // glibc 2.28 has no gettid
}

void exitIfProgramHasEnded() {
  std::error_code error;
  if (fs::exists("/proc/self/exe", error)) // the link ends with the main thread, and asking takes no descriptor
    return;
  for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task", error))
    if (Status status = readStatus(task); isLiveThreadOfProgram(status))
      return;
  static std::atomic_flag exiting;
  if (error || exiting.test_and_set())
    return;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr); // the program's exit handlers can be interrupted as ever
  std::exit(0);
}

std::optional<uint64_t> sleepingThreadsStamp(std::span<const pid_t> except, const std::mutex& held) {
  std::error_code error;
  const fs::directory_iterator tasks("/proc/self/task", error);
  if (error)
    return std::nullopt;
  uint64_t stamp = 0;
  for (const fs::directory_entry& task : tasks) {
    const pid_t thread = std::stoi(task.path().filename());
    if (std::ranges::find(except, thread) != except.end())
      continue;
    Status status = readStatus(task);
    if (!isLiveThreadOfProgram(status))
      continue;
    if (!status["State"].starts_with('S') || !sleepsUntilWoken(task, status, held))
      return std::nullopt;
    stamp = stamp * 31 + static_cast<uint64_t>(thread) + std::hash<std::string>()(status["voluntary_ctxt_switches"]);
  }
  return stamp;
}

bool isTraced() {
  return std::strtoull(readStatus("/proc/self")["TracerPid"].c_str(), nullptr, 10) != 0;
}

} // namespace zesim::host
