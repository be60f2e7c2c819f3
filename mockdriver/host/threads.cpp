#include "mockdriver/host/threads.h"

#include "mockdriver/host/workers.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace zesim::host {
namespace {

namespace fs = std::filesystem;

std::map<std::string, std::string> readStatus(const fs::path& task) {
  std::map<std::string, std::string> status;
  std::ifstream file(task / "status");
  for (std::string key, value; std::getline(file, key, ':') && std::getline(file >> std::ws, value);)
    status[key] = value;
  return status;
}

/// Whether the thread is in a mutex, condition variable or join that has no time-out and is private to the process.
bool sleepsUntilWoken(const fs::path& task, const std::mutex& held) {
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
  // A join uses a shared futex that holds the other thread's id.
  std::error_code error;
  return (operation & FUTEX_PRIVATE_FLAG) != 0 || fs::exists(task.parent_path() / std::to_string(expected), error);
}

} // namespace

pid_t currentThread() {
  return gettid();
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
    std::map<std::string, std::string> status = readStatus(task);
    if (status["Name"] == Workers::threadName || status["State"].starts_with('Z'))
      continue;
    if (!status["State"].starts_with('S') || !sleepsUntilWoken(task, held))
      return std::nullopt;
    stamp = stamp * 31 + static_cast<uint64_t>(thread) + std::hash<std::string>()(status["voluntary_ctxt_switches"]);
  }
  return stamp;
}

} // namespace zesim::host
