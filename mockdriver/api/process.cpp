// The machine of a real process: its start from the environment, and its duties at a fork, a fault and exit.

#include "mockdriver/api/instance.h"
#include "mockdriver/check/leaks.h"
#include "mockdriver/topology/reader.h"

#include <cxxabi.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

namespace zesim::api {
namespace {

/// The status that `zesim run` gives for a finding.
constexpr int findingStatus = 66;

/// Never destroyed: calls arrive after static destructors.
std::atomic<Instance*> process = nullptr;
struct sigaction previousFaultHandler;

[[noreturn]] void endRun() {
  // Another thread may be blocked while it holds the stream.
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  _exit(findingStatus);
}

void reportHostAccess(uintptr_t address, bool isWrite) {
  Instance& instance = *process;
  const host::Stack stack = host::interruptedStack();
  // Inside a call, the program passed device memory for the driver to read or write, and this thread has the lock.
  std::unique_lock lock(instance.machine.mutex, std::defer_lock);
  if (!host::Call::current())
    lock.lock();
  // Reading debug information needs more stack than a signal handler may have.
  std::thread([&] { instance.checker->hostAccessed(address, isWrite, stack); }).join();
}

/// Explains a fault on a device address, then lets every fault go where it would have gone.
void onFault(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const bool isFault = info->si_code > 0;
  if (isFault && process.load()->machine.memory.addresses.isDeviceAddress(address)) {
    constexpr greg_t writeBit = 2; // in the x86 page fault code
    reportHostAccess(address, (static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & writeBit) != 0);
  }

  const struct sigaction& previous = previousFaultHandler;
  if (previous.sa_handler == SIG_IGN && !isFault)
    return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal); // delivered when this handler returns
    return;
  }
  if ((static_cast<unsigned>(previous.sa_flags) & SA_RESETHAND) != 0)
    std::signal(signal, SIG_DFL);
  if ((previous.sa_flags & SA_SIGINFO) != 0)
    previous.sa_sigaction(signal, info, context);
  else
    previous.sa_handler(signal);
}

void installHandlers() {
  struct sigaction action{};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previousFaultHandler);

  pthread_atfork([] { process.load()->machine.mutex.lock(); }, [] { process.load()->machine.mutex.unlock(); },
                 [] {
                   process.load()->forked();
                   process.load()->machine.mutex.unlock();
                 });
}

Instance* start() {
  try {
    const report::Options options = report::optionsFromEnvironment();
    topology::Topology topology = topology::load(options.topology);
    process = new Instance(std::move(topology), options, report::makeProcessSink(options), endRun);
    installHandlers();
  } catch (const std::exception& error) {
    report::reportStartFailure(error.what());
  }
  return process;
}

void checkLeaks(void*) {
  Instance& instance = *process;
  // A signal handler may call exit inside a call, with the lock held and the program far from finished.
  if (host::Call::current())
    return;
  const std::lock_guard lock(instance.machine.mutex);
  check::reportLeaks(instance.machine, instance.checker->reporter);
}

/// Libraries are finalised in no order that this one could rely on. An exit handler that is registered meanwhile runs
/// after the last of them.
__attribute__((destructor)) void scheduleLeakCheck() {
  if (process)
    abi::__cxa_atexit(checkLeaks, nullptr, nullptr);
}

} // namespace

Instance* defaultInstance() {
  if (threadInstance)
    return threadInstance;
  static Instance* const started = start();
  return started;
}

} // namespace zesim::api
